"""gaze_controller with head controllers that are not the simulator's."""

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from rig import JOINTS, STATUS, goal_list, header, point
from sensor_msgs.msg import JointState

from lp_attention.ros import interface
from lp_attention.ros.heads.goals import has_foreign_goal, new_goal_id
from lp_attention.ros.runtime.inputs import message_type

BASE, NODE = "head_base_link", "gaze_controller"


def look(graph, publisher, left, arrived):
    """Ask again and again, since a new node may not have found us yet."""
    timer = graph.node.create_timer(0.3, lambda: publisher.publish(point(graph, BASE, 1, left, 0)))
    graph.wait(arrived)
    graph.node.destroy_timer(timer)


@pytest.mark.parametrize("finished", [0, 1, 2, 1000])
def test_active_goals_are_found_in_the_serialised_list(finished):
    def is_occupied(**goal):
        return has_foreign_goal(serialize_message(goal_list(finished, **goal)))

    assert is_occupied(active=True)
    assert not is_occupied() and not is_occupied(active=True, active_id=new_goal_id())


def test_an_arm_goal_that_began_before_us_is_left_to_end(graph):
    pytest.importorskip("control_msgs")
    action, goals = interface.COMMANDS["action"], []
    service = message_type(action).Impl.SendGoalService

    def on_goal(request, response):
        goals.append(request.goal.trajectory)
        response.accepted = True
        return response

    graph.node.create_service(service, action.name + "/_action/send_goal", on_goal)
    status, joints = (graph.publisher(t, heard=False) for t in (STATUS, interface.JOINT_STATES))
    status.publish(goal_list(1000, active=True))
    graph.node.create_timer(
        0.03,
        lambda: joints.publish(JointState(header=header(graph), name=JOINTS, position=[0.0, 0.0])),
    )
    graph.start(NODE, {"head.command": "action", "head.yield_time": 0.3})
    look_at = graph.publisher(interface.LOOK_AT)
    look(graph, look_at, 1, lambda: "Someone else" in graph.says(NODE))
    graph.spin(1)
    assert not goals
    status.publish(goal_list(1001))
    look(graph, look_at, 1, lambda: goals)
    assert goals[0].points[-1].positions[0] == pytest.approx(np.pi / 4)
