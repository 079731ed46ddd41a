"""What gaze knows, as messages for other nodes. Nothing is made that nobody subscribes to."""

from __future__ import annotations

from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Pose, PoseStamped
from std_msgs.msg import Header, String

from lp_attention.gaze.gaze import Gaze
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look
from lp_attention.ros import interface
from lp_attention.ros.messages import (
    CloudPublisher,
    nanoseconds,
    point_message,
    quaternion_message,
    seconds,
)
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire import clouds
from lp_attention.wire.metadata import Plan

NEVER_SEEN = 1e5
"""The `unseen` of a direction that has never been in view."""
_EXPLORED_EVERY = 0.5


class GazeOutputs:
    """Publishes the faces, the memory and the next look. All keep the stamp of their frame."""

    def __init__(self, node: BaseNode, gaze: Gaze) -> None:
        self._node, self._gaze = node, gaze
        self._faces = CloudPublisher(node.advertise(interface.FACES), clouds.FACE)
        self._people = CloudPublisher(node.advertise(interface.PEOPLE), clouds.PERSON)
        self._explored = CloudPublisher(node.advertise(interface.EXPLORED), clouds.DIRECTION)
        self._attended, self._pose = map(node.advertise, (interface.ATTENDED, interface.GAZE))
        self._fovea, self._plan = map(node.advertise, (interface.FOVEA, interface.PLAN))
        self._detections: Any = installed(interface.DETECTIONS) and node.advertise(
            interface.DETECTIONS
        )
        self._explored_at = -np.inf

    def publish_look(self, look: Look, camera: Camera, header: Any, *, plan: bool) -> None:
        """The fovea as a point of the optical frame, and with `plan`, the whole look before it."""
        if plan:
            note = Plan(nanoseconds(header.stamp), (camera.width, camera.height), look)
            self._plan.publish(String(data=note.text()))
        if self._fovea.get_subscription_count():
            point, attended = camera.rays(np.array([look.u, look.v]))[0], self._gaze.attended
            if attended:
                point = point * np.linalg.norm(self._gaze.pose.see(attended.position))
            self._fovea.publish(PointStamped(header=header, point=point_message(point)))

    def publish_memory(self, camera: Camera | None, header: Any) -> None:
        """All that follows from the frame that gaze has just observed."""
        gaze = self._gaze
        attended = gaze.attended
        attended_id = attended.id if attended else 0
        detecting = self._detections and self._detections.get_subscription_count()
        if self._faces.wanted or detecting:
            faces = list(map(Face.of, gaze.faces(camera, seconds(header.stamp))))
            self._faces.publish(clouds.face_points(faces, attended_id), header)
            if detecting:
                self._detections.publish(self._detection_array(faces, header))

        in_base = Header(stamp=header.stamp, frame_id=self._node.settings.head.base_frame)
        if self._people.wanted:
            rows = [
                (*p.position, p.score, p.unseen, p.id, p.in_view, p.id == attended_id)
                for p in gaze.people
            ]
            self._people.publish(np.array(rows, clouds.PERSON), in_base)
        if attended and self._attended.get_subscription_count():
            point = point_message(attended.position)
            self._attended.publish(PointStamped(header=in_base, point=point))
        if self._pose.get_subscription_count():
            rotation, origin = gaze.pose
            pose = Pose(
                position=point_message(origin), orientation=quaternion_message(np.array(rotation))
            )
            self._pose.publish(PoseStamped(header=in_base, pose=pose))
        if self._explored.wanted and abs(self._node.now() - self._explored_at) > _EXPLORED_EVERY:
            self._explored_at = self._node.now()
            directions, unseen = gaze.explored()
            table = np.column_stack([directions, np.minimum(unseen, NEVER_SEEN)])
            self._explored.publish(np.ascontiguousarray(table, "<f4"), in_base)

    def _detection_array(self, faces: list[Face], header: Any) -> Any:
        from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

        pose, places = self._gaze.pose, {person.id: person.position for person in self._gaze.people}
        found = Detection2DArray(header=header)
        for face in faces:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id, result.hypothesis.score = "face", float(face.score)
            result.pose.pose.position = point_message(pose.see(places[face.id]))
            detection = Detection2D(header=header, id=str(face.id), results=[result])
            box, centre = detection.bbox, detection.bbox.center.position
            centre.x, centre.y = float(face.x + face.width / 2), float(face.y + face.height / 2)
            box.size_x, box.size_y = float(face.width), float(face.height)
            found.detections.append(detection)
        return found
