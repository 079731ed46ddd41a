"""gaze_controller alone, with another detector and another head."""

import math
import signal
import time

import pytest
from geometry_msgs.msg import TransformStamped
from graph import Graph
from rig import JOINTS, OPTICAL, STATUS, Head, assert_safe, cloud, goal_list, header, point, seconds
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from lp_attention.ros import interface
from lp_attention.ros.runtime.inputs import message_type

BASE, NODE, BEARING = "head_base_link", "gaze_controller", 0.4
YIELD_TIME = 3


def watch_a_person(graph, bearing):
    """A head, and a detector that publishes only the seven fixed fields."""
    head, candidates = Head(graph), graph.publisher(interface.CANDIDATES, heard=False)

    def detect():
        pan, tilt = head.position
        ahead, x = 2 * math.cos(bearing - pan), -2 * math.sin(bearing - pan)
        y, z = ahead * math.sin(tilt), ahead * math.cos(tilt)
        rows = (
            [(x, y, z, 320 + 457 * x / z, 240 + 457 * y / z, 40, 0.99)] if abs(x) < 0.7 * z else []
        )
        candidates.publish(cloud(graph, rows))

    graph.node.create_timer(0.05, detect)
    return head


def start_gaze(graph):
    # A look_at holds until the mode is set again.
    graph.start(NODE, {"mode": "track", "head.yield_time": YIELD_TIME, "gaze.look_at_time": 600})
    graph.head = watch_a_person(graph, BEARING)
    graph.look_at = graph.publisher(interface.LOOK_AT)
    return graph


@pytest.fixture(scope="module")
def running(ros, tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("gaze")) as graph:
        yield start_gaze(graph)
        assert "unexpected" not in graph.log, graph.log


@pytest.fixture
def alone(running):
    """The shared node, in the same state for every test. One that cannot restore it has its own."""
    running.head.reporting = True
    assert running.call(Trigger, f"{NODE}/resume").success
    assert running.set_parameter(NODE, "head.max_speed", 1.5).successful
    track(running)
    running.wait(lambda: running.head.near(BEARING, 0))
    return running


def track(graph):
    assert graph.set_parameter(NODE, "mode", "track").successful


def rest_on_the_person(graph):
    head = graph.head

    def at_rest():
        return graph.says(NODE) == "running" and head.near(BEARING, 0) and not head.time_left

    track(graph)
    # Longer than gaze takes to make its last, small correction.
    graph.wait(at_rest, lasting=0.8)


def test_seven_fields_are_enough_to_turn_the_head_and_aim_the_fovea(alone):
    fovea = alone.record(interface.FOVEA)
    alone.wait(lambda: fovea and alone.head.near(BEARING, 0), lasting=0.3)
    assert fovea[-1].header.frame_id == OPTICAL and fovea[-1].point.z > 0
    assert_safe(alone.head.commands)


def test_two_heads_side_by_side_each_follow_their_own_person(alone, graph):
    graph.start(NODE, {"mode": "track"})
    head = watch_a_person(graph, -0.3)
    graph.executor.remove_node(graph.node)
    alone.executor.add_node(graph.node)
    alone.wait(lambda: head.near(-0.3, 0) and alone.head.near(BEARING, 0))
    alone.executor.remove_node(graph.node)


def test_look_at_overrides_the_mode_in_either_frame_and_home_returns(alone):
    alone.look_at.publish(point(alone, BASE, 2, 0, 2 * math.tan(0.2)))
    alone.wait(lambda: alone.head.near(0, 0.2), lasting=0.3)
    alone.look_at.publish(point(alone, OPTICAL, 0, 2 * math.tan(0.4), 2))
    alone.wait(lambda: alone.head.near(0, -0.2))
    assert alone.call(Trigger, f"{NODE}/home").success
    alone.wait(lambda: alone.head.near(0, 0))


def test_look_at_in_an_unknown_frame_is_refused_with_a_reason(alone):
    alone.look_at.publish(point(alone, "moon", 1, 0, 0))
    alone.wait(lambda: "'moon' is refused" in alone.says(NODE) and BASE in alone.says(NODE))


def test_look_at_takes_any_frame_that_tf2_knows(alone):
    pytest.importorskip("tf2_ros")
    turned = TransformStamped(header=header(alone, BASE), child_frame_id="door")
    turned.transform.rotation.z, turned.transform.rotation.w = math.sin(-0.1), math.cos(-0.1)
    static = alone.publisher(interface.TF_STATIC, heard=False)
    static.publish(message_type(interface.TF)(transforms=[turned]))
    timer = alone.node.create_timer(1, lambda: alone.look_at.publish(point(alone, "door", 3, 0, 0)))
    alone.wait(lambda: alone.head.near(-0.2, 0))
    alone.node.destroy_timer(timer)


def test_a_bad_parameter_is_refused_with_the_choices_and_an_integer_is_taken(alone):
    refusal = alone.set_parameter(NODE, "mode", "stare")
    assert not refusal.successful and "social, track, scan, idle" in refusal.reason
    assert not alone.set_parameter(NODE, "head.max_speed", -1).successful
    assert not alone.set_parameter(NODE, "head.pan_limits", [1.0, -1.0]).successful
    assert not alone.set_parameter(NODE, "head.pan_joint", "other").successful
    assert alone.set_parameter(NODE, "gaze.dwell", 3).successful


def test_a_head_that_someone_else_commands_is_left_alone_for_a_while(alone):
    goal = JointTrajectoryPoint(positions=[0.1, 0.0], velocities=[0.0, 0.0])
    goal.time_from_start.nanosec = 400_000_000
    command = JointTrajectory(joint_names=JOINTS, points=[goal])
    other = alone.publisher(interface.COMMANDS["trajectory"])
    rest_on_the_person(alone)
    other.publish(command)
    alone.wait(lambda: "Someone else" in alone.says(NODE))
    # The first may have crossed one of gaze's own on the way. This one cannot.
    began = time.monotonic()
    other.publish(command)
    alone.wait(lambda: alone.head.commands[-1] == command and alone.head.near(0.1, 0))
    alone.wait(lambda: alone.head.commands[-1] != command)
    assert time.monotonic() - began > YIELD_TIME - 0.1
    alone.wait(lambda: alone.head.near(BEARING, 0))


def begin_a_long_move(graph):
    """To the far limit, which takes over ten seconds."""
    assert graph.set_parameter(NODE, "head.max_speed", 0.1).successful
    track(graph)
    head = graph.head
    graph.deliver(graph.look_at, point(graph, BASE, 0, -1 if head.position[0] > 0 else 1, 0))
    start = head.position[0]
    graph.wait(lambda: head.time_left > 10 and abs(head.position[0] - start) > 0.02)


def assert_braked(graph):
    # At this speed, a head that lags its path is given a while to reach the stop.
    graph.wait(
        lambda: (
            seconds(graph.head.commands[-1].points[-1].time_from_start) < 3
            and not graph.head.time_left
        )
    )
    assert abs(graph.head.commands[-1].points[-1].positions[0]) < 1
    sent = len(graph.head.commands)
    graph.spin(0.4)
    assert len(graph.head.commands) == sent


def test_idle_brakes(alone):
    begin_a_long_move(alone)
    assert alone.set_parameter(NODE, "mode", "idle").successful
    assert_braked(alone)


def test_stale_joint_states_brake(alone):
    begin_a_long_move(alone)
    alone.head.reporting = False
    assert_braked(alone)
    alone.wait(lambda: "stopped" in alone.says(NODE))
    alone.head.reporting = True


def test_a_pause_brakes_and_drops_every_subscription_until_it_ends(alone):
    topic = alone.namespace + "/joint_states"
    begin_a_long_move(alone)
    assert alone.call(Trigger, f"{NODE}/pause").success
    assert_braked(alone)
    alone.wait(lambda: alone.says(NODE) == "paused" and not alone.node.count_subscribers(topic))
    assert not alone.call(Trigger, f"{NODE}/home").success
    assert alone.call(Trigger, f"{NODE}/resume").success
    alone.wait(lambda: alone.says(NODE) == "running")


def test_a_second_instance_that_comes_and_goes_does_not_end_a_pause(alone):
    assert alone.call(Trigger, f"{NODE}/pause").success
    heard = alone.record(interface.PAUSED)
    alone.processes["second"] = alone.run(
        "second", [*alone.processes[NODE].args, "-r", "__node:=b"]
    )
    alone.wait(lambda: alone.says("b") == "paused", lasting=3.2)
    alone.processes["second"].send_signal(signal.SIGINT)
    assert alone.exit_status("second") == 0 and all(message.data for message in heard)
    # Nor does anyone else's word.
    other = alone.publisher(interface.PAUSED)
    other.publish(Bool(data=False))
    alone.wait(lambda: not all(message.data for message in heard) and heard[-1].data)
    alone.wait(lambda: alone.says(NODE) == "paused")
    alone.node.destroy_publisher(other)


def test_a_goal_on_the_controllers_action_is_waited_for(alone):
    status = alone.publisher(STATUS)
    status.publish(goal_list(finished=3, active=True))
    alone.wait(lambda: "Someone else" in alone.says(NODE))
    sent = len(alone.head.commands)
    alone.look_at.publish(point(alone, BASE, 1, 0, 0))
    alone.spin(YIELD_TIME + 0.5)
    assert len(alone.head.commands) == sent
    status.publish(goal_list(finished=4))
    alone.wait(lambda: alone.head.near(0, 0))
    alone.node.destroy_publisher(status)


def test_the_robots_own_limits_narrow_ours(graph):
    alone = start_gaze(graph)
    limit = '<limit lower="-1.25" upper="0.5" velocity="0.5" effort="1"/>'
    urdf = f'<robot><joint name="head_pan_joint" type="revolute">{limit}</joint></robot>'
    alone.deliver(alone.publisher(interface.DESCRIPTION), String(data=urdf))
    rest_on_the_person(alone)
    alone.head.commands.clear()
    alone.look_at.publish(point(alone, BASE, 1, 1, 0))
    alone.wait(lambda: alone.head.near(0.5, 0), lasting=0.3)
    assert_safe(alone.head.commands, pan=0.5, speed=0.5)


def test_ctrl_c_brakes_even_if_the_first_brake_is_lost(graph):
    alone = start_gaze(graph)
    begin_a_long_move(alone)
    alone.head.to_lose = 1
    alone.processes[NODE].send_signal(signal.SIGINT)
    assert alone.exit_status(NODE) == 0
    assert_braked(alone)
