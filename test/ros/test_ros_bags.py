"""Recording the simulator, and playing bags into the nodes."""

import signal
from itertools import pairwise

import pytest
from graph import Graph
from rig import best, stamp_of, table
from rosbags.highlevel import AnyReader

from lp_attention.ros import interface

COMMAND = interface.COMMANDS["trajectory"]


@pytest.fixture(scope="module")
def bags(ros, one_face, tmp_path_factory):
    """One turn to a face, recorded as camera frames and as cortical images."""
    folder = tmp_path_factory.mktemp("bags")
    with Graph(folder) as graph:
        errors = graph.record(interface.AIM_ERRORS)
        for kind in ("camera", "cortical"):
            parameters = {"record.path": str(folder / kind), "record.images": kind}
            graph.processes[kind] = graph.start("recorder", parameters, "-r", f"__node:={kind}")
        graph.start("live", {**one_face, "mode": "idle"})
        graph.start("sim_head", one_face)
        graph.wait(lambda: graph.says("camera") == graph.says("cortical") == "running")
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
    graph.start("live", {"head.command": "none", "use_sim_time": True})
    graph.start("bag_player", {"bag.path": str(bags / "camera")})
    graph.wait(lambda: people)
    topics = graph.node.get_publisher_names_and_types_by_node("bag_player", graph.namespace)
    assert not any(COMMAND.type in kinds for _, kinds in topics)
    assert graph.exit_status("bag_player") == 0 and clock
    sightings = [person for cloud in people for person in table(cloud)]
    assert len({person["id"] for person in sightings}) == 1
    # The head turned 25° meanwhile: only its joint states keep the person in one place.
    assert all(0.38 < person["y"] / person["x"] < 0.56 for person in sightings)


def test_a_bag_of_cortical_images_replays_into_the_detector_alone(graph, bags):
    clouds = graph.record(interface.CANDIDATES)
    graph.start("detector")
    graph.start("bag_player", {"bag.path": str(bags / "cortical"), "bag.loop": True})
    graph.wait(lambda: any(stamp_of(a) > stamp_of(b) for a, b in pairwise(clouds)))
    faces = [face for face in map(best, clouds) if face is not None]
    assert min(face["u"] for face in faces) < 150
    assert max(face["u"] for face in faces) == pytest.approx(320, abs=30)


def test_bags_that_others_recorded_play(graph, shared_data):
    paths = sorted((shared_data / "bags").glob("*.bag"))
    frames = [graph.record(topic) for topic in (interface.IMAGE, interface.COMPRESSED)]
    for path in paths:
        graph.processes[path] = graph.start("bag_player", {"bag.path": str(path)})
    assert [graph.exit_status(path) for path in paths] == [0, 0] and all(frames)
