"""What the head is like."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Vector

COMMANDS = ("trajectory", "action", "position_array", "joint_state", "float64", "none")


@dataclass(frozen=True)
class CameraPlace(Group):
    """Whether the head carries the camera, and if not, where the camera is."""

    prefix: ClassVar[str] = "camera."

    on_head: bool = setting(
        True, doc="False for a camera that is fixed to the body. The head still turns to people."
    )
    position: Vector = setting(
        (0.0, 0.0, 0.0),
        unit="m",
        at_least=-10,
        at_most=10,
        doc="A camera on the body, in `head.base_frame`: forward, left and up.",
    )
    yaw_deg: float = setting(
        0.0, unit="°", at_least=-180, at_most=180, doc="How far left a camera on the body looks."
    )
    pitch_deg: float = setting(
        0.0, unit="°", at_least=-90, at_most=90, doc="How far up a camera on the body looks."
    )


@dataclass(frozen=True)
class HeadSettings(Group):
    """A pan joint that carries a tilt joint, which carries the camera."""

    prefix: ClassVar[str] = "head."

    command: str = setting(
        "trajectory",
        choices=COMMANDS,
        doc="How the head is commanded. `none` computes everything and moves nothing.",
    )
    command_rate: float = setting(
        15.0, unit="Hz", at_least=1, at_most=100, doc="Most trajectories or goals sent in a second."
    )
    waypoints: bool = setting(
        True, doc="False for a driver that takes one goal and a speed, not a timed path."
    )
    pan_joint: str = setting("head_pan_joint", doc="Name of the pan joint.")
    tilt_joint: str = setting("head_tilt_joint", doc="Name of the tilt joint.")
    pan_sign: int = setting(1, choices=(1, -1), doc="1 if a positive pan looks left.")
    tilt_sign: int = setting(1, choices=(1, -1), doc="1 if a positive tilt looks up.")
    pan_limits: Pair = setting(
        (-1.3, 1.3), unit="rad", at_least=-7, at_most=7, doc="Lowest and highest pan joint value."
    )
    tilt_limits: Pair = setting(
        (-0.6, 0.6), unit="rad", at_least=-7, at_most=7, doc="Lowest and highest tilt joint value."
    )
    max_speed: float = setting(
        1.5, unit="rad/s", at_least=0.01, at_most=50, doc="Fastest that a joint is driven."
    )
    max_acceleration: float = setting(
        10.0, unit="rad/s²", at_least=0.01, at_most=1000, doc="Hardest that a joint is accelerated."
    )
    base_frame: str = setting(
        "head_base_link",
        doc="Frame of remembered people and markers: on the pan axis, x forward, y left, z up.",
    )
    forward: Pair = setting(
        (0.0, 0.0),
        unit="rad",
        at_least=-7,
        at_most=7,
        doc="Pan and tilt joint values at which the camera looks along x. This is also home.",
    )
    tilt_offset: Vector = setting(
        (0.0, 0.0, 0.0),
        unit="m",
        at_least=-3,
        at_most=3,
        doc="The tilt joint in the base frame, with the head looking forward.",
    )
    camera_offset: Vector = setting(
        (0.0, 0.0, 0.0),
        unit="m",
        at_least=-1,
        at_most=1,
        doc="The camera from the tilt joint: forward, left and up. Without one, the eyes.",
    )
    mount: Vector = setting(
        (0.0, 0.0, 0.0),
        unit="m, m, rad",
        at_least=-7,
        at_most=7,
        doc="x, y and yaw of the base frame on the robot whose pose `odom` gives.",
    )
    feedback: bool = setting(
        True, doc="False for servos that report nothing: the head is taken to be where it was sent."
    )
    lag: float = setting(
        0.08,
        unit="s",
        at_least=0,
        at_most=0.5,
        doc="How late the joints follow a command. With feedback this is only the first guess.",
    )
    joint_timeout: float = setting(
        0.5, unit="s", above=0, doc="The head is stopped when joint states are older than this."
    )
    yield_time: float = setting(
        5.0,
        unit="s",
        at_least=0,
        doc="How long a head that someone else moved is left alone. 0 never yields.",
    )
    driver: str = setting(
        "",
        doc="Without feedback: the name of the driver's node, if other nodes also subscribe to the "
        "commands. Its restart puts the head at `head.forward`.",
    )
    camera: CameraPlace = CameraPlace()
    stated: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The settings that the user gave by name, even if with their default values."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("pan_limits", "tilt_limits"):
            low, high = getattr(self, name)
            if low > high:
                raise InputError(f"head.{name} must have the lower limit first, not {[low, high]}.")
        if self.pan_joint == self.tilt_joint or not (self.pan_joint and self.tilt_joint):
            raise InputError("head.pan_joint and head.tilt_joint must name two different joints.")

    def unstated(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values, by field name, for which the user has given none."""
        declarations = self.declarations()
        return {
            name: value
            for name, value in values.items()
            if name not in self.stated and getattr(self, name) == declarations[name].default
        }

    @property
    def geometry(self) -> tuple[object, ...]:
        """The settings that say where the camera is for given joint values."""
        offsets = self.tilt_offset, self.camera_offset, self.mount, self.camera
        return self.pan_sign, self.tilt_sign, self.forward, *offsets

    @property
    def streamed(self) -> bool:
        """Whether the driver is sent a stream of setpoints, and not movements."""
        return self.command in ("position_array", "float64") or (
            self.command == "joint_state" and self.waypoints
        )

    @property
    def takes_speeds(self) -> bool:
        """Whether the driver is sent one goal and the speeds at which to go there."""
        return self.command in ("action", "joint_state") and not self.waypoints
