"""`voice` and `priority` over real ROS 2, with the simulator behind the real detector."""

import json
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from graph import Graph, ros_args
from rig import table
from std_msgs.msg import Bool, Header, Int32, String

from lp_attention.ros import interface
from lp_attention.ros.messages import bearing_message
from lp_attention.sim.scene import BLANK, gathering
from lp_attention.sim.settings import SimSettings

BASE, NODE = "head_base_link", "gaze_controller"
ACTORS = gathering(SimSettings(people=3), [BLANK], ()).actors
BEARINGS = [math.atan2(*actor.place(0)[1::-1]) for actor in ACTORS]


@pytest.fixture(scope="module")
def room(ros, one_face, tmp_path_factory):
    """Two people in view and one outside it, at whom only a voice makes the head look."""
    with Graph(tmp_path_factory.mktemp("table")) as graph:
        settings = {**one_face, "sim.people": 3, "mode": "social", "gaze.glance_interval": 0.0}
        settings |= {"head.max_speed": 3.0, "head.max_acceleration": 30.0}
        for name in ("sim_head", "live"):
            graph.start(name, settings)
        graph.errors, graph.events, graph.people = map(
            graph.record, (interface.AIM_ERRORS, interface.EVENTS, interface.PEOPLE)
        )
        graph.voice, graph.priority = map(graph.publisher, (interface.VOICE, interface.PRIORITY))
        graph.wait(lambda: graph.errors and graph.people and len(table(graph.people[-1])) > 1)
        yield graph
        assert "unexpected" not in graph.log, graph.log


def talk(graph, actor, until):
    """Send noisy bearings at 5 Hz, until that actor is marked and `until(error)` has lasted."""
    rng = np.random.default_rng(actor)

    def speak():
        header = Header(stamp=graph.node.get_clock().now().to_msg(), frame_id=BASE)
        graph.voice.publish(bearing_message(BEARINGS[actor] + rng.normal(0, 0.12), header))

    def done():
        people = table(graph.people[-1])
        marked = people["id"][people["speaking"] > 0].tolist() == [id_of(graph, actor)]
        return marked and until(graph.errors[-1].data[actor])

    timer = graph.node.create_timer(0.2, speak)
    graph.wait(done, lasting=1.5)
    graph.node.destroy_timer(timer)


def id_of(graph, actor):
    people = table(graph.people[-1])
    return int(
        people["id"][np.abs(np.arctan2(people["y"], people["x"]) - BEARINGS[actor]).argmin()]
    )


def test_each_speaker_is_found_and_marked_also_one_outside_the_view(room):
    heard = room.record(interface.HEARD)
    for actor in (1, 2):
        talk(room, actor, lambda error: error < 6)
    speaker, turn = id_of(room, 2), heard[-1].pose.orientation
    assert 2 * math.atan2(turn.z, turn.w) == pytest.approx(BEARINGS[2], abs=0.2)
    told = [(e["event"], e["id"]) for e in (json.loads(each.data) for each in room.events)]
    assert ("stopped_speaking", id_of(room, 1)) in told and ("started_speaking", speaker) in told


def test_a_priority_of_0_ends_the_gaze_even_on_a_speaker(room):
    room.deliver(room.priority, String(data=json.dumps({"id": id_of(room, 0), "weight": 0})))
    talk(room, 0, lambda error: error > 6)


def test_bad_bearings_and_priorities_are_named(room):
    person = id_of(room, 0)
    for publisher, message, words in (
        (room.voice, bearing_message(math.nan, Header(frame_id=BASE)), "not a rotation"),
        (room.priority, String(data="{id: 1}"), "takes JSON"),
        (room.priority, String(data=f'{{"id": {person}, "weight": -1}}'), "at least 0"),
        (room.priority, String(data='{"id": 99, "weight": 1}'), "has the id 99"),
        (room.voice, bearing_message(0.0, Header(frame_id="moon")), "'moon' is refused"),
    ):
        publisher.publish(message)
        room.wait(lambda words=words: words in room.says(NODE) or words in room.log)


def test_the_respeaker_example_repeats_the_direction_while_there_is_speech(graph):
    example = Path(__file__).resolve().parents[2] / "examples" / "respeaker_voice.py"
    graph.run("bridge", [sys.executable, str(example), *ros_args(graph.namespace, {}, ())])
    voices = graph.record(interface.VOICE)
    for name, message in (("sound_direction", Int32(data=-40)), ("is_speeching", Bool(data=True))):
        topic = interface.Topic(name, f"std_msgs/msg/{type(message).__name__}", "", latched=True)
        graph.publisher(topic).publish(message)
    turn = graph.wait(lambda: len(voices) > 2 and voices[-1]).pose.orientation
    assert math.degrees(2 * math.atan2(turn.z, turn.w)) == pytest.approx(-40)
