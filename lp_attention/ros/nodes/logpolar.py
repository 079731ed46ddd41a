"""The logpolar node: camera frames in, cortical images out."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from std_msgs.msg import String

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Vector
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.look import Look, glance
from lp_attention.retina.sampling import SampledCortex, finest_pitch
from lp_attention.ros import interface
from lp_attention.ros.cameras import CameraInput, Capture
from lp_attention.ros.frames import Transforms
from lp_attention.ros.messages import image_message, is_heard, nanoseconds
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings
from lp_attention.wire.metadata import Plan, Sampling

_PLAN_FRAMES, _PLAN_SECONDS = 5, 3.0
"""A plan that has served this many frames, or is this old, is discarded: gaze has stopped."""


class LogPolarNode(BaseNode):
    """With `planner` and `consumer`, gaze and the detector are called within the process."""

    interface = interface.LOGPOLAR

    def __init__(
        self,
        defaults: NodeSettings | None = None,
        planner: Callable[[Capture], Look] | None = None,
        consumer: Callable[[Cortex, Any], None] | None = None,
    ) -> None:
        super().__init__(defaults)
        self._planner, self._consumer = planner, consumer
        self._images = self.advertise(interface.CORTICAL, depth=5)
        self._metadata = self.advertise(interface.SAMPLING)
        self._plan: Plan | None = None
        self._plan_at, self._plan_uses = 0.0, 0
        self._fovea: Any = None
        self._transforms, self._bytes = Transforms(self), 0
        if planner is None:
            self._plans = self.listen_in_batches(interface.PLAN, self._on_plan, newest_only=True)
            self._foveas = self.listen_in_batches(interface.FOVEA, self._on_fovea, newest_only=True)
        self._camera = CameraInput(self, self._on_frame)

    def health(self) -> Health:
        problem, values = self._camera.health()
        return Health(problem, {**values, "cortical bytes per frame": self._bytes})

    def _on_frame(self, capture: Capture) -> None:
        raster, camera, header = capture
        look = self._planner(capture) if self._planner else self._choose_look(camera, header)
        grid = self.settings.retina
        imaging = is_heard(self._images)
        raster.prepare(min(finest_pitch(look), look.pitch) if imaging else finest_pitch(look))
        cortex = SampledCortex(raster, grid, camera, look)
        if self._consumer:
            self._consumer(cortex, header)
        if imaging or is_heard(self._metadata):
            metadata = Sampling(nanoseconds(header.stamp), grid, camera, look).text()
            self._metadata.publish(String(data=metadata))
            if imaging:
                image = image_message(cortex.pack(), header)
                self._images.publish(image)
                self._bytes = len(image.data) + len(metadata)

    def _choose_look(self, camera: Camera, header: Any) -> Look:
        self._plans.drain()
        grid, plan = self.settings.retina, self._plan
        if plan is not None:
            self._plan_uses += 1
            fresh = time.monotonic() - self._plan_at < _PLAN_SECONDS
            if (
                fresh
                and self._plan_uses <= _PLAN_FRAMES
                and plan.size == (camera.width, camera.height)
            ):
                return plan.look._replace(spots=plan.look.spots[: grid.spots])
        self._foveas.drain()
        if plan is not None:
            # The fovea that came with it is as stale.
            if self._fovea is not None and nanoseconds(self._fovea.header.stamp) == plan.stamp_ns:
                self._fovea = None
            self._plan = None
        if self._fovea is not None:
            try:
                return glance(camera, grid, self._fovea_pixel(camera, header.frame_id))
            except InputError as error:
                self.complain(interface.FOVEA.name, str(error))
        return glance(camera, grid)

    def _fovea_pixel(self, camera: Camera, optical: str) -> tuple[float, float]:
        """The nearest pixel of the frame."""
        fovea = self._fovea
        point: Vector = fovea.point.x, fovea.point.y, fovea.point.z
        if fovea.header.frame_id and optical:
            _, point = self._transforms.express(fovea, [optical])
        with np.errstate(all="ignore"):
            pixel = camera.pixels(np.array(point))[0]
        if not np.isfinite(pixel).all():
            raise InputError(f"the point {point} is not in front of the camera.")
        u, v = np.clip(pixel, 0, (camera.width, camera.height)).tolist()
        return u, v

    def _on_plan(self, message: Any, age: float) -> None:
        self._plan = Plan.read(message.data)
        self._plan_at, self._plan_uses = time.monotonic() - age, 0

    def _on_fovea(self, message: Any, _age: float) -> None:
        self._fovea = message


def make_nodes() -> list[BaseNode]:
    """The nodes of the `logpolar` executable."""
    return [LogPolarNode()]
