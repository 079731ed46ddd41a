"""What all nodes share: parameter files, and how errors of our own are reported."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from camera_messages import image_message
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import GetParameters
from rclpy.utilities import get_rmw_implementation_identifier
from rig import Camera, header, image, scene
from sensor_msgs.msg import Image, JointState

from lp_attention import profiles
from lp_attention.people.face import Face
from lp_attention.ros import interface
from lp_attention.ros.messages import CloudPublisher
from lp_attention.ros.runtime.in_place import ImageView
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.runtime.release import is_tested
from lp_attention.ros.settings import NodeSettings
from lp_attention.settings import updated
from lp_attention.wire.clouds import FACE, face_points


def test_a_bare_node_name_applies_in_a_namespace_and_a_model_lies_beside_its_file(graph, tmp_path):
    shutil.copy(Path(profiles.__file__).with_name("models") / "faces.npz", tmp_path / "m.npz")
    (tmp_path / "a.yaml").write_text("""
gaze_controller:
  ros__parameters: {mode: idle, head: {max_speed: 0.5, command: position_array}}
/**:
  ros__parameters: {mode: scan, detector.model: m.npz}
""")
    graph.start("live", {"head.command": "none"}, "--params-file", str(tmp_path / "a.yaml"))
    request = GetParameters.Request(names=["mode", "head.max_speed", "head.command"])
    mode, speed, kind = graph.call(GetParameters, "gaze_controller/get_parameters", request).values
    assert (mode.string_value, speed.double_value, kind.string_value) == ("idle", 0.5, "none")
    graph.wait(lambda: graph.values("detector").get("model") == str(tmp_path / "m.npz"))


@pytest.mark.parametrize("place", ["timer", "health"])
def test_an_error_of_our_own_shows_in_the_diagnostics(graph, place):
    class Faulty(BaseNode):
        interface = interface.VIEWER

        def health(self):
            return 1 / 0 if place == "health" else super().health()

    node, reports = Faulty(), graph.record(interface.DIAGNOSTICS)
    if place == "timer":
        node.guarded("timer", lambda: 1 / 0)
    graph.executor.add_node(node)
    try:
        status = graph.wait(lambda: [s for r in reports for s in r.status if s.name == "view"])[0]
    finally:
        graph.executor.remove_node(node)
        node.destroy_node()
    assert status.level == DiagnosticStatus.ERROR and "ZeroDivisionError" in status.message


def test_the_view_needs_no_working_cv_bridge(graph, portrait, tmp_path, monkeypatch):
    (tmp_path / "cv_bridge.py").write_text("raise SystemExit")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    graph.start("view")
    Camera(graph, image(image_message(scene(portrait), "rgb8")))
    pictures = graph.record(interface.VIEW)
    assert bytes(graph.wait(lambda: pictures)[0].data) == scene(portrait).tobytes()


def test_the_view_draws_someone_who_is_turned_away(graph):
    graph.start("view")
    pictures, person = graph.record(interface.VIEW), Face(1, 100, 100, 80, 80, 0.9, facing=False)
    frames = graph.publisher(interface.IMAGE)
    people = CloudPublisher(graph.publisher(interface.IN_VIEW), FACE)
    frame = image(image_message(np.zeros((480, 640, 3), np.uint8), "bgr8"))

    def send():
        frame.header = header(graph)
        people.publish(face_points([person], 0), frame.header)
        frames.publish(frame)

    graph.node.create_timer(0.1, send)
    graph.wait(lambda: pictures and any(pictures[-1].data))
    bottom = np.reshape(pictures[-1].data, (480, 640, 3))[180]
    assert bottom[100].any() and not bottom[140].any()


def test_a_killed_recorder_keeps_what_it_had_received(graph, tmp_path, portrait):
    pytest.importorskip("mcap")
    from lp_attention.media.bags import Bag

    graph.start("recorder", {"record.path": str(tmp_path / "bag")})
    publisher = graph.publisher(interface.IMAGE)
    for _ in range(3):
        graph.deliver(publisher, image(image_message(portrait[:8, :8], "rgb8")))
    graph.wait(
        lambda: graph.values("recorder").get(f"{graph.namespace}/image_raw") == "3", lasting=0.5
    )
    graph.kill("recorder")
    with Bag(tmp_path / "bag") as bag:
        assert [topic.messages for topic in bag.topics.values()] == [3]
        assert "bag.mcap" in bag.damage[0]


def test_a_recorder_that_is_held_up_keeps_the_times_of_arrival(graph, tmp_path):
    pytest.importorskip("mcap")
    from lp_attention.media.bags import Bag
    from lp_attention.ros.nodes.recorder import RecorderNode

    recorder = RecorderNode(updated(NodeSettings(), {"record.path": str(tmp_path / "bag")}))
    topics = [topic._replace(name=f"/{topic.name}") for topic in (interface.VOICE, interface.IMAGE)]
    publishers = list(map(graph.publisher, topics))
    for publisher in publishers * 2:
        graph.deliver(publisher, publisher.msg_type())
        graph.spin(0.1)
    recorder.stop()
    recorder.destroy_node()
    with Bag(tmp_path / "bag") as bag:
        records = list(bag.records(bag.topics))
    if get_rmw_implementation_identifier() == "rmw_fastrtps_cpp":
        assert [each.topic for each in records] == [topic.name for topic in topics] * 2
        assert np.diff([each.time_ns for each in records]).min() > 0.09e9
    assert len(records) == 4


@pytest.fixture
def node(graph):
    class Plain(BaseNode):
        interface = interface.VIEWER

    made = Plain()
    graph.executor.add_node(made)
    yield made
    graph.executor.remove_node(made)
    made.destroy_node()


def test_an_image_that_is_received_in_place_is_the_one_sent_and_outlives_later_ones(graph, node):
    received, topic = [], interface.IMAGE._replace(name=f"{graph.namespace}/frames")
    node.listen(topic, received.append, depth=5, in_place=True)
    publisher = graph.publisher(topic)
    sent = [
        image(image_message(np.full((4, 6, 3), n, np.uint8), "rgb8", padding=2)) for n in (1, 2)
    ]
    sent[0].header = header(graph)
    for message in (*sent, Image()):
        publisher.publish(message)
    graph.wait(lambda: len(received) == 3)
    assert isinstance(received[0], ImageView) == is_tested() and not len(received[2].data)
    fields = [getattr(received[0], name) for name in ImageView._fields[:-1]]
    assert fields == [sent[0].header, 4, 6, "rgb8", 0, 20]
    pixels = [view.data[:] for view in received[:2]]
    received.clear()
    assert [each.tobytes() for each in pixels] == [bytes(each.data) for each in sent]


def test_a_batch_keeps_the_newest_message_of_each_joint_and_waits_to_be_drained(graph, node):
    received, topic = [], interface.JOINT_STATES._replace(name=f"{graph.namespace}/joints")
    source = node.listen_in_batches(
        topic, lambda *each: received.append(each), names=["pan", "tilt"]
    )
    publisher = graph.publisher(topic)
    node.set_paused(True)
    source.poll()
    graph.deliver(publisher, JointState(name=["pan"], position=[-1.0]))
    for index in range(30):
        publisher.publish(
            JointState(name=[("pan", "tilt", "wheel")[index // 10]], position=[1.0 * index])
        )
    graph.deliver(publisher, JointState(name=["wheel"], position=[30.0]))
    graph.spin(0.3)
    assert not received
    source.drain()
    newest = {message.name[0]: message.position[0] for message, _ in received}
    assert newest == {"pan": 9, "tilt": 19, "wheel": 30} and len(received) < 25
    ages = [age for _, age in received]
    assert ages == sorted(ages, reverse=True) or 0 in ages


def test_a_batch_loses_nothing_to_an_executor_that_serves_it(graph, node):
    received, topic = [], interface.JOINT_STATES._replace(name=f"{graph.namespace}/joints")
    node.listen_in_batches(topic, lambda message, _: received.append(message), names=["pan"])
    node.unwatched.clear()
    Camera(graph, JointState(name=["pan"], position=[1.0]), topic)
    assert graph.wait(lambda: received[5:])[0].position[0] == 1
