"""The inputs and outputs of gaze_controller."""
