"""The pan/tilt head: its joints, limits and safe movement."""
