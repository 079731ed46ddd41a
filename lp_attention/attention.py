"""The whole loop in one object: retina, detector and gaze."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.threads import OneBlasThread
from lp_attention.detection.candidates import Findings
from lp_attention.detection.detector import Detector
from lp_attention.gaze.gaze import Gaze
from lp_attention.people.depth import Depth
from lp_attention.people.events import Event
from lp_attention.people.face import Face
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.sampling import SampledCortex, check_frame
from lp_attention.settings import Settings


class Result(NamedTuple):
    """What one frame gave."""

    faces: list[Face]
    """The confirmed faces in view, also those that the fovea is not on."""
    findings: Findings
    cortex: Cortex
    """Its parts are sampled when first read, so read them before the frame's buffer is reused."""
    people: list[Face]
    """Everyone in view, also with the face turned away. Ids are those of `faces`."""
    events: list[Event]
    """Who arrived, left, got the gaze or turned, as of this frame."""


class Attention:
    """Finds and follows faces in a stream of frames.

    With no `camera`, one is made from the settings and the size of the frames. It is taken to be
    fixed, unless joint states are given to `gaze`.
    """

    def __init__(self, settings: Settings | None = None, *, camera: Camera | None = None) -> None:
        self.settings = settings = settings or Settings()
        self._one_thread = OneBlasThread()
        with self._one_thread:
            self.detector = Detector(settings.detector, settings.retina)
        self.gaze = Gaze(settings.retina, settings.head, settings.gaze, mode=settings.mode)
        self._camera, self._calibration = camera, Calibration(settings.camera)

    def step(
        self,
        frame: Pixels,
        stamp: float,
        *,
        camera: Camera | None = None,
        rgb: bool = False,
        now: float | None = None,
        depth: Pixels | Depth | None = None,
    ) -> Result:
        """Process a frame of uint8, BGR or grey, that was taken at `stamp` seconds.

        `camera` overrides the model for this frame, and `rgb` says that red comes first. `now` is
        its arrival on the clock that head commands use, if the stamps may be on another. `depth` is
        a registered depth image, of uint16 millimetres or float metres.
        """
        if isinstance(frame, np.ndarray) and frame.shape[2:] == (3,) and frame.strides[2] == -1:
            # The usual `rgb[..., ::-1]` is read in place too.
            frame, rgb = frame[..., ::-1], not rgb
        frame = check_frame(frame)
        if not math.isfinite(stamp):
            raise InputError(f"A frame's stamp must be a finite number of seconds, not {stamp}.")
        height, width = frame.shape[:2]
        camera = camera or self._camera or self._calibration.camera(width, height)
        if (camera.width, camera.height) != (width, height):
            raise InputError(
                f"The frame is {width}×{height}, but the camera model is for "
                f"{camera.width}×{camera.height}."
            )
        ranges = (
            None
            if depth is None
            else (depth if isinstance(depth, Depth) else Depth(depth)).checked()
        )
        look = self.gaze.plan(camera, stamp, now)
        cortex = SampledCortex(frame, self.settings.retina, camera, look, rgb=rgb)
        with self._one_thread:
            findings = self.detector.search(cortex)
        events = self.gaze.observe(findings, camera, stamp, now, depth=ranges)
        seen = self.gaze.in_view(camera, stamp)
        people = list(map(Face.of, seen))
        faces = [face for face, each in zip(people, seen) if each.track.shows_face]
        return Result(faces, findings, cortex, people, events)

    def attend(self, person: int) -> None:
        """Keep the gaze on the person with this id, until 0 is given or they have left."""
        self.gaze.attend(person)

    def hear(self, bearing: float, stamp: float) -> None:
        """Someone is talking, so many radians to the left in `head.base_frame`.

        Call it at 5 to 50 Hz while there is speech. `stamp` is on the joint states' clock.
        """
        self.gaze.hear(bearing, stamp)

    def set_priority(self, id: int, weight: float) -> None:
        """Multiply a person's claim on the gaze until they leave. With 0 they are not looked at."""
        self.gaze.set_priority(id, weight)

    def reset(self) -> None:
        """Forget what was seen; keep the compiled models."""
        self.detector.reset()
        self.gaze.reset()
