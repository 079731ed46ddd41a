"""A simulated head among photos of people: ros2 launch lp_attention sim.launch.py rviz:=true.

Like the other launch files, it also takes namespace:=, params_file:=, rviz:=, separate:=
and managed:=.
"""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from lp_attention.ros.launching import OWN_TF, Launch, argument, common_arguments
from lp_attention.ros.settings import OWN_TOPICS


def generate_launch_description():
    return LaunchDescription(
        [
            argument("head", "", "A profile for both the simulated head and its controller."),
            argument("photos", "", "A folder of photos of people."),
            argument("record", "", "Record all that a replay needs to this new bag."),
            *common_arguments(namespace="lp_sim"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context):
    launch = Launch(context)
    paths = {"sim.photos": launch.text("photos"), "record.path": launch.text("record")}
    launch.overrides = {**OWN_TOPICS, **{name: path for name, path in paths.items() if path}}
    if roll_deg := launch.settings.camera.roll_deg:
        launch.overrides["sim.roll_deg"] = launch.settings.sim.roll_deg or roll_deg
    launch.remappings = OWN_TF
    recorder = [launch.node("recorder")] if launch.text("record") else []
    return [launch.node("sim_head"), *launch.pipeline(), *recorder]
