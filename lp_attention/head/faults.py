"""The reasons for which a head is not moved."""

from __future__ import annotations

from enum import Enum

_REVERSED = (
    "The picture moves the wrong way for the {0} joint, so the head is stopped. Either "
    "head.{0}_sign is wrong, or the picture is mirrored or turned: see camera.mirrored and "
    "camera.roll_deg. Text in the picture shows which. Then run `calibrate`."
)


class Fault(Enum):
    """Each value is the message for the user. What is in braces is filled in."""

    NO_JOINT_STATES = (
        "No joint states for {joints}, so the head is held. Check head.pan_joint and "
        "head.tilt_joint, or set head.feedback to false."
    )
    JOINT_STATES_STOPPED = "Joint states for {joints} stopped, so the head is held."
    NOT_RADIANS = (
        "Joint states for {joints} seem to be in degrees, or are far outside the limits, so the "
        "head is held. The driver must report radians."
    )
    POSITION_UNKNOWN = (
        "The head's position is not known, so it is held. {cause} Restart its driver, or put the "
        "head at head.forward and call gaze_controller/assume_home."
    )
    NO_CONTROLLER = "The head is held until its controller is found."
    YIELDING = "Someone else is moving the head, so it is left alone for a while."
    NOT_FOLLOWING = (
        "The head does not follow its commands. Check that its controller is active, and "
        "head.command and the command topic."
    )
    GAVE_UP = (
        "The head does not follow its commands, or its joint states are stuck, so it is stopped. "
        "Check its controller and its encoders, then set `mode` to try again."
    )
    PAN_REVERSED = _REVERSED.format("pan")
    TILT_REVERSED = _REVERSED.format("tilt")
    FROZEN_PICTURE = (
        "The picture stays the same while the head turns, so the head is held. The camera is "
        "frozen and repeats one frame, or it is not on this head: see camera.on_head."
    )
    OUT_OF_REACH = "The requested point is {degrees:.0f}° beyond the head's limits."
    NO_CANDIDATES = "No candidates are arriving, so the head is held."
