"""The papers' experiments, and those on what the product makes of their methods."""
