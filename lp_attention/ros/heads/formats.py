"""Commands as the messages that each kind of head controller takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from lp_attention.head.head import Head
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.ros.messages import time_message


def command_messages(command: Command, head: Head, clock: Any) -> list[Any]:
    """One message for each of the head's command topics."""
    settings, position = head.settings, list(map(float, command.positions[-1]))
    names = [settings.pan_joint, settings.tilt_joint]
    if settings.command == "position_array":
        return [Float64MultiArray(data=position)]
    if settings.command == "float64":
        return [Float64(data=value) for value in position]
    if settings.command == "joint_state":
        speeds = list(map(float, head.speeds(command)))
        message = JointState(name=names, position=position, velocity=speeds)
        message.header.stamp = clock.now().to_msg()
        return [message]
    if settings.takes_speeds:
        command = command._replace(velocities=[head.speeds(command)])
    points = [
        JointTrajectoryPoint(
            positions=list(map(float, place)),
            velocities=list(map(float, velocity)),
            time_from_start=time_message(time, Duration),
        )
        for time, place, velocity in zip(*command)
    ]
    # A zero stamp starts the move on receipt; a bag's stamp would be rejected as past.
    return [JointTrajectory(joint_names=names, points=points)]


def commanded_values(message: Any, topic_index: int, settings: HeadSettings) -> dict[str, float]:
    """Where someone's command sends each joint that it names."""
    names: Sequence[str] = [settings.pan_joint, settings.tilt_joint]
    if settings.command == "float64":
        return {names[topic_index]: message.data}
    if settings.command == "position_array":
        return dict(zip(names, message.data))
    if settings.command == "joint_state":
        return dict(zip(message.name, message.position))
    return dict(zip(message.joint_names, message.points[-1].positions)) if message.points else {}
