"""The subscriptions of a gaze_controller that runs apart from its detector."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Candidate, Findings
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.gaze.gaze import Gaze
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.ros import interface
from lp_attention.ros.runtime.inputs import Pairing
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire.clouds import read_candidates
from lp_attention.wire.metadata import Context

_METADATA_LAPSE = 0.5
"""After this many seconds with no candidates/info, a cloud does not wait for one."""


class CandidateInput:
    """Calls back with each cloud's findings, its camera if it is our detector's, and its header."""

    def __init__(
        self, node: BaseNode, gaze: Gaze, callback: Callable[[Findings, Camera | None, Any], None]
    ) -> None:
        self._gaze, self._callback = gaze, callback
        self._pairing, self._context_at = Pairing[Context](self._on_pair), -math.inf
        self._calibration, self._calibrated = Calibration(node.settings.camera), False
        node.listen(interface.CONTEXT, self._on_context, depth=10)
        self.clouds = node.listen(interface.CANDIDATES, self._on_cloud)
        self._infos = node.listen_in_batches(
            interface.CAMERA_INFO._replace(name=node.settings.topics.camera_info),
            self._on_info,
            newest_only=True,
            history=True,
            wanted=False,
        )

    def _on_context(self, message: Any) -> None:
        context, self._context_at = Context.read(message.data), time.monotonic()
        self._pairing.add_metadata(context)

    def _on_cloud(self, cloud: Any) -> None:
        self._pairing.add(cloud)
        if time.monotonic() - self._context_at > _METADATA_LAPSE:
            self._pairing.release()

    def _on_pair(self, cloud: Any, context: Context | None) -> None:
        candidates = read_candidates(cloud)
        if context is not None:
            self._infos.wanted = False
            self._callback(
                Findings(candidates, context.shift, context.compared), context.camera, cloud.header
            )
        else:
            self._infos.wanted = True
            self._callback(Findings(list(map(self._placed, candidates))), None, cloud.header)

    def _on_info(self, message: Any, _: float) -> None:
        if message.width and message.height:
            self._calibration.update(message)
            self._gaze.camera = self._calibration.camera(message.width, message.height)
            self._calibrated = True

    def _placed(self, found: Candidate) -> Candidate:
        """Another detector may leave x y z at zero, if camera_info tells what its pixels mean."""
        if found.x or found.y or found.z:
            return found
        if not self._calibrated:
            raise InputError(f"x y z are 0, which needs a camera_info. {self._infos.silence()}")
        ((x, y, z),) = self._gaze.camera.locate([(found.u, found.v, found.size)], FACE_SIZE)
        return found._replace(x=x, y=y, z=z)
