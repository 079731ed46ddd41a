"""The launch files, under the real `ros2 launch`, where the package is in a workspace."""

import shutil
import signal

import pytest
from ament_index_python.packages import get_packages_with_prefixes
from camera_messages import camera_info, image_message
from rcl_interfaces.srv import GetParameters
from recordings import write_bag
from rig import best, scene
from streams import PASSWORD, NetworkCamera
from test_ros_holds import Robot, go_through_the_lifecycle

from lp_attention.profiles import write_profile
from lp_attention.ros import interface
from lp_attention.wire.metadata import Sampling

pytest.importorskip("launch_ros")
if not shutil.which("ros2"):
    pytest.skip("needs ros2 launch", allow_module_level=True)


def launch(graph, name, **arguments):
    words = [
        f"{key}:={value}" for key, value in {"namespace": graph.namespace, **arguments}.items()
    ]
    command = ["ros2", "launch", "--noninteractive", "lp_attention", f"{name}.launch.py", *words]
    return graph.run("launch", command)


def test_sim_launch_turns_the_head_and_stops_cleanly(graph, one_face, tmp_path):
    write_profile(tmp_path / "one.yaml", one_face)
    errors, description = graph.record(interface.AIM_ERRORS), graph.record(interface.DESCRIPTION)
    process = launch(graph, "sim", params_file=tmp_path / "one.yaml", separate="true")
    graph.wait(lambda: description and errors and errors[-1].data[0] < 3 and graph.says("view"))
    process.send_signal(signal.SIGINT)
    assert graph.exit_status("launch") == 0 and "has died" not in graph.log


def test_conversation_launch_marks_the_voice_and_the_speaker(graph, one_face, tmp_path):
    write_profile(tmp_path / "small.yaml", {**one_face, "mode": "social"})
    markers, seen = graph.record(interface.MARKERS), set()
    process = launch(graph, "conversation", params_file=tmp_path / "small.yaml")
    graph.wait(
        lambda: (
            seen.update(m.ns for m in (markers[-1].markers if markers else ()))
            or {"voice", "speaking"} <= seen
        )
    )
    process.send_signal(signal.SIGINT)
    assert graph.exit_status("launch") == 0 and "has died" not in graph.log


def test_robot_launch_drives_a_head_on_its_own_topics(graph, one_face):
    names = {
        "image_raw": "usb/image",
        "camera_info": "usb/camera_info",
        "joint_states": "neck/state",
    }
    names[interface.COMMANDS["trajectory"].name] = "neck/go"
    remappings = [word for pair in names.items() for word in ("-r", ":=".join(pair))]
    graph.start(
        "sim_head", one_face, "--params-file", "tiago", "-p", "topics.command:=neck/go", *remappings
    )
    errors = graph.record(interface.AIM_ERRORS)
    launch(
        graph,
        "robot",
        head="tiago",
        image="usb/image",
        joint_states="neck/state",
        command_topic="neck/go",
    )
    graph.wait(lambda: errors and errors[-1].data[0] < 3)
    graph.wait(lambda: graph.values("logpolar").get("camera model") == "camera_info")
    assert graph.node.count_publishers(graph.namespace + "/robot_description") == 1


@pytest.mark.parametrize("separate", ["false", "true"])
def test_managed_nodes_command_nothing_until_they_are_active(graph, portrait, separate):
    robot = Robot(graph, portrait)
    launch(graph, "robot", head="generic", managed="true", separate=separate)
    go_through_the_lifecycle(robot)


def test_robot_launch_needs_a_profile(graph):
    launch(graph, "robot")
    assert graph.exit_status("launch") != 0 and "head" in graph.log


def test_a_missing_rviz_is_named_before_any_node_starts(graph):
    if "rviz2" in get_packages_with_prefixes():
        pytest.skip("rviz2 is installed")
    launch(graph, "robot", head="generic", rviz="true")
    assert graph.exit_status("launch") != 0
    assert "apt install" in graph.log and "process started" not in graph.log


def test_bag_launch_finds_the_face_and_ends_with_the_bag(graph, portrait, tmp_path):
    frame = image_message(scene(portrait), "rgb8")
    bag = write_bag(tmp_path / "bag", [("/usb/image", index / 10, frame) for index in range(20)])
    clouds = graph.record(interface.CANDIDATES)
    looping = launch(graph, "bag", bag=bag, loop="true")
    graph.wait(lambda: clouds and best(clouds[-1]) is not None)
    assert not graph.node.count_publishers(
        f"{graph.namespace}/{interface.COMMANDS['trajectory'].name}"
    )
    looping.send_signal(signal.SIGINT)
    graph.exit_status("launch")
    launch(graph, "bag", bag=bag, namespace=graph.namespace + "/once")
    assert graph.exit_status("launch") == 0 and "has died" not in graph.log


def test_robot_launch_opens_a_camera_and_applies_a_bare_node_name(graph, portrait, tmp_path):
    (tmp_path / "a.yaml").write_text("gaze_controller:\n  ros__parameters:\n    mode: idle\n")
    faces, pictures = graph.record(interface.FACES), graph.record(interface.VIEW)
    with NetworkCamera(scene(portrait)) as camera:
        launch(graph, "robot", head="generic", camera=camera.url, params_file=tmp_path / "a.yaml")
        graph.wait(lambda: pictures and faces and faces[-1].width == 1)
    request = GetParameters.Request(names=["mode"])
    (mode,) = graph.call(GetParameters, "gaze_controller/get_parameters", request).values
    assert mode.string_value == "idle" and PASSWORD not in graph.log


def test_bag_launch_plays_rectified_infrared_as_run_reads_it(graph, portrait, tmp_path):
    frame = image_message(scene(portrait), "mono16", bits=10)
    frame.encoding = "16UC1"
    info = camera_info(k=(400, 400, 320, 240), p=(500, 500, 320, 240), d=(-0.3,))
    entries = [("/ir/camera_info", 0, info), *(("/ir/image_rect", n / 10, frame) for n in range(9))]
    clouds, notes = graph.record(interface.CANDIDATES), graph.record(interface.SAMPLING)
    launch(
        graph, "bag", bag=write_bag(tmp_path / "bag", entries), topic="/ir/image_rect", loop="true"
    )
    graph.wait(lambda: clouds and best(clouds[-1]) is not None)
    graph.wait(lambda: notes and Sampling.read(notes[-1].data).camera.fx == 500)
    assert not any(Sampling.read(notes[-1].data).camera.distortion)


@pytest.mark.parametrize("arguments", [{}, {"head": "generic"}], ids=["simulated", "robot"])
def test_the_greeters_launch_file_starts_it_beside_ours(graph, one_face, tmp_path, arguments):
    write_profile(tmp_path / "one.yaml", one_face)
    launch(graph, "greeter", params_file=tmp_path / "one.yaml", **arguments)
    graph.wait(lambda: graph.says("gaze_controller") and "say" in graph.topics("greeter"))
    graph.wait(lambda: bool(graph.says("sim_head")) != bool(arguments))
