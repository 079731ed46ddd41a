"""A simulated pan/tilt head and the scenes that it looks at."""
