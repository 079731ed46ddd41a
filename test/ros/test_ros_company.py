"""The scenarios with several people, through `live`. The clock waits for each frame's answer."""

import json
from dataclasses import replace

import numpy as np
import pytest
from graph import plain_room
from rig import table
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from lp_attention.evaluation.gaze.scenarios import SCENARIOS
from lp_attention.head.trajectory import Command
from lp_attention.ros import interface
from lp_attention.ros.messages import bearing_message, image_message, time_message
from lp_attention.ros.runtime.inputs import message_type
from lp_attention.sim.loop import run
from lp_attention.sim.photos import load_portraits, load_walls
from lp_attention.sim.scene import Actor, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

EPOCH, JOINTS = 100.0, ["head_pan_joint", "head_tilt_joint"]


class Robot:
    """The simulator's agent. All that it senses and does goes over topics."""

    def __init__(self, graph, folder, scene, width=640):
        scene = replace(scene, walls=load_walls(plain_room(folder), 0))
        self.sim = Simulator(SimSettings(width=width, height=width * 9 // 16, rate=15), scene=scene)
        limits = {"head.max_speed": 3.0, "head.max_acceleration": 30.0}
        graph.start("live", {"use_sim_time": True, "mode": "social", **limits})
        topics = interface.CLOCK, interface.IMAGE, interface.JOINT_STATES, interface.VOICE
        self.clock, self.camera, self.joints, self.voice = map(graph.publisher, topics)
        self.faces, self.moves = map(
            graph.record, (interface.FACES, interface.COMMANDS["trajectory"])
        )
        graph.wait(lambda: graph.says("gaze_controller") and graph.says("logpolar"), lasting=0.5)
        self.graph = graph

    def feel(self):
        now = time_message(EPOCH + self.sim.time)
        self.clock.publish(message_type(interface.CLOCK)(clock=now))
        position = list(map(float, self.sim.head.position))
        self.joints.publish(JointState(header=Header(stamp=now), name=JOINTS, position=position))
        for bearing, stamp in self.sim.microphone.listen(self.sim.time):
            header = Header(stamp=time_message(EPOCH + stamp), frame_id="head_base_link")
            self.voice.publish(bearing_message(bearing, header))

    def see(self, shot):
        header = Header(stamp=time_message(EPOCH + shot.stamp))
        self.camera.publish(image_message(self.sim.render(shot), header))
        self.graph.wait(lambda: self.faces and self.faces[-1].header.stamp == header.stamp)
        return table(self.faces[-1])[["id", "u", "v"]].tolist()

    def act(self):
        if self.moves:
            points = self.moves[-1].points
            times = [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in points]
            positions, rates = zip(*((tuple(p.positions), tuple(p.velocities)) for p in points))
            self.sim.head.follow(Command(times, list(positions), list(rates)))
            self.moves.clear()


@pytest.fixture
def cast():
    pytest.importorskip("skimage")
    return load_portraits("", 4, 0)


def test_the_head_is_on_whoever_talks(graph, tmp_path, cast):
    robot = Robot(graph, tmp_path, SCENARIOS["conversation"].stage(np.random.default_rng(0), cast))
    trace = run(robot.sim, robot, 38)
    figures = SCENARIOS["conversation"].measure(trace)
    assert figures["on_speaker_share"] >= 0.9 and figures["on_latecomer_share"] >= 0.8


def test_a_poster_fades_beside_a_person(graph, tmp_path, cast):
    # The person is a photo too, so only their swaying shows that they live.
    places = standing(8, 1.2, sway_deg=8), standing(-12, 1.2)
    robot = Robot(graph, tmp_path, Scene(list(map(Actor, places, cast))))
    figures = SCENARIOS["poster"].measure(run(robot.sim, robot, 31))
    assert figures["on_person_share"] >= 0.7 and figures["on_poster_share"] <= 0.05


def test_nearness_and_priority_share_out_the_gaze(graph, tmp_path, cast):
    places = standing(0, 1), standing(-20, 3), standing(20, 3)
    robot = Robot(graph, tmp_path, Scene(list(map(Actor, places, cast))), 1280)
    priority, trace = graph.publisher(interface.PRIORITY), run(robot.sim, robot, 6)

    def shares(weight, seconds):
        request = {"id": int(trace.ids[:, 1].max()), "weight": weight}
        graph.deliver(priority, String(data=json.dumps(request)))
        began = robot.sim.time + 1
        run(robot.sim, robot, began + seconds, trace)
        return (trace.errors[trace.times > began] < 6).mean(axis=0)

    plain, raised, dropped = shares(1, 15), shares(3, 11), shares(0, 6)
    assert plain[0] >= 0.6 and plain.min() > 0.01
    assert raised[1] >= 2 * plain[1] and dropped[1] < 0.03
