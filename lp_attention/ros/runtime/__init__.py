"""What every node and process needs."""
