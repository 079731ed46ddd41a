"""What gaze knows, as messages for other nodes. Nothing is made that nobody subscribes to."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Pose, PoseStamped
from rclpy.duration import Duration
from std_msgs.msg import Header, String

from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.reports import Person
from lp_attention.people.events import Event
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look
from lp_attention.ros import interface
from lp_attention.ros.gaze.humans import Humans
from lp_attention.ros.messages import (
    CloudPublisher,
    is_heard,
    nanoseconds,
    point_message,
    quaternion_message,
    rotations,
    seconds,
)
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire import clouds
from lp_attention.wire.metadata import Plan

NEVER_SEEN = 1e5
"""The `unseen` of a direction that has never been in view."""
_EXPLORED_EVERY = 0.5
_EVENTS_KEPT = 200
_DELIVERY = 0.3


class GazeOutputs:
    """Publishes the faces, the memory and the next look. All keep the stamp of their frame."""

    def __init__(self, node: BaseNode, gaze: Gaze, *, in_process: bool) -> None:
        self._node, self._gaze = node, gaze
        self._faces = CloudPublisher(node.advertise(interface.FACES), clouds.FACE)
        self._in_view = CloudPublisher(node.advertise(interface.IN_VIEW), clouds.FACE)
        self._people = CloudPublisher(node.advertise(interface.PEOPLE), clouds.PERSON)
        self._explored = CloudPublisher(node.advertise(interface.EXPLORED), clouds.DIRECTION)
        self._attended, self._pose = map(node.advertise, (interface.ATTENDED, interface.GAZE))
        self._fovea, self._plan = map(node.advertise, (interface.FOVEA, interface.PLAN))
        self._events = node.advertise(interface.EVENTS, _EVENTS_KEPT)
        self._detections = self._tracks = None
        if installed(interface.TRACKS):
            self._detections, self._tracks = map(
                node.advertise, (interface.DETECTIONS, interface.TRACKS)
            )
        self._humans = Humans(node, gaze, in_process=in_process)
        self.cropper = self._humans.cropper
        self._explored_at, self._had_people = -math.inf, False
        rotations()

    def publish_look(self, look: Look, camera: Camera, header: Any, *, plan: bool) -> None:
        """The fovea as a point of the optical frame, and with `plan`, the whole look before it."""
        if plan:
            metadata = Plan(nanoseconds(header.stamp), (camera.width, camera.height), look)
            self._plan.publish(String(data=metadata.text()))
        if is_heard(self._fovea):
            point, attended = camera.rays(np.array([look.u, look.v]))[0], self._gaze.attended
            if attended:
                point = point * np.linalg.norm(self._gaze.pose.see(attended.position))
            self._fovea.publish(PointStamped(header=header, point=point_message(point)))

    def publish_events(self, events: list[Event]) -> None:
        """One message each."""
        for event in events:
            self._events.publish(String(data=json.dumps(event._asdict())))

    def flush(self) -> None:
        """Wait a moment for the last events to arrive, before the process ends."""
        with suppress(NotImplementedError):
            self._events.wait_for_all_acked(Duration(seconds=_DELIVERY))

    def publish_memory(self, camera: Camera | None, header: Any, now: float) -> None:
        """All that follows from the frame that gaze has just observed."""
        gaze, detecting = self._gaze, is_heard(self._detections)
        if (listing := self._faces.wanted) or detecting or self._humans.wanted:
            faces = list(map(Face.of, gaze.faces(camera, seconds(header.stamp))))
            if listing:
                self._faces.publish(clouds.face_points(faces, gaze.attended_id), header)
            if detecting and self._detections:
                from lp_attention.ros.gaze.vision import detections

                self._detections.publish(detections(faces, gaze.people, gaze.pose_at_frame, header))
            self._humans.publish(faces, header)
        if self._in_view.wanted:
            people = map(Face.of, gaze.in_view(camera, seconds(header.stamp)))
            self._in_view.publish(clouds.face_points(people, gaze.attended_id), header)
        if self._people.wanted or is_heard(self._tracks):
            self._publish_people(gaze.people, header.stamp)
        if gaze.attended_id and is_heard(self._attended) and (attended := gaze.attended):
            point = point_message(attended.position)
            self._attended.publish(PointStamped(header=self._in_base(header.stamp), point=point))
        if is_heard(self._pose):
            rotation, origin = gaze.pose
            turn = quaternion_message(np.array(rotation))
            pose = Pose(position=point_message(origin), orientation=turn)
            self._pose.publish(PoseStamped(header=self._in_base(header.stamp), pose=pose))
        if abs(now - self._explored_at) > _EXPLORED_EVERY:
            self._explored_at = now
            if self._explored.wanted:
                directions, unseen = gaze.explored()
                table = np.column_stack([directions, np.minimum(unseen, NEVER_SEEN)])
                self._explored.publish(
                    np.ascontiguousarray(table, "<f4"), self._in_base(header.stamp)
                )

    def publish_blind(self) -> None:
        """While no frames come, nobody is in view. It falls silent once nobody is remembered."""
        stamp = self._node.get_clock().now().to_msg()
        people = [person._replace(in_view=False, speaking=False) for person in self._gaze.people]
        if people or self._had_people:
            self._publish_people(people, stamp)
        self._humans.publish_none(Header(stamp=stamp))

    def _publish_people(self, people: list[Person], stamp: Any) -> None:
        header, attended = self._in_base(stamp), self._gaze.attended_id
        self._had_people = bool(people)
        if self._people.wanted:
            self._people.publish(clouds.person_points(people, attended), header)
        if self._tracks and is_heard(self._tracks):
            from lp_attention.ros.gaze.vision import tracks

            self._tracks.publish(tracks(people, attended, self._gaze.pose, header))

    def _in_base(self, stamp: Any) -> Any:
        return Header(stamp=stamp, frame_id=self._node.settings.head.base_frame)
