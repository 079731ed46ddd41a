"""Talking to head controllers, and simulating one."""
