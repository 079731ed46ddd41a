"""logpolar, detector and gaze_controller in one process, calling each other directly.

Each look is planned when its frame has arrived, and only the parts that it needs are sampled.
"""

from __future__ import annotations

from lp_attention.ros.nodes.detector import DetectorNode
from lp_attention.ros.nodes.gaze_controller import GazeNode
from lp_attention.ros.nodes.logpolar import LogPolarNode
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings


def make_nodes(defaults: NodeSettings | None = None) -> list[BaseNode]:
    """The nodes of the `live` executable."""
    gaze = GazeNode(defaults, in_process=True)
    detector = DetectorNode(defaults, gaze.observe)
    return [gaze, detector, LogPolarNode(defaults, gaze.plan, detector.search)]
