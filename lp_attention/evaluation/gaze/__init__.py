"""Gaze in named scenarios, beside a face detector with a proportional controller."""
