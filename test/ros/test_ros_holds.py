"""The two reasons for which the nodes hold still, and how they end."""

import json
import signal

from camera_messages import image_message
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rig import Camera, Head, image, point, scene
from std_srvs.srv import Trigger

from lp_attention.ros import interface

BASE, NODE = "head_base_link", "gaze_controller"
QUIET = 0.6
"""Seconds in which a working node would have answered several frames and requests."""


def change(graph, transition, nodes=interface.PIPELINE):
    """By number, as Nav2's lifecycle manager asks."""
    number = getattr(Transition, f"TRANSITION_{transition.upper()}")
    request = ChangeState.Request(transition=Transition(id=number))
    return all(graph.call(ChangeState, f"{node}/change_state", request).success for node in nodes)


class Robot:
    """A camera with a face before it, a head, and someone who keeps asking it to turn."""

    def __init__(self, graph, portrait):
        self.graph, self.head, self.side = graph, Head(graph), 1
        self.faces, self.events = graph.record(interface.FACES), graph.record(interface.EVENTS)
        Camera(graph, image(image_message(scene(portrait)[120:360, 160:480], "bgr8")))
        look_at = graph.publisher(interface.LOOK_AT, heard=False)
        graph.node.create_timer(0.2, lambda: look_at.publish(point(graph, BASE, 9, self.side, 0)))

    def assert_held(self, reason):
        self.graph.wait(lambda: self.graph.says(NODE) == reason)
        before = len(self.head.commands), len(self.faces)
        self.side = -self.side
        self.graph.spin(QUIET)
        assert (len(self.head.commands), len(self.faces)) == before

    def assert_working(self):
        commands, faces = len(self.head.commands), len(self.faces)
        self.graph.wait(lambda: len(self.head.commands) > commands and len(self.faces) > faces)

    def ids(self, kind):
        events = (json.loads(message.data) for message in self.events)
        return sorted(event["id"] for event in events if event["event"] == kind)


def go_through_the_lifecycle(robot):
    graph = robot.graph
    robot.assert_held("unconfigured")
    assert not change(graph, "activate", [NODE]) and change(graph, "configure")
    # Frames now reach gaze_controller's door.
    assert change(graph, "activate", interface.PIPELINE[:2])
    robot.assert_held("inactive")
    assert not robot.head.commands and change(graph, "activate", [NODE])
    robot.assert_working()
    assert change(graph, "deactivate")
    robot.assert_held("inactive")
    assert change(graph, "activate")
    robot.assert_working()
    assert graph.call(GetState, f"{NODE}/get_state").current_state.label == "active"


def test_only_a_pause_is_remembered_and_each_hold_is_ended_by_its_own_word(graph, portrait):
    robot = Robot(graph, portrait)
    graph.start("live", {"managed": True, "head.joint_timeout": 30})
    go_through_the_lifecycle(robot)
    assert graph.call(Trigger, f"{NODE}/pause").success
    assert change(graph, "deactivate", [NODE]) and change(graph, "activate", [NODE])
    robot.assert_held("paused")
    assert change(graph, "deactivate", [NODE])
    graph.kill("live")
    robot.events.clear()
    graph.start("live", {"head.joint_timeout": 30})
    robot.assert_held("paused")
    assert f"Call {graph.namespace}/{NODE}/resume" in graph.log
    graph.wait(lambda: graph.says("logpolar") == "paused")
    assert graph.call(Trigger, f"{NODE}/resume").success
    robot.assert_working()

    graph.wait(lambda: robot.ids("arrived"))
    graph.processes["live"].send_signal(signal.SIGTERM)
    assert graph.exit_status("live") == 0
    graph.wait(lambda: robot.ids("left") == robot.ids("arrived"))
