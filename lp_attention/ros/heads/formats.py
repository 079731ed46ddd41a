"""Commands as the messages that each kind of head controller takes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from lp_attention.head.head import Head
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.ros.messages import seconds, time_message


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


class Foreign(NamedTuple):
    """Where someone else's command sends each joint that it names, and in how many seconds."""

    values: dict[str, float]
    duration: float = 0.0


UNKNOWN_MOVE = Foreign({}, math.inf)


def read_foreign(message: Any, topic_index: int, settings: HeadSettings, now: float) -> Foreign:
    """What a message on a command topic asks for."""
    names = [settings.pan_joint, settings.tilt_joint]
    if settings.command == "float64":
        return Foreign({names[topic_index]: message.data})
    if settings.command == "position_array":
        # Some controllers refuse an array of the wrong length, and others take its start.
        return Foreign(dict(zip(names, message.data))) if len(message.data) == 2 else UNKNOWN_MOVE
    if settings.command == "joint_state":
        sound = len(message.name) == len(message.position) > 0
        return Foreign(dict(zip(message.name, message.position))) if sound else UNKNOWN_MOVE
    if not message.points:
        # An empty trajectory stops the head where it is.
        return Foreign({})
    last, wait = message.points[-1], max(seconds(message.header.stamp) - now, 0.0)
    if len(last.positions) != len(message.joint_names):
        return UNKNOWN_MOVE
    values = dict(zip(message.joint_names, last.positions))
    return Foreign(values, wait + max(seconds(last.time_from_start), 0.0))
