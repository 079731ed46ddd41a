"""What the launch files share."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from lp_attention.core.errors import InputError
from lp_attention.profiles import find_profile, share_folder
from lp_attention.ros.interface import PIPELINE
from lp_attention.ros.settings import OWN_TOPICS, NodeSettings, changed_values
from lp_attention.settings import with_profile

PACKAGE = "lp_attention"
OWN_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]


def common_arguments(namespace: str) -> list[Any]:
    """The arguments of every launch file."""
    return [
        argument("namespace", namespace, "Namespace of all nodes."),
        argument("params_file", "", "A parameter file. It overrides the profile."),
        argument("managed", "false", "Start the pipeline as lifecycle nodes, unconfigured."),
        argument("rviz", "false", "Start rviz2."),
        argument(
            "separate", "false", "Run logpolar, detector and gaze_controller as three processes."
        ),
    ]


def simulator_arguments() -> list[Any]:
    """The arguments of the launch files that start the simulator."""
    return [
        argument("head", "", "A profile for both the simulated head and its controller."),
        argument("photos", "", "A folder of photos of people."),
        argument("record", "", "Record all that a replay needs to this new bag."),
        *common_arguments(namespace="lp_sim"),
    ]


def argument(name: str, default: str | None, description: str) -> Any:
    """A launch argument, which is required if it has no default."""
    return DeclareLaunchArgument(name, default_value=default, description=description)


class Launch:
    """Makes the nodes of one launch. Later settings win: profile, params_file, `overrides`."""

    def __init__(self, context: Any) -> None:
        self._context = context
        profile, params_file = self.text("head"), self.text("params_file")
        self.settings = with_profile(NodeSettings(), profile) if profile else NodeSettings()
        changed = changed_values(self.settings)
        self._parameters: list[Any] = [changed] if changed else []
        if params_file:
            self._parameters.append(str(find_profile(params_file).resolve()))
            # It may have sections for other nodes. Each of ours checks those that it is given.
            with suppress(InputError):
                self.settings = with_profile(self.settings, params_file)
        if self.flag("managed"):
            self._parameters.append({"managed": True})
        self.overrides: dict[str, Any] = {}
        self.remappings: list[tuple[str, str]] = []

    def text(self, name: str) -> str:
        """The value of a launch argument."""
        return LaunchConfiguration(name).perform(self._context)

    def flag(self, name: str) -> bool:
        """The value of a launch argument that is true or false."""
        word = self.text(name).lower()
        if word not in ("true", "false", "1", "0"):
            raise InputError(f"{name} must be true or false, not {self.text(name)!r}.")
        return word in ("true", "1")

    def node(self, executable: str, *, vital: bool = True) -> Any:
        """One of our executables. The launch ends when a vital one does."""
        return Node(
            package=PACKAGE,
            executable=executable,
            namespace=self.text("namespace"),
            parameters=[*self._parameters, self.overrides],
            remappings=self.remappings,
            output="screen",
            on_exit=[Shutdown(reason=f"{executable} ended")] if vital else None,
        )

    def simulation(self, scene: dict[str, Any] | None = None) -> list[Any]:
        """The simulator and all that runs on it. The user's files override `scene`."""
        self._parameters[:0] = [scene] if scene else []
        paths = {"sim.photos": self.text("photos"), "record.path": self.text("record")}
        self.overrides = {**OWN_TOPICS, **{name: path for name, path in paths.items() if path}}
        if roll_deg := self.settings.camera.roll_deg:
            self.overrides["sim.roll_deg"] = self.settings.sim.roll_deg or roll_deg
        self.remappings = OWN_TF
        recorder = [self.node("recorder")] if self.text("record") else []
        return [self.node("sim_head"), *self.pipeline(), *recorder]

    def pipeline(self, executables: Sequence[str] = PIPELINE) -> list[Any]:
        """The loop, the view node, and rviz if it was asked for."""
        if executables == PIPELINE and not self.flag("separate"):
            executables = ["live"]
        nodes = [*map(self.node, executables), self.node("view", vital=False)]
        if self.flag("rviz"):
            if "rviz2" not in get_packages_with_prefixes():
                raise InputError(
                    "rviz:=true needs rviz2: sudo apt install ros-$ROS_DISTRO-rviz2. "
                    "Or leave it out."
                )
            config = share_folder() / "rviz" / "attention.rviz"
            rviz = Node(
                package="rviz2",
                executable="rviz2",
                namespace=self.text("namespace"),
                arguments=["-d", str(config), "-f", self.settings.head.base_frame],
                parameters=[{"use_sim_time": self.overrides.get("use_sim_time", False)}],
                remappings=self.remappings,
            )
            nodes.append(rviz)
        return nodes
