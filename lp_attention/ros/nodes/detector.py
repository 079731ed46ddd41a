"""The detector node: cortical images in, candidates out."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import cv2
from std_msgs.msg import String

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Findings
from lp_attention.detection.detector import Detector
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.ros import interface
from lp_attention.ros.messages import (
    CloudPublisher,
    image_message,
    is_heard,
    nanoseconds,
    seconds,
    unpack_cortex,
)
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.inputs import Pairing
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings
from lp_attention.wire.clouds import CANDIDATE, candidate_points
from lp_attention.wire.metadata import Context, Sampling


class DetectorNode(BaseNode):
    """With a `consumer`, it subscribes to nothing: `search` is called within the process."""

    interface = interface.DETECTOR

    def __init__(
        self,
        defaults: NodeSettings | None = None,
        consumer: Callable[[Findings, Camera, Any], None] | None = None,
    ) -> None:
        super().__init__(defaults)
        self._consumer, self._meter = consumer, Meter()
        self._detector = Detector(self.settings.detector, self.settings.retina)
        self._candidates = CloudPublisher(self.advertise(interface.CANDIDATES), CANDIDATE)
        self._metadata = self.advertise(interface.CONTEXT)
        self._ownership = self.advertise(interface.OWNERSHIP)
        if consumer is None:
            pairing = Pairing[Sampling](self._on_pair)
            self._samplings = self.listen(
                interface.SAMPLING, lambda m: pairing.add_metadata(Sampling.read(m.data)), depth=10
            )
            self._images = self.listen(interface.CORTICAL, pairing.add)

    def search(self, cortex: Cortex, header: Any, began: float | None = None) -> None:
        """Search one cortical image, and publish what is found."""
        if self.paused:
            return
        began = began or time.monotonic()
        if cortex.grid != self._detector.grid:
            self._detector = Detector(self.settings.detector, cortex.grid)
        findings = self._detector.search(cortex)
        if is_heard(self._metadata):
            metadata = Context(nanoseconds(header.stamp), cortex.camera, *findings[1:])
            self._metadata.publish(String(data=metadata.text()))
        if self._candidates.wanted:
            everyone = findings.candidates + self._detector.resting(cortex)
            self._candidates.publish(candidate_points(everyone), header)
        self._meter.add(seconds(header.stamp), began)
        if self._consumer:
            self._consumer(findings, cortex.camera, header)
        for eyes in (found.eyes for found in findings.candidates):
            if eyes and eyes.ownership is not None and is_heard(self._ownership):
                shades = cv2.convertScaleAbs(eyes.ownership, alpha=255)
                self._ownership.publish(image_message(shades, header))

    def health(self) -> Health:
        problem = ""
        if self._meter.silent:
            problem = "No cortical images."
            if self._consumer is None:
                lacking = self._samplings if self._images.publishers else self._images
                problem += f" {(self._images if lacking.publishers else lacking).silence()}"
        return Health(problem, {**self._meter.read(), "model": self.settings.detector.model})

    def _on_pair(self, image: Any, metadata: Sampling | None) -> None:
        began = time.monotonic()
        if metadata is not None:
            self.search(unpack_cortex(image, metadata), image.header, began)
        elif self._meter.silent and self._images.received > 10:
            raise InputError(f"an image came without its {interface.SAMPLING.name}. Send both.")


def make_nodes() -> list[BaseNode]:
    """The nodes of the `detector` executable."""
    return [DetectorNode()]
