"""The greeter on a real head, or with no head:=, among simulated visitors.

ros2 launch examples/greeter.launch.py head:=tiago
"""

import sys
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import LaunchDescription

HERE = Path(__file__).resolve().parent


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=nodes)])


def nodes(context):
    given = context.launch_configurations
    name, defaults = "robot.launch.py", {"namespace": "", "head": ""}
    if not given.get("head"):
        name, defaults = (
            "sim.launch.py",
            {"namespace": "lp_sim", "params_file": str(HERE / "visitors.yaml")},
        )
    arguments = {key: given.get(key, value) for key, value in defaults.items()}
    ours = Path(get_package_share_directory("lp_attention"), "launch", name)
    return [
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(ours)), launch_arguments=arguments.items()
        ),
        Node(
            executable=sys.executable,
            arguments=[str(HERE / "greeter.py")],
            namespace=arguments["namespace"],
        ),
    ]
