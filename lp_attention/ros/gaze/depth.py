"""The subscription to a registered depth image."""

from __future__ import annotations

from typing import Any

from lp_attention.media.depth_images import DepthImages
from lp_attention.people.depth import Depth
from lp_attention.ros.interface import DEPTH
from lp_attention.ros.runtime.node import BaseNode


class DepthInput:
    """Depth that cannot be used is named in the diagnostics."""

    def __init__(self, node: BaseNode) -> None:
        topic = DEPTH._replace(name=node.settings.topics.depth)
        self._images = DepthImages(lambda text: node.complain(source.name, text))
        source = node.listen(topic, self._images.add, in_place=True)

    def nearest(self, header: Any) -> Depth | None:
        """The one that was taken nearest to a frame."""
        depth = self._images.nearest(header)
        return depth and depth.checked()
