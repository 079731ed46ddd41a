"""Finding the eyes of a fixated face by robust eigendetection."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lp_attention.core.arrays import Floats
from lp_attention.detection.candidates import Candidate, Eyes
from lp_attention.detection.eigen.judge import Judge
from lp_attention.detection.eigen.stored import Stored
from lp_attention.detection.model_file import SHIPPED, ModelFile, read_model
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.sampling import as_grey
from lp_attention.retina.unwarp import read_plane

KIND = "eyes"
FACE_BOX = (2.15, 2.84)
"""Width and height of a frontal face's box, in eye distances."""
EYE_HEIGHT = 0.39
"""How far the eyes lie above the middle of that box, in eye distances."""
EYE_DISTANCE = 16
"""Window pixels between the eyes."""

_REACH = 5  # Window pixels that an eye may lie from its usual place, each way.
_MIDDLE = 4.5  # Window pixels on each side of the face's middle.
_FEWEST_CELLS = 10  # Foveal cells between the eyes.
# Deviations from the usual places in window pixels: of the eyes' midpoint, and of their offset.
_MIDPOINT_DEVIATION, _OFFSET_DEVIATION = (2.4, 1.8), (1.5, 3.2)
_LEAST_LOG_ODDS = -1.0  # The verdict is calibrated for even odds, but a face has eyes.
_FACE_SIZE = (FACE_BOX[0] * FACE_BOX[1]) ** 0.5


class EyeSearch:
    """Windows of `shape` around both eyes' usual places.

    The right eye's are mirrored, so that one model serves both.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self._usual = np.array([-0.5, -EYE_HEIGHT]) * EYE_DISTANCE
        self._lattice = self._both_sides(shape[0] + 2 * _REACH, shape[1] + 2 * _REACH)
        self.places = self._both_sides(2 * _REACH + 1, 2 * _REACH + 1).reshape(2, -1, 2)
        """Each window's middle (2, windows, 2), in window pixels from the face's."""
        left, right = self.places[0, :, None], self.places[1, None]
        midpoint = ((left + right) / 2 - (0, self._usual[1])) / _MIDPOINT_DEVIATION
        offset = (right - left - (EYE_DISTANCE, 0)) / _OFFSET_DEVIATION
        self._prior = (-0.5 * np.sum(midpoint**2 + offset**2, axis=2)).astype(np.float32)

    def windows(self, cortex: Cortex, face: Candidate) -> Floats:
        """The grey levels of all windows (2 × windows, pixels), from the cortical image."""
        x, y = cortex.from_frame(np.array(face.u), np.array(face.v))
        points = self._lattice * (self.pitch(face) / cortex.look.pitch)
        views = as_grey(read_plane(cortex, points[..., 0] + x, points[..., 1] + y))
        both = views.astype(np.float32).reshape(2, -1, views.shape[1])
        return sliding_window_view(both, self.shape, (1, 2)).reshape(self.places.size // 2, -1)  # type: ignore[call-overload]

    def best_pair(self, ranks: Floats) -> list[int]:
        """The windows of the two eyes whose log-odds and places together are the likeliest."""
        left, right = ranks.reshape(2, -1)
        first, second = divmod(int((self._prior + left[:, None] + right).argmax()), len(right))
        return [first, len(left) + second]

    def in_frame(self, cortex: Cortex, face: Candidate) -> Floats:
        """The camera pixels (2 × windows, 2) of the windows' middles."""
        axes = np.reshape(cortex.axes, (2, 2)) * (self.pitch(face) / cortex.look.pitch)
        return self.places.reshape(-1, 2) @ axes.T + (face.u, face.v)

    @staticmethod
    def pitch(face: Candidate) -> float:
        """Camera pixels in a window pixel."""
        return face.size / _FACE_SIZE / EYE_DISTANCE

    def _both_sides(self, rows: int, columns: int) -> Floats:
        x, y = np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2
        left = np.dstack(np.meshgrid(x, y)) + self._usual
        return np.concatenate([left, left * (-1, 1)])


class EyeFinder:
    """Finds both eyes in the cortical image, with the shipped model or another."""

    def __init__(self, model: ModelFile | None = None) -> None:
        self._judge = Judge.from_stored(Stored(model or read_model(SHIPPED / "eyes.npz"), KIND))
        self._search = EyeSearch(self._judge.shape)

    def find(self, cortex: Cortex, face: Candidate) -> Eyes | None:
        """The eyes of a face near the fovea. None if it is too small, or if neither eye shows.

        One eye at its usual place is enough: the other may be covered, and `occluded` says so.
        """
        if not face.size / _FACE_SIZE >= _FEWEST_CELLS * cortex.look.pitch:
            return None
        judge, search = self._judge, self._search
        windows = search.windows(cortex, face)
        ranks = judge.rank(windows)
        pair = search.best_pair(ranks)
        verdict = judge.verdict(windows[pair], ranks[pair])
        shows = verdict.accepted & (verdict.log_odds > _LEAST_LOG_ODDS)
        # A lone eye near the middle is that of a turned face, and its fellow may be on either side.
        aside = np.abs(search.places.reshape(-1, 2)[pair, 0]) > _MIDDLE
        if not (shows.all() or (shows & aside).any()):
            return None
        (left_u, left_v), (right_u, right_v) = search.in_frame(cortex, face)[pair].tolist()
        left, right = verdict.robust.ownership.reshape(2, *judge.shape)
        ownership = cv2.hconcat([left, cv2.flip(right, 1)])
        return Eyes((left_u, left_v), (right_u, right_v), 1 - float(ownership.mean()), ownership)
