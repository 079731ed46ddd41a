"""Faces as ROS4HRI (REP 155) has them, and their crops for those who have no hri_msgs."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from std_msgs.msg import Header

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.geometry import Pose, clamp
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.reports import Person
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Frame
from lp_attention.ros import interface
from lp_attention.ros.gaze.crops import Cropper, aligned, cropped
from lp_attention.ros.messages import image_message, is_heard, quaternion_message, rotations
from lp_attention.ros.runtime.inputs import installed, message_type
from lp_attention.ros.runtime.node import BaseNode

_CROP_SIDE = 128
"""Pixels, as REP 155 has it by default."""
_FACE_TO_GAZE = Transform(rotation=Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5))
"""A gaze frame is optical: z forward, and y down."""


def face_name(person: int) -> str:
    """The id in ROS4HRI, where it is part of topic names and so cannot start with a digit."""
    return f"f{person:05d}"


def face_rotation(person: Person, camera: Pose) -> Floats:
    """A face's axes in the base frame, as columns: x out of the face, y to its left and z up."""
    x, y, z = np.subtract(camera.origin, person.position)
    (yaw, pitch), heading, rise = person.direction, np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    return rotations().from_euler("ZY", (heading + yaw, -rise - pitch)).as_matrix()


class _FaceTopics(NamedTuple):
    roi: Any
    cropped: Any
    aligned: Any
    landmarks: Any


_FACE_TOPICS = (
    interface.HRI_ROI,
    interface.HRI_CROPPED,
    interface.HRI_ALIGNED,
    interface.HRI_LANDMARKS,
)


class Humans:
    """A face has its own topics from when `tracked` first lists it, while anyone subscribes."""

    def __init__(self, node: BaseNode, gaze: Gaze, *, in_process: bool) -> None:
        self._node, self._gaze = node, gaze
        self._crops = node.advertise(interface.FACE_CROPS)
        self.cropper = Cropper(node, self._on_crop, in_process=in_process)
        self._tracked = self._tf = None
        self._topics: dict[int, _FaceTopics] = {}
        if installed(interface.HRI_TRACKED):
            self._tracked = node.advertise(interface.HRI_TRACKED, depth=1)
            # Remapping that one topic moves them all.
            self._prefix = node.resolved(interface.HRI_TRACKED.name).rpartition("/")[0]
            self._tf = node.advertise(interface.TF) if installed(interface.TF) else None
        self._listing = self._framing = False
        self._visible: list[int] = []
        node.add_input(self)

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribed at the last look at the graph."""
        return self._listing or self._framing or self.cropper.wanted or bool(self._topics)

    def poll(self) -> None:
        """Follow the subscribers, and who is in memory."""
        node, tracked = self._node, self._tracked
        if tracked is not None:
            self._listing = tracked.get_subscription_count() > 0
            self._framing = self._tf is not None and self._tf.get_subscription_count() > 0
        if self._topics:
            present = {person.id for person in self._gaze.people}
            for key, topics in list(self._topics.items()):
                heard = self._listing or any(each.get_subscription_count() for each in topics)
                if key not in present or not heard:
                    for publisher in self._topics.pop(key):
                        node.destroy_publisher(publisher)
        cropping = (
            is_heard(each.cropped) or is_heard(each.aligned) for each in self._topics.values()
        )
        self.cropper.wanted = self._crops.get_subscription_count() > 0 or any(cropping)

    def close(self) -> None:
        """No face is tracked during a pause."""
        self.publish_none(Header(stamp=self._node.get_clock().now().to_msg()))

    def publish(self, faces: list[Face], header: Any) -> None:
        """The faces of a frame."""
        camera = self._gaze.camera
        self._visible = [face.id for face in faces]
        for face in faces:
            if self._listing and face.id not in self._topics:
                self._advertise(face.id)
            if (topics := self._topics.get(face.id)) and topics.roi.get_subscription_count():
                roi = topics.roi.msg_type(header=header, c=float(face.score))
                roi.xmin, roi.xmax = (
                    clamp(x / camera.width, 0.0, 1.0) for x in (face.x, face.x + face.width)
                )
                roi.ymin, roi.ymax = (
                    clamp(y / camera.height, 0.0, 1.0) for y in (face.y, face.y + face.height)
                )
                topics.roi.publish(roi)
            if topics and face.eyes and is_heard(topics.landmarks):
                topics.landmarks.publish(_landmarks(face, camera, header))
        if faces and self._framing and header.frame_id:
            self._publish_frames(header)
        if faces and self.cropper.wanted:
            self.cropper.add(faces, camera, header)
        self._publish_ids(header)

    def publish_none(self, header: Any) -> None:
        """Say, once, that no face is tracked any more."""
        if self._visible:
            self._visible = []
            self._publish_ids(header)

    def _publish_ids(self, header: Any) -> None:
        if self._listing and self._tracked is not None:
            names = list(map(face_name, self._visible))
            self._tracked.publish(self._tracked.msg_type(header=header, ids=names))

    def _advertise(self, person: int) -> None:
        space = f"{self._prefix}/{face_name(person)}"
        topics = (t._replace(name=f"{space}/{t.name.rpartition('/')[2]}") for t in _FACE_TOPICS)
        self._topics[person] = _FaceTopics(*(self._node.advertise(topic, 1) for topic in topics))

    def _publish_frames(self, header: Any) -> None:
        camera, transforms = self._gaze.pose_at_frame, []
        for person in self._gaze.people:
            if person.id in self._visible:
                name, (x, y, z) = face_name(person.id), map(float, camera.see(person.position))
                turn = quaternion_message(camera.matrix.T @ face_rotation(person, camera))
                place = Transform(translation=Vector3(x=x, y=y, z=z), rotation=turn)
                in_face = Header(stamp=header.stamp, frame_id=f"face_{name}")
                transforms += [
                    TransformStamped(header=header, child_frame_id=f"face_{name}", transform=place),
                    TransformStamped(
                        header=in_face, child_frame_id=f"gaze_{name}", transform=_FACE_TO_GAZE
                    ),
                ]
        assert self._tf is not None
        self._tf.publish(message_type(interface.TF)(transforms=transforms))

    def _on_crop(self, face: Face, frame: Frame, camera: Camera, header: Any) -> None:
        if (pixels := cropped(face, frame, camera)) is None:
            return
        if self._crops.get_subscription_count():
            named = Header(stamp=header.stamp, frame_id=f"face_{face_name(face.id)}")
            self._crops.publish(image_message(pixels, named))
        if (topics := self._topics.get(face.id)) and topics.cropped.get_subscription_count():
            topics.cropped.publish(image_message(_letterboxed(pixels), header))
        if topics and is_heard(topics.aligned):
            level = _letterboxed(aligned(face, frame, camera))
            topics.aligned.publish(image_message(level, header))


def _landmarks(face: Face, camera: Camera, header: Any) -> Any:
    """ROS4HRI's left and right are the person's own."""
    assert face.eyes
    marks = message_type(interface.HRI_LANDMARKS)(
        header=header, width=camera.width, height=camera.height
    )
    indices = marks.RIGHT_PUPIL, marks.LEFT_PUPIL
    for index, (u, v) in zip(
        indices[::-1] if camera.mirrored else indices, (face.eyes.left, face.eyes.right)
    ):
        point = marks.landmarks[index]
        point.x = float(clamp(u / camera.width, 0.0, 1.0))
        point.y = float(clamp(v / camera.height, 0.0, 1.0))
        point.c = float(face.score)
    return marks


def _letterboxed(pixels: Pixels) -> Pixels:
    """Scaled to fit the standard square, and centred on black."""
    scale = _CROP_SIDE / max(pixels.shape[:2])
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    top, left = (_CROP_SIDE - height) // 2, (_CROP_SIDE - width) // 2
    square = np.zeros((_CROP_SIDE, _CROP_SIDE, 3), np.uint8)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    square[top : top + height, left : left + width] = cv2.resize(
        pixels, (width, height), interpolation=method
    )
    return square
