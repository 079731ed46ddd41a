"""What the simulated head, camera and room are like."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from lp_attention.core.declare import Group, setting


@dataclass(frozen=True)
class SimSettings(Group):
    """The simulated hardware and scene. The joints' names, signs and ranges are the head's."""

    prefix: ClassVar[str] = "sim."

    photos: str = setting(
        "", doc="Folder of photos of people. Empty: those that scikit-image and matplotlib ship."
    )
    rooms: str = setting("", doc="Folder of photos for the walls. Empty: scikit-image's.")
    people: int = setting(3, at_least=0, at_most=64, doc="People placed around the head.")
    visit_time: float = setting(
        0.0,
        unit="s",
        at_least=0,
        at_most=3600,
        doc="For so long, visitors come, turn away, hide and go, at most `sim.people` at once. "
        "With 0, people stay.",
    )
    talk_time: float = setting(
        0.0,
        unit="s",
        at_least=0,
        at_most=86400,
        doc="For so long, three people at a table and a latecomer take turns to speak.",
    )
    voice_rate: float = setting(
        5.0, unit="Hz", at_least=1, at_most=100, doc="Bearings a second while someone talks."
    )
    voice_noise_deg: float = setting(
        7.0, unit="°", at_least=0, at_most=90, doc="Standard deviation of a bearing."
    )
    first_bearing_deg: float = setting(
        25.0, unit="°", at_least=-180, at_most=180, doc="How far left the first person stands."
    )
    sway_deg: float = setting(
        0.0, unit="°", at_least=0, at_most=90, doc="How far people sway to each side."
    )
    base_turn_rate: float = setting(
        0.0, unit="rad/s", at_least=-3, at_most=3, doc="How fast the robot turns on the spot."
    )
    seed: int = setting(0, at_least=0, doc="Chooses the photos, places and noise.")
    width: int = setting(1280, unit="px", at_least=64, at_most=4096, doc="Frame width.")
    height: int = setting(720, unit="px", at_least=64, at_most=4096, doc="Frame height.")
    hfov_deg: float = setting(
        70.0, unit="°", at_least=10, at_most=150, doc="Angle across the frame's width."
    )
    roll_deg: float = setting(
        0.0, unit="°", at_least=-180, at_most=180, doc="Clockwise turn of upright things."
    )
    rate: float = setting(30.0, unit="Hz", at_least=1, at_most=240, doc="Frames a second.")
    camera_delay: float = setting(
        0.1, unit="s", at_least=0, at_most=2, doc="From a frame's exposure to its arrival."
    )
    stamp_offset: float = setting(0.0, unit="s", doc="How much too early the frames are stamped.")
    noise: float = setting(
        2.0, unit="grey levels", at_least=0, at_most=30, doc="Standard deviation of pixel noise."
    )
    exposure: float = setting(
        0.008, unit="s", at_least=0, at_most=0.1, doc="Exposure time, which blurs a turning camera."
    )
    max_speed: float = setting(3.0, unit="rad/s", above=0, doc="Fastest that a joint can turn.")
    max_acceleration: float = setting(
        30.0, unit="rad/s²", above=0, doc="Hardest that a joint can accelerate."
    )
    backlash_deg: float = setting(
        0.0, unit="°", at_least=0, at_most=10, doc="Play between each joint and the camera."
    )
    step_deg: float = setting(
        0.0, unit="°", at_least=0, at_most=10, doc="Steps in which a servo takes its setpoint."
    )
    dead_band_deg: float = setting(
        0.0, unit="°", at_least=0, at_most=10, doc="How far short of its setpoint a servo stops."
    )
    sag_deg: float = setting(
        0.0, unit="°", at_least=-20, at_most=20, doc="How far the tilt hangs below its setpoint."
    )
    gain: float = setting(
        1.0, at_least=0.5, at_most=2, doc="How far a servo turns, for each radian that it is asked."
    )
    velocity_feedback: bool = setting(
        True, doc="False for a controller that starts each trajectory at zero velocity."
    )
    lag: float = setting(
        0.08, unit="s", at_least=0, at_most=1, doc="Time constant with which a joint follows."
    )
