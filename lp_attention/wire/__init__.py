"""The contents of our messages, for nodes and bags alike."""
