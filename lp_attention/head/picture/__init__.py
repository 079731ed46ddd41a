"""What the picture tells of the head and its camera: timing, signs, lens and faults."""
