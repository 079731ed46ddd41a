"""Turn a real head towards faces: ros2 launch lp_attention robot.launch.py head:=PROFILE.

Like the other launch files, it also takes namespace:=, params_file:=, rviz:=, separate:=
and managed:=.
"""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from lp_attention.core.errors import InputError
from lp_attention.ros.interface import COMMANDS
from lp_attention.ros.launching import Launch, argument, common_arguments


def generate_launch_description():
    return LaunchDescription(
        [
            argument("head", None, "A profile: generic, tiago, stretch, flir_ptu, or a file."),
            argument("camera", "", "Open this camera, with no driver: 0, a device or a URL."),
            argument("image", "", "The camera's image topic, raw or .../compressed."),
            argument("camera_info", "", "Its calibration. By default, the one beside the image."),
            argument("depth", "", "A depth image that is registered to it."),
            argument("joint_states", "", "The head's joint states."),
            argument("command_topic", "", "The head controller's topic or action, or PAN,TILT."),
            argument("odom", "", "The odometry of a mobile base."),
            argument("voice", "", "The direction of speech, from a microphone array."),
            argument("record", "", "Record all that a replay needs to this new bag."),
            argument("use_sim_time", "false", "Take the time from /clock."),
            *common_arguments(namespace=""),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context):
    launch = Launch(context)
    if not launch.text("head"):
        raise InputError("head:= needs a profile, so that the head's limits are known.")
    topics, image = launch.settings.topics, launch.text("image")
    folder, slash, _ = image.removesuffix("/compressed").rpartition("/")
    beside_image = f"{folder}{slash}camera_info" if image else ""
    commands = [topics.command] if topics.command else [topic.name for topic in COMMANDS.values()]
    command = launch.text("command_topic")
    remappings = [
        (topics.image, image),
        (topics.camera_info, launch.text("camera_info") or beside_image),
        (topics.depth, launch.text("depth")),
        (topics.joint_states, launch.text("joint_states")),
        ("odom", launch.text("odom")),
        ("voice", launch.text("voice")),
        *((name, command) for name in commands if "," not in command),
    ]
    launch.remappings = [(name, new) for name, new in remappings if new]
    launch.overrides = {"use_sim_time": launch.flag("use_sim_time")}
    if "," in command:
        launch.overrides["topics.command"] = command
    if camera := launch.text("camera"):
        launch.overrides["camera.source"] = camera
    if record := launch.text("record"):
        launch.overrides["record.path"] = record
    return launch.pipeline() + ([launch.node("recorder", vital=False)] if record else [])
