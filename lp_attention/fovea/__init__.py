"""Where the retina is aimed, within a budget of work."""
