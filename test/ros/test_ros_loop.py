"""The whole loop, with each node in a process of its own."""

import signal
from types import SimpleNamespace

import pytest
from graph import Graph
from malformed import flood
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rig import FIXED_FIELDS, assert_safe, best, stamp_of, table
from std_srvs.srv import SetBool

from lp_attention.retina.encodings import Decoder
from lp_attention.ros import interface
from lp_attention.ros.runtime.inputs import installed

NODES = "logpolar", "detector", "gaze_controller", "view", "sim_head"


@pytest.fixture(scope="module")
def loop(ros, one_face, tmp_path_factory):
    """At 720p. The person sways, so that a head that has stopped tracking soon misses."""
    parameters = {**one_face, "sim.width": 1280, "sim.height": 720, "sim.sway_deg": 6}
    with Graph(tmp_path_factory.mktemp("loop")) as graph:
        errors, commands = map(
            graph.record, (interface.AIM_ERRORS, interface.COMMANDS["trajectory"])
        )
        attended = graph.record(interface.ATTENDED)

        def await_tracking():
            seen, sent, aimed = len(attended), len(commands), len(errors)
            graph.wait(lambda: len(attended) > seen + 3 and len(commands) > sent)
            graph.wait(lambda: len(errors) > aimed + 3)
            graph.wait(lambda: errors[-1].data[0] < 3, lasting=0.7)

        graph.start("sim_head", parameters)
        graph.wait(lambda: errors)
        for name in NODES[:-1]:
            graph.start(name, parameters)
        yield SimpleNamespace(
            graph=graph,
            parameters=parameters,
            errors=errors,
            commands=commands,
            track=await_tracking,
        )
        assert_safe(commands)
        assert "Traceback" not in graph.log and "unexpected" not in graph.log, graph.log


def test_the_head_ends_within_3_degrees_of_a_face_that_starts_25_to_the_side(loop):
    assert loop.errors[0].data[0] > 18
    loop.track()
    assert_safe(loop.commands)


def test_all_that_derives_from_a_frame_keeps_its_stamp(loop):
    graph, derived = loop.graph, (interface.CORTICAL, interface.CANDIDATES, interface.FOVEA)
    frames = graph.record(interface.CAMERA_INFO)
    graph.wait(lambda: len(frames) > 10)
    records = [graph.record(topic) for topic in (*derived, interface.FACES, interface.PEOPLE)]
    graph.wait(lambda: min(map(len, records)) > 5)
    latest = [record[5] for record in records]
    graph.wait(lambda: stamp_of(frames[-1]) >= max(map(stamp_of, latest)))
    assert set(map(stamp_of, latest)) <= set(map(stamp_of, frames))
    # A look with a wide window is larger.
    assert min(len(image.data) for image in records[0]) < 120_000
    assert tuple(field.name for field in latest[1].fields[:7]) == FIXED_FIELDS


def test_the_person_is_placed_in_space(loop):
    loop.track()
    clouds, people = map(loop.graph.record, (interface.CANDIDATES, interface.PEOPLE))
    (face,) = loop.graph.wait(lambda: clouds and (f := best(clouds[-1])) is not None and [f])
    (person,) = loop.graph.wait(lambda: people and [p for p in table(people[-1]) if p["attended"]])
    assert face["z"] == pytest.approx(1.5, rel=0.3)
    assert people[-1].header.frame_id == "head_base_link"
    assert (person["x"], person["y"], person["z"]) == pytest.approx((1.36, 0.63, 0), abs=0.45)


def test_detections_carry_the_id_and_the_box(loop):
    pytest.importorskip("vision_msgs")
    loop.track()
    arrays = loop.graph.record(interface.DETECTIONS)
    (face,) = loop.graph.wait(lambda: arrays and arrays[-1].detections)
    assert int(face.id) > 0 and face.results[0].hypothesis.score > 0.5
    assert face.bbox.center.position.x == pytest.approx(640, abs=80)
    assert face.results[0].pose.pose.position.z == pytest.approx(1.5, rel=0.3)


def test_the_view_works_only_for_subscribers(loop):
    graph, got = loop.graph, {}
    graph.wait(
        lambda: graph.values("view") and "image_raw" in graph.topics("logpolar", subscribed=True)
    )
    assert graph.node.count_subscribers(graph.namespace + "/image_raw") == 1
    subscriptions = [
        graph.subscribe(topic, lambda message, topic=topic: got.update({topic: message}), depth=1)
        for topic in interface.VIEWER.publishes
    ]
    spaces = {"people", "ids", "gaze", "explored"}
    graph.wait(lambda: len(got) == 4 and {m.ns for m in got[interface.MARKERS].markers} == spaces)
    assert Decoder().decode(got[interface.VIEW]).pixels.shape == (540, 960, 3)
    assert Decoder().decode(got[interface.RETINAL]).pixels.std() > 5
    for subscription in subscriptions:
        graph.node.destroy_subscription(subscription)
    graph.wait(lambda: graph.node.count_subscribers(graph.namespace + "/image_raw") == 1)


def test_cv_bridge_reads_every_image_that_we_publish(loop):
    bridge, graph, got = pytest.importorskip("cv_bridge").CvBridge(), loop.graph, {}
    topics = [
        t
        for node in interface.NODES
        for t in node.publishes
        if t.type == interface.IMAGE.type and "/ID/" not in t.name and t != interface.DEPTH
    ]
    subscriptions = [
        graph.subscribe(topic, lambda message, topic=topic: got.update({topic: message}), depth=1)
        for topic in set(topics)
    ]
    graph.wait(lambda: len(got) == len(subscriptions))
    for subscription in subscriptions:
        graph.node.destroy_subscription(subscription)
    for message in got.values():
        assert (bridge.imgmsg_to_cv2(message) == Decoder().decode(message).pixels).all()


@pytest.mark.parametrize("node", interface.NODES[:3], ids=lambda node: node.name)
def test_a_node_has_the_topics_and_parameters_that_are_documented(loop, node):
    graph, unused = loop.graph, {interface.COMPRESSED, *list(interface.COMMANDS.values())[1:]}
    unused |= {interface.TILT_COMMAND, *(t for t in node.publishes if "/ID/" in t.name)}

    def has(topics, **side):
        names = {topic.name for topic in topics if installed(topic) and topic not in unused}
        return names <= set(graph.topics(node.name, **side))

    names = graph.call(ListParameters, f"{node.name}/list_parameters").result.names
    graph.wait(lambda: has(node.publishes) and has(node.subscribes, subscribed=True))
    assert all(any(interface.among(name, (p,)) for name in names) for p in node.parameters)
    request = DescribeParameters.Request(names=[n for n in names if "." in n])
    described = graph.call(DescribeParameters, f"{node.name}/describe_parameters", request)
    assert all(each.description for each in described.descriptors)


@pytest.mark.parametrize("name", NODES)
def test_tracking_returns_after_a_node_is_killed_and_restarted(loop, name):
    """A new sim_head starts 25° from the person. Gaze may turn it before we hear of that."""
    graph = loop.graph
    graph.kill(name)
    graph.start(name, loop.parameters)
    graph.wait(lambda: graph.says(name))
    loop.track()
    if name == "sim_head":
        graph.wait(lambda: int(graph.values(name)["commands"]) > 0)


def test_the_head_holds_and_says_why_while_the_camera_is_stopped(loop):
    graph = loop.graph
    graph.call(SetBool, "sim_head/camera_on", SetBool.Request(data=False))
    graph.wait(lambda: "No frames" in graph.says("logpolar"))
    # The head is braked at the moment when this is first said.
    graph.wait(lambda: "No candidates" in graph.says("gaze_controller"), lasting=0.5)
    sent = len(loop.commands)
    graph.spin(0.5)
    assert len(loop.commands) == sent
    graph.call(SetBool, "sim_head/camera_on", SetBool.Request(data=True))
    loop.track()


def test_a_thousand_malformed_messages_do_no_harm(loop):
    flood(loop.graph, 1000)
    loop.track()
    for name in NODES[:3]:
        loop.graph.wait(lambda name=name: int(loop.graph.values(name).get("rejected messages", 0)))
    assert all(process.poll() is None for process in loop.graph.processes.values())
    assert_safe(loop.commands)


def test_ctrl_c_exits_0_with_no_traceback(loop):
    for name in NODES:
        loop.graph.wait(lambda name=name: loop.graph.says(name))
        loop.graph.processes[name].send_signal(signal.SIGINT)
    assert [loop.graph.exit_status(name) for name in NODES] == [0] * len(NODES)
    assert "Traceback" not in loop.graph.log
