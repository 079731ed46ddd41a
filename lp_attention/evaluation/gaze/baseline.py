"""The usual way: a face detector on a shrunk frame, and a proportional controller."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable

from lp_attention.core.arrays import Pixels
from lp_attention.core.geometry import Pair
from lp_attention.people.view import EYE_LINE
from lp_attention.sim.loop import Report
from lp_attention.sim.oracle import Oracle
from lp_attention.sim.simulator import Shot, Simulator
from lp_attention.training.faces.teacher import Teacher

Finder = Callable[[Shot], list[tuple[Pair, Pair]]]
"""The middle of each face in a frame, and the point between its eyes, in pixels."""


class Proportional:
    """On each frame, commands q + gain × error, for the most central face."""

    def __init__(self, simulator: Simulator, find: Finder, gain: float) -> None:
        self._simulator, self._find, self._gain = simulator, find, gain

    def see(self, shot: Shot) -> list[Report]:
        camera, head = self._simulator.camera, self._simulator.head
        faces = self._find(shot)
        if faces:
            _, (u, v) = min(faces, key=lambda face: math.dist(face[0], (camera.cx, camera.cy)))
            left, up = math.atan2(camera.cx - u, camera.fx), math.atan2(camera.cy - v, camera.fy)
            head.move_to((head.position[0] + self._gain * left, head.position[1] + self._gain * up))
        return [(1, *middle) for middle, _ in faces]

    def feel(self) -> None:
        """It reads the joints when a frame arrives."""

    def act(self) -> None:
        """It moves the head when a frame arrives."""


def oracle_finder(simulator: Simulator) -> Finder:
    """True places with noise, which is quick enough for trying many gains."""
    oracle = Oracle(simulator)
    return lambda shot: [
        ((face.u, face.v), (face.u, face.v - EYE_LINE * face.height))
        for face in oracle.everything(shot).candidates
    ]


def yunet_finder(simulator: Simulator, yunet: Teacher) -> Finder:
    """YuNet at 320 pixels. A frame that the simulator hands out again is not searched again."""
    recent: deque[tuple[Pixels, list[tuple[Pair, Pair]]]] = deque(maxlen=4)

    def find(shot: Shot) -> list[tuple[Pair, Pair]]:
        frame = simulator.render(shot)
        for known, faces in recent:
            if known is frame:
                return faces
        boxes, landmarks = yunet.label_with_landmarks(frame, 320)
        faces = list(zip(boxes[:, :2].tolist(), landmarks[:, :2].mean(axis=1).tolist()))
        recent.append((frame, faces))
        return faces

    return find
