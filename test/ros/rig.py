"""Stand-ins for a user's own camera and head, and the checks that every command must pass."""

import itertools
import math

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import Image, JointState, PointCloud2, PointField
from std_msgs.msg import Header

from lp_attention.ros import interface

JOINTS = ["head_pan_joint", "head_tilt_joint"]
OPTICAL = "eye"
FIXED_FIELDS = ("x", "y", "z", "u", "v", "size", "score")
STATUS = interface.Topic(
    interface.COMMANDS["action"].name + "/_action/status",
    "action_msgs/msg/GoalStatusArray",
    "",
    True,
)
FACE = 320, 240
"""Where `scene` has its face."""


def scene(portrait):
    """A 640×480 frame with a face of 95 px in the middle."""
    frame = np.full((480, 640, 3), 140, np.uint8)
    frame[120:420, 195:445] = portrait[:300, 100:350]
    return frame


def header(graph, frame=OPTICAL):
    return Header(stamp=graph.node.get_clock().now().to_msg(), frame_id=frame)


def image(fields):
    """An Image from the fields that `camera_messages` makes."""
    return Image(**vars(fields))


def point(graph, frame, x, y, z):
    return PointStamped(
        header=header(graph, frame), point=Point(x=float(x), y=float(y), z=float(z))
    )


def cloud(graph, rows):
    """Candidates with only the fields that the interface fixes."""
    fields = [
        PointField(name=n, offset=4 * i, datatype=7, count=1) for i, n in enumerate(FIXED_FIELDS)
    ]
    message = PointCloud2(header=header(graph), height=1, width=len(rows), fields=fields)
    message.point_step, message.row_step = 28, 28 * len(rows)
    message.data.frombytes(np.array(rows, "<f4").tobytes())
    return message


def goal_list(finished, *, active=False, active_id=b"another's goal.."):
    """An action server's list of goals."""
    goals = [GoalStatus(status=GoalStatus.STATUS_SUCCEEDED) for _ in range(finished + active)]
    if active:
        goal = goals[finished // 2]
        goal.status, goal.goal_info.goal_id.uuid = GoalStatus.STATUS_EXECUTING, list(active_id)
    return GoalStatusArray(status_list=goals)


def table(message):
    """A cloud's points, read by its own description."""
    kinds = {PointField.UINT32: "<u4", PointField.FLOAT32: "<f4"}
    layout = {
        "names": [field.name for field in message.fields],
        "formats": [kinds[field.datatype] for field in message.fields],
        "offsets": [field.offset for field in message.fields],
        "itemsize": message.point_step,
    }
    return np.frombuffer(bytes(message.data), np.dtype(layout))


def best(message):
    """The best point of a cloud, if it is sure to be a face."""
    points = table(message)
    return points[points["score"].argmax()] if (points["score"] > 0.8).any() else None


def stamp_of(message):
    return message.header.stamp.sec, message.header.stamp.nanosec


def seconds(duration):
    return duration.sec + duration.nanosec / 1e9


class Camera:
    """Publishes `message` ten times a second, while it is not None."""

    def __init__(self, graph, message, topic=interface.IMAGE, *, reliable=True):
        self.message, self.stamps, self._graph = message, [], graph
        self.before = None
        """Called with each message before it is published."""
        self._publisher = graph.publisher(topic, reliable=reliable, heard=False)
        self._timer = graph.node.create_timer(0.1, self._publish)

    def close(self):
        self._graph.node.destroy_timer(self._timer)
        self._graph.node.destroy_publisher(self._publisher)

    def _publish(self):
        if self.message is not None:
            self.message.header = header(self._graph)
            self.stamps.append(stamp_of(self.message))
            if self.before:
                self.before(self.message)
            self._publisher.publish(self.message)


class Head:
    """Follows trajectories along straight lines, and reports its joints among others."""

    def __init__(self, graph):
        self.commands, self.reporting, self._graph = [], True, graph
        self.to_lose = 0
        """How many of the next commands do not arrive."""
        self._path = [0.0], np.zeros((1, 2))
        self._publisher = graph.publisher(interface.JOINT_STATES, heard=False)
        graph.subscribe(interface.COMMANDS["trajectory"], self._follow)
        graph.node.create_timer(0.03, self._report)

    @property
    def position(self):
        times, positions = self._path
        return np.array([np.interp(self._now(), times, axis) for axis in positions.T])

    @property
    def time_left(self):
        """Seconds until it comes to rest."""
        return max(self._path[0][-1] - self._now(), 0)

    def near(self, pan, tilt):
        return np.abs(self.position - (pan, tilt)).max() < math.radians(2)

    def _now(self):
        return self._graph.node.get_clock().now().nanoseconds / 1e9

    def _follow(self, command):
        if self.to_lose:
            self.to_lose -= 1
            return
        self.commands.append(command)
        times = np.array([0, *(seconds(p.time_from_start) for p in command.points)]) + self._now()
        self._path = times, np.array([self.position, *(p.positions for p in command.points)])

    def _report(self):
        pan, tilt = self.position.tolist()
        if self.reporting:
            names, values = [JOINTS[1], "wheel", JOINTS[0]], [tilt, 99.0, pan]
            self._publisher.publish(
                JointState(header=header(self._graph), name=names, position=values)
            )


def assert_safe(commands, *, pan=1.3, tilt=0.6, speed=1.5):
    """What joint_trajectory_controller demands of a message, and the head's limits."""
    for command in commands:
        assert stamp_of(command) == (0, 0) and list(command.joint_names) == JOINTS
        assert not any(command.points[-1].velocities)
        for each in command.points:
            assert abs(each.positions[0]) <= pan + 1e-9 and abs(each.positions[1]) <= tilt + 1e-9
            assert all(abs(value) <= speed for value in each.velocities)
        for first, second in itertools.pairwise(command.points):
            span = seconds(second.time_from_start) - seconds(first.time_from_start)
            assert span > 0
            assert np.abs(np.subtract(second.positions, first.positions)).max() <= speed * span
