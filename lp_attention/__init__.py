"""Find faces with a log-polar retina, and turn a robot head to look at them."""
