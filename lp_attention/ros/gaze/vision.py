"""Faces and people as vision_msgs. Import it only where that package is installed."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Pose as PoseMessage
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)

from lp_attention.core.geometry import Pose
from lp_attention.gaze.reports import Person
from lp_attention.people.face import Face
from lp_attention.ros.gaze.humans import face_rotation
from lp_attention.ros.messages import point_message, quaternion_message


def detections(faces: list[Face], people: list[Person], camera: Pose, header: Any) -> Any:
    """Boxes in pixels, with positions in the optical frame."""
    places, found = (
        {person.id: person.position for person in people},
        Detection2DArray(header=header),
    )
    for face in (face for face in faces if face.id in places):
        pose = PoseMessage(position=point_message(camera.see(places[face.id])))
        result = _result("face", face.score, pose)
        detection = Detection2D(header=header, id=str(face.id), results=[result])
        box, centre = detection.bbox, detection.bbox.center.position
        centre.x, centre.y = float(face.x + face.width / 2), float(face.y + face.height / 2)
        box.size_x, box.size_y = float(face.width), float(face.height)
        found.detections.append(detection)
    return found


def tracks(people: list[Person], attended: int, camera: Pose, header: Any) -> Any:
    """Heads in the base frame. After `person`, each has a result for each state that holds."""
    found = Detection3DArray(header=header)
    for person in people:
        turn = quaternion_message(face_rotation(person, camera))
        pose = PoseMessage(position=point_message(person.position), orientation=turn)
        states = {
            "in_view": person.in_view,
            "facing": person.facing,
            "attended": person.id == attended,
            "speaking": person.speaking,
        }
        names = ["person", *(name for name, holds in states.items() if holds)]
        results = [_result(name, person.score, pose) for name in names]
        detection = Detection3D(header=header, id=str(person.id), results=results)
        box, (width, height) = detection.bbox, map(float, person.size)
        box.center, box.size.x, box.size.y, box.size.z = pose, width, width, height
        found.detections.append(detection)
    return found


def _result(name: str, score: float, pose: Any) -> Any:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score, result.pose.pose = name, float(score), pose
    return result
