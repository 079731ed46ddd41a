"""Find the faces in a recording: ros2 launch lp_attention bag.launch.py bag:=PATH rviz:=true.

Like the other launch files, it also takes namespace:=, params_file:=, rviz:=, separate:=
and managed:=.
"""

from pathlib import Path

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from lp_attention.media.bags import Bag
from lp_attention.ros.interface import COMPRESSED, CORTICAL, PIPELINE
from lp_attention.ros.launching import OWN_TF, Launch, argument, common_arguments
from lp_attention.ros.playlist import playlist
from lp_attention.ros.settings import OWN_TOPICS
from lp_attention.settings import updated


def generate_launch_description():
    return LaunchDescription(
        [
            argument("bag", None, "A rosbag2 folder, an .mcap or .db3 file, or a ROS 1 .bag."),
            argument("head", "", "The profile of the head that was recorded."),
            argument("topic", "", "The image topic. By default, the first camera."),
            argument("loop", "false", "Start again at the end."),
            *common_arguments(namespace="lp_bag"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context):
    launch = Launch(context)
    chosen = {
        "bag.path": str(Path(launch.text("bag")).expanduser().resolve()),
        "bag.topic": launch.text("topic") or launch.settings.bag.topic,
        "bag.loop": launch.flag("loop") or launch.settings.bag.loop,
    }
    with Bag(Path(chosen["bag.path"])) as bag:
        pictures = next(
            iter(playlist(bag, updated(launch.settings, chosen), lambda _: None).values())
        )
    launch.remappings = OWN_TF
    # The profile's topics tell the player which to take. It plays them under the usual names.
    launch.overrides = chosen
    player = launch.node("bag_player", vital=not launch.flag("rviz"))
    launch.overrides = {
        **OWN_TOPICS,
        "head.command": "none",
        "use_sim_time": True,
        "image_transport": "compressed" if pictures == COMPRESSED else "raw",
    }
    return [player, *launch.pipeline(PIPELINE[1:] if pictures == CORTICAL else PIPELINE)]
