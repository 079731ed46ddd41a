"""The node of `lp_attention calibrate`."""

from __future__ import annotations

import math
import time

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.detector import Detector
from lp_attention.head.picture.calibration import Calibration, Measured
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex
from lp_attention.ros import interface
from lp_attention.ros.cameras import CameraInput, Capture
from lp_attention.ros.heads.channels import command_topics
from lp_attention.ros.heads.link import HeadLink
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings

_DISCOVERY = 1.5
"""Seconds before the first move, in which the robot's own limits can arrive."""


class CalibrateNode(BaseNode):
    """Finishes when the moves are made, or cannot be."""

    interface = interface.CALIBRATOR
    pausable = False

    def __init__(self, defaults: NodeSettings) -> None:
        super().__init__(defaults)
        settings = self.settings
        self._detector = Detector(settings.detector, settings.retina)
        roll = math.radians(settings.camera.roll_deg)
        self._calibration = calibration = Calibration(
            settings.head, roll=roll, mirrored=settings.camera.mirrored, face_score=self._face_score
        )
        self._link = HeadLink(self, calibration.head, calibration.command, self._on_foreign_command)
        self._camera = CameraInput(self, self._on_frame, trust_info=True)
        self._began = time.monotonic()
        self.reported: Camera | None = None
        """The camera that camera_info describes, if it is valid."""

    def result(self) -> Measured:
        """What was measured. Raises InputError with the reason if nothing was."""
        if self.failure:
            raise InputError(self.failure)
        try:
            return self._calibration.result()
        except InputError as error:
            raise InputError(f"{error} {self.health().problem}".strip()) from error

    def remapped_topics(self) -> dict[str, str]:
        """The `topics.` settings that do what this run's remappings did."""
        remapped = {
            f"topics.{key}": self.resolved(name)
            for key, name in vars(self.settings.topics).items()
            if key != "command" and name and self._is_remapped(name)
        }
        commands = [topic.name for topic in command_topics(self)]
        if any(map(self._is_remapped, commands)):
            remapped["topics.command"] = ", ".join(map(self.resolved, commands))
        return remapped

    def poll(self) -> None:
        super().poll()
        self.finished = self._calibration.done or bool(self.failure)

    def health(self) -> Health:
        problem, values = self._camera.health()
        return Health(f"{problem} {self._link.problem()}".strip(), values)

    def stop(self) -> None:
        self._link.finish()

    def _is_remapped(self, name: str) -> bool:
        return self.resolved(name) != self.resolve_topic_name(name, only_expand=True)

    def _on_frame(self, capture: Capture) -> None:
        if self._camera.calibration.source.startswith("camera_info"):
            self.reported = capture.camera
        if time.monotonic() - self._began > _DISCOVERY:
            stamp = seconds(capture.header.stamp)
            self._calibration.add_frame(capture.frame.bgr(), stamp, self.now())
        self._link.read_motion()
        self._link.steer(self.now())

    def _on_foreign_command(self) -> None:
        self.failure = "Someone else is commanding the head. Stop that node, and calibrate again."
        self.finished = True

    def _face_score(self, frame: Pixels, roll: float) -> float:
        height, width = frame.shape[:2]
        camera = Camera.from_hfov(width, height, self.settings.camera.hfov_deg, roll=roll)
        grid = self.settings.retina
        found = self._detector.search(SampledCortex(frame, grid, camera, glance(camera, grid)))
        return max((candidate.score for candidate in found.candidates), default=0.0)
