"""`python footage.py CLIPS [--ros-args ...]` is a `sim_head` that sees real footage.

The clips play one after another for ever, on a wall that the head turns in front of.
"""

import itertools
import sys
from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.threads import use_one_thread
from lp_attention.media.video import VideoReader
from lp_attention.ros.nodes.sim_head import SimHeadNode
from lp_attention.ros.runtime.process import running


def looped(clips, size):
    """The frames of a video, or of all in a folder, stretched to `size`."""
    for path in itertools.cycle(sorted(clips.glob("*.m[pk][4v]")) if clips.is_dir() else [clips]):
        with VideoReader(path) as video:
            for _, frame in video:
                yield cv2.resize(frame, size)


class FootageHead(SimHeadNode):
    def __init__(self, clips):
        super().__init__()
        camera = self._sim.camera
        self._size = camera.width, camera.height
        self._lens = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        self._frames, self._ahead = looped(clips, self._size), self._sim.pose(0.0).matrix
        self._sim.render = self._render

    def _render(self, shot):
        to_wall = self._lens @ self._ahead.T @ shot.pose.matrix @ np.linalg.inv(self._lens)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            next(self._frames), to_wall, self._size, flags=flags, borderValue=(90,) * 3
        )


if __name__ == "__main__":
    use_one_thread()
    with running(lambda: [FootageHead(Path(sys.argv[1]))], sys.argv[2:]) as process:
        process.spin()
