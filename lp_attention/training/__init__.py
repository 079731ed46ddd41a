"""Making model files. Nothing on the run-time path imports this."""
