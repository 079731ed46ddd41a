"""A head without feedback, behind a driver that restarts, a recorder, and other nodes."""

import json
import signal
import time

import numpy as np
import pytest
import rclpy
from controller_model import Controller
from rig import point
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from lp_attention.ros import interface
from lp_attention.ros.runtime.inputs import qos

BASE, NODE = "head_base_link", "gaze_controller"
TOPICS = interface.COMMANDS["float64"], interface.TILT_COMMAND
SERVO = {"head.command": "float64", "head.feedback": False, "head.yield_time": 0.3, "mode": "idle"}


class Bench:
    """gaze_controller, and a driver that judges each step of its pan servo."""

    def __init__(self, graph):
        self.graph, self.servos, self.steps, self.driver = graph, Controller(), [], None
        self._look_at = graph.publisher(interface.LOOK_AT, heard=False)
        self._other, self._foreign = graph.publisher(TOPICS[0], heard=False), None

    @property
    def pan(self):
        return self.servos.setpoint()[0][0]

    def subscriber(self, name, callback):
        node = rclpy.create_node(
            name, namespace=self.graph.namespace, start_parameter_services=False
        )
        node.create_subscription(Float64, TOPICS[0].name, callback, qos(200))
        node.create_subscription(Float64, TOPICS[1].name, lambda message: None, qos(200))
        self.graph.executor.add_node(node)
        return node

    def stop(self, node):
        self.graph.executor.remove_node(node)
        node.destroy_node()

    def start_driver(self):
        if self.driver:
            self.stop(self.driver)
        self.servos.restart()
        self.driver = self.subscriber("arduino", self._on_pan)

    def look(self, left, arrived=None):
        graph = self.graph
        timer = graph.node.create_timer(
            0.2, lambda: self._look_at.publish(point(graph, BASE, 1, np.tan(left), 0))
        )
        graph.wait(arrived or (lambda: abs(self.pan - left) < 1e-6))
        graph.node.destroy_timer(timer)

    def send_foreign(self, pan):
        self.graph.wait(lambda: self._other.get_subscription_count() > 1)
        self._foreign = pan
        self._other.publish(Float64(data=pan))
        self.graph.wait(lambda: self._foreign is None)

    def call(self, name):
        answer = self.graph.call(Trigger, f"{NODE}/{name}")
        assert answer.success, answer.message

    def expect_hold(self):
        sent = len(self.steps)
        self.look(-0.3, lambda: "assume_home" in self.graph.says(NODE))
        assert len(self.steps) == sent

    def _on_pan(self, message):
        if message.data == self._foreign:
            self._foreign = None
        else:
            self.steps.append(abs(message.data - self.pan))
        self.servos.hold((message.data, 0.0))


@pytest.fixture
def bench(graph, monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    made = Bench(graph)
    made.start_driver()
    yield made
    made.stop(made.driver)
    assert made.steps and max(made.steps) <= 0.03


def test_stalls_other_nodes_and_restarts_cause_no_step(bench, graph):
    recorder = bench.subscriber("rosbag2_recorder", lambda message: None)
    node = graph.start(NODE, SERVO)
    bench.look(0.5, lambda: bench.pan > 0.2)
    node.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    node.send_signal(signal.SIGCONT)
    bench.look(0.5)
    # Our own tilt commands were all exactly zero.
    bench.send_foreign(0.0)
    bench.look(0.2)
    bench.call("pause")
    bench.send_foreign(-0.4)
    bench.call("resume")
    bench.look(-0.2)
    bench.start_driver()
    bench.look(0.3)
    graph.kill(NODE)
    graph.start(NODE, SERVO)
    bench.look(0.4)
    graph.kill(NODE)
    bench.start_driver()
    graph.start(NODE, SERVO)
    bench.look(0.2)
    bench.stop(recorder)


def test_a_head_whose_record_is_lost_is_held_until_it_is_known_again(bench, graph, tmp_path):
    (store := tmp_path / "lp_attention").write_text("a file, so nothing can be stored below it")
    graph.start(NODE, SERVO)
    bench.expect_hold()
    store.unlink()
    bench.call("assume_home")
    bench.look(0.3)
    graph.kill(NODE)
    (record,) = store.glob("*.json")
    assert json.loads(record.read_text())
    record.write_bytes(bytes(record.stat().st_size))
    graph.start(NODE, SERVO)
    bench.expect_hold()
    bench.start_driver()
    bench.look(0.2)
