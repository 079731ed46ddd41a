"""The nodes. Each converts between messages and the classes that hold the logic."""
