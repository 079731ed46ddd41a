"""Recording the simulator, and playing bags into the nodes."""

import json
import math
import signal

import camera_messages
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, TransformStamped
from graph import Graph
from rclpy.serialization import serialize_message
from rig import Camera, best, header, image, scene, stamp_of, table
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Image
from std_msgs.msg import String

from lp_attention.cli.main import main
from lp_attention.media.bags import Bag, BagWriter
from lp_attention.ros import interface
from lp_attention.ros.messages import image_message
from lp_attention.ros.playlist import playlist
from lp_attention.ros.runtime.inputs import message_type
from lp_attention.ros.settings import NodeSettings

COMMAND = interface.COMMANDS["trajectory"]
NEEDED = "image_raw", "camera_info", "cortical/image", "cortical/info", "joint_states"


@pytest.fixture(scope="module")
def bags(ros, one_face, tmp_path_factory):
    """One turn to a face, recorded as camera frames and as cortical images."""
    folder = tmp_path_factory.mktemp("bags")
    with Graph(folder) as graph:
        errors = graph.record(interface.AIM_ERRORS)

        def record(kind):
            parameters = {"record.path": str(folder / kind), "record.images": kind}
            graph.processes[kind] = graph.start("recorder", parameters, "-r", f"__node:={kind}")

        def has_the_start(kind):
            counts = graph.values(kind).items()
            return sum(int(count) >= 10 for name, count in counts if name.endswith(NEEDED)) == 3

        graph.start("live", {**one_face, "mode": "idle"})
        record("camera")
        # So far, only that recorder can be taken for the head's controller.
        graph.wait(lambda: (said := graph.says("gaze_controller")) and "No controller" not in said)
        record("cortical")
        graph.start("sim_head", one_face)
        graph.wait(lambda: has_the_start("camera") and has_the_start("cortical"))
        graph.wait(lambda: int(graph.values("gaze_controller")["people"]))
        graph.set_parameter("gaze_controller", "mode", "track")
        graph.wait(lambda: errors and errors[-1].data[0] < 3, lasting=0.7)
        for kind in ("camera", "cortical"):
            graph.processes[kind].send_signal(signal.SIGINT)
            assert graph.exit_status(kind) == 0
    return folder


def test_a_recording_replays_with_stable_ids_and_commands_nothing(graph, bags):
    with AnyReader([bags / "camera"]) as reader:
        ours = [each for each in reader.connections if each.topic.endswith(COMMAND.name)]
        commands = [reader.deserialize(data, COMMAND.type) for *_, data in reader.messages(ours)]
    assert ours and all(command.points for command in commands)
    people, clock = graph.record(interface.PEOPLE), graph.record(interface.CLOCK)
    graph.start("bag_player", {"bag.path": str(bags / "camera")})
    graph.wait(lambda: graph.says("bag_player") and "/clock" in graph.topics("bag_player"))
    assert COMMAND.type not in graph.topics("bag_player").values()
    graph.start("live", {"head.command": "none", "use_sim_time": True})
    assert graph.exit_status("bag_player") == 0 and clock
    sightings = [person for cloud in people for person in table(cloud)]
    assert len({person["id"] for person in sightings}) == 1
    # The head turned 25° meanwhile: only its joint states keep the person in one place.
    # `live` may join in mid-turn, with too few of them to place its first frames.
    slopes = [round(float(person["y"] / person["x"]), 2) for person in sightings]
    assert all(0.38 < slope < 0.56 for slope in slopes[3:]), slopes


def test_a_bag_of_cortical_images_replays_into_the_detector_alone(graph, bags):
    clouds = graph.record(interface.CANDIDATES)
    graph.start("detector")
    graph.start("bag_player", {"bag.path": str(bags / "cortical"), "bag.loop": True})
    # One whole round, wherever we came in.
    graph.wait(lambda: len(clouds) > len(set(map(stamp_of, clouds))))
    faces = [face for face in map(best, clouds) if face is not None]
    assert min(face["u"] for face in faces) < 150
    assert max(face["u"] for face in faces) == pytest.approx(320, abs=30)


def test_a_late_subscriber_gets_the_fixed_frames_of_every_recorded_publisher(graph, tmp_path):
    pytest.importorskip("tf2_msgs")
    fixed, names = interface.TF_STATIC, {"arm", "camera"}
    frame = image_message(np.zeros((8, 8), np.uint8), header(graph))
    with BagWriter(tmp_path / "bag") as bag:
        for name in names:
            message = message_type(fixed)(transforms=[TransformStamped(child_frame_id=name)])
            bag.write_cdr(fixed.name, fixed.type, 0, serialize_message(message))
        for index in range(100):
            bag.write_cdr("/eye", interface.IMAGE.type, index * 10**9 + 1, serialize_message(frame))
    frames = graph.record(interface.IMAGE)
    graph.start("bag_player", {"bag.path": str(tmp_path / "bag")})
    graph.wait(lambda: frames)
    late = graph.record(fixed)
    graph.wait(lambda: {each.transforms[0].child_frame_id for each in late} == names)


def test_bags_that_others_recorded_play(graph, shared_data):
    paths = sorted((shared_data / "bags").glob("*.bag"))
    frames = [graph.record(topic) for topic in (interface.IMAGE, interface.COMPRESSED)]
    for path in paths:
        graph.processes[path] = graph.start("bag_player", {"bag.path": str(path)})
    assert [graph.exit_status(path) for path in paths] == [0, 0] and all(frames)


def test_depth_voice_and_requests_are_recorded_and_replay_to_the_same_events(
    graph, portrait, tmp_path, capsys
):
    def story(events):
        return [(e["event"], e["id"]) for e in events if e["event"] not in ("facing", "attended")]

    def heard():
        return story(json.loads(message.data) for message in events)

    depth = Image(width=32, height=24, step=64, encoding="16UC1")
    depth.data.frombytes(np.tile(np.repeat([650, 200], 16), 24).astype("<u2").tobytes())
    events, frame = graph.record(interface.EVENTS), scene(portrait)[120:360, 80:560].copy()
    frame[:, :160] = frame[:, 320:] = frame[:, 160:320]
    frame[:, 160:320] = 140
    graph.start("recorder", {"record.path": str(tmp_path / "bag")}, "-r", "voice:=ears")
    graph.start("live", {"head.command": "none"}, "-r", "voice:=ears")
    graph.wait(
        lambda: graph.says("logpolar") and f"{graph.namespace}/events" in graph.values("recorder")
    )
    # The face on the right is too near for its size: it is on a phone.
    sensor = Camera(graph, depth, interface.DEPTH)
    graph.wait(lambda: int(graph.values("recorder").get(f"{graph.namespace}/depth/image_rect", 0)))
    camera = Camera(graph, image(camera_messages.image_message(frame, "bgr8")))
    ((_, person),) = graph.wait(heard)
    priority = graph.publisher(interface.PRIORITY)
    graph.deliver(priority, String(data=json.dumps({"id": person, "weight": 2})))
    voice = PoseStamped()
    voice.pose.orientation.z, voice.pose.orientation.w = math.sin(0.22), math.cos(0.22)
    microphone = Camera(graph, voice, interface.VOICE._replace(name="ears"))
    microphone.before = lambda message: setattr(message.header, "frame_id", "head_base_link")
    graph.wait(lambda: ("started_speaking", person) in heard())
    microphone.close()
    graph.wait(lambda: ("stopped_speaking", person) in heard(), lasting=0.3)
    for name in ("live", "recorder"):
        graph.processes[name].send_signal(signal.SIGINT)
        assert graph.exit_status(name) == 0
    camera.close(), sensor.close()
    graph.wait(lambda: ("left", person) in heard())

    with Bag(tmp_path / "bag") as bag:
        said = [bag.decode(each) for each in bag.records([f"{graph.namespace}/events"])]
        played = set(playlist(bag, NodeSettings(), print).values())
        assert f"{graph.namespace}/faces" in bag.topics
    assert [each.data for each in said] == [each.data for each in events]
    played.discard(interface.TF)  # the faces' frames, where hri_msgs is installed
    assert played == {interface.IMAGE, interface.DEPTH, interface.VOICE, interface.PRIORITY}
    assert main(["run", str(tmp_path / "bag"), "--json", "--quiet"]) == 0
    printed = capsys.readouterr()
    lines = map(json.loads, printed.out.splitlines())
    assert story(event for line in lines for event in line["events"]) == heard()
    assert not printed.err
