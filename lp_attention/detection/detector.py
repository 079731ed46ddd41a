"""The multiple-model search of one cortical image."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.detection.boxes import lies_in, strongest
from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Candidate, Findings, Kind
from lp_attention.detection.eigen import EigenModels
from lp_attention.detection.eyes import EyeFinder
from lp_attention.detection.learned import LearnedModels
from lp_attention.detection.model_file import SHIPPED, ModelFile, read_model
from lp_attention.detection.models import Models
from lp_attention.detection.motion import MotionSensor
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE, SURROUND_SHAPE, Grid
from lp_attention.retina.look import Spot
from lp_attention.retina.sampling import as_grey
from lp_attention.retina.unwarp import read_patch, retinal_image

SHIPPED_FACES = ("faces", "faces_eigen")
SMALLEST_FACE_WITH_EYES = 60.0
"""Pixels."""
_KINDS: dict[str, Callable[[ModelFile, Grid], Models]] = {
    "learned": LearnedModels,
    "eigen": EigenModels,
}
_MOST_PROPOSED, _MOST_VERIFIED = 12, 32
_STRONG, _SHARP = 0.6, 9
"""The bank's score, and the foveal cells across it, from which a proposal need not wait."""
_PLAUSIBLE = 0.05
"""Below this score the verifier's correction of a box means nothing."""

Row = list[float]
"""u, v, width, height in camera pixels, and a score."""


@dataclass(frozen=True)
class DetectorSettings(Group):
    """Which models search, and for what."""

    prefix: ClassVar[str] = "detector."

    model: str = setting("faces", doc="A model file, or a shipped one: faces or faces_eigen.")
    eyes: bool = setting(True, doc="Find the eyes of a fixated face, with a shipped face model.")


class Detector:
    """Finds candidates in the cortical images of one grid."""

    def __init__(self, settings: DetectorSettings, grid: Grid) -> None:
        shipped = settings.model in SHIPPED_FACES
        path = SHIPPED / f"{settings.model}.npz" if shipped else Path(settings.model).expanduser()
        model = read_model(path)
        if model.kind not in _KINDS:
            raise InputError(f"{path}: its kind is {model.kind!r}, not {' or '.join(_KINDS)}.")
        try:
            self.models = _KINDS[model.kind](model, grid)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        self.grid = grid
        self._eyes = EyeFinder() if settings.eyes and shipped else None
        self.reset()

    def reset(self) -> None:
        """Forget the last frame, so that the next is not compared with it."""
        self._motion, self._looks = MotionSensor(), 0

    def search(self, cortex: Cortex) -> Findings:
        """Do what the cortex's look asks for."""
        look, camera = cortex.look, cortex.camera
        self._looks += 1
        # Plain alternation would never mirror a face that is checked at every other frame.
        mirror = self._looks.bit_count() % 2 == 1
        rows = self._verify(cortex, look.spots, cortex.spots, mirror=mirror)
        found = [(row, Kind.VERIFIED, spot.tag) for row, spot in zip(rows, look.spots)]
        if look.search_fovea or look.search_periphery:
            known = [row for row in rows if row[4] > 0.5]
            if look.verify_proposals:
                rows, kind = self._search_and_verify(cortex), Kind.VERIFIED
            else:
                rows, kind = self._propose(cortex, _MOST_PROPOSED), Kind.PROPOSED
                if look.verify_best:
                    best = self._verify_best(cortex, rows, known)
                    found += [(row, Kind.VERIFIED, 0) for row in best]
                    known += best
            found += [(r, kind, 0) for r in rows if not any(lies_in(r, k) for k in known)]
        shift, regions = self._motion.compare(_surround(cortex))
        width, height = camera.width, camera.height
        found += [
            ([x * width, y * height, across * width, down * height, 0.0], Kind.MOTION, 0)
            for x, y, across, down in regions
        ]
        return Findings(
            self._describe(cortex, found), shift and (shift[0] * width, shift[1] * height)
        )

    def _propose(self, cortex: Cortex, most: int) -> list[Row]:
        rows, pitch, camera = [], cortex.look.pitch, cortex.camera
        best = strongest(self.models.propose(cortex), most, self.models.proposal_overlap)
        for x, y, width, height, score in best:
            u, v = cortex.to_frame(x, y)
            if 0 < u < camera.width and 0 < v < camera.height:
                rows.append([u, v, width * pitch, height * pitch, score * MAX_PROPOSAL_SCORE])
        return rows

    def _search_and_verify(self, cortex: Cortex) -> list[Row]:
        """Verify each proposal, and each plausible one again where the verifier has put it."""
        first = self._verify_in_place(cortex, self._propose(cortex, _MOST_VERIFIED), mirror=False)
        plausible = [row for row in first if row[4] >= _PLAUSIBLE]
        rows = [row for row in first if row[4] < _PLAUSIBLE]
        for before, after in zip(plausible, self._verify_in_place(cortex, plausible, mirror=True)):
            yes, no = math.sqrt(before[4] * after[4]), math.sqrt((1 - before[4]) * (1 - after[4]))
            rows.append([*after[:4], yes / max(yes + no, 1e-12)])
        kept: list[Row] = []
        for row in sorted(rows, key=lambda row: -row[4]):
            if not any(lies_in(row, better) or lies_in(better, row) for better in kept):
                kept.append(row)
        return kept

    def _verify_best(self, cortex: Cortex, proposals: list[Row], known: list[Row]) -> list[Row]:
        """The first proposal's verdict, if that is clear. Otherwise a spot will see it better."""
        best = [
            row
            for row in proposals[:1]
            if row[4] > _STRONG * MAX_PROPOSAL_SCORE
            and row[2] > _SHARP * cortex.look.pitch
            and not any(lies_in(row, other) for other in known)
        ]
        return [row for row in self._verify_in_place(cortex, best, mirror=False) if row[4] > 0.5]

    def _verify_in_place(self, cortex: Cortex, rows: list[Row], *, mirror: bool) -> list[Row]:
        spots = [Spot(u, v, math.sqrt(width * height)) for u, v, width, height, _ in rows]
        patches = [read_patch(cortex, s.u, s.v, s.size / SPOT_OBJECT, SPOT_SIDE) for s in spots]
        return self._verify(cortex, spots, patches, mirror=mirror)

    def _verify(
        self, cortex: Cortex, spots: Sequence[Spot], patches: list[Pixels], *, mirror: bool
    ) -> list[Row]:
        """Half of all looks mirror the patches, which makes their errors less alike."""
        if not patches:
            return []
        if mirror := mirror and self.models.symmetric:
            patches = [cv2.flip(patch, 1) for patch in patches]
        rows = []
        for (u, v, size, _), verdict in zip(spots, self.models.verify(patches).tolist()):
            x, y, width, height, score = verdict
            if score < _PLAUSIBLE:
                rows.append([u, v, size, size, score])
                continue
            a, b, c, d = cortex.camera.upright(u, v)
            x, pitch = -x if mirror else x, size / SPOT_OBJECT
            if abs(b) > abs(a):
                width, height = height, width
            u, v = u + (a * x + b * y) * pitch, v + (c * x + d * y) * pitch
            rows.append([u, v, width * pitch, height * pitch, score])
        return rows

    def _describe(self, cortex: Cortex, found: list[tuple[Row, Kind, int]]) -> list[Candidate]:
        """Add each row's position in space, and the eyes of the face under the fovea."""
        if not found:
            return []
        squares = [(r[0], r[1], math.sqrt(r[2] * r[3])) for r, _, _ in found]
        positions = cortex.camera.locate(squares, self.models.object_size)
        candidates = [
            Candidate(u, v, width, height, score, kind, tag, x, y, z)
            for ((u, v, width, height, score), kind, tag), (x, y, z) in zip(found, positions)
        ]
        if self._eyes and cortex.look.find_eyes:
            for index, face in enumerate(candidates):
                off_centre = math.hypot(face.u - cortex.look.u, face.v - cortex.look.v)
                if face.score > 0.5 and face.size >= max(SMALLEST_FACE_WITH_EYES, 2 * off_centre):
                    candidates[index] = face._replace(eyes=self._eyes.find(cortex, face))
                    break
        return candidates


def _surround(cortex: Cortex) -> Pixels:
    if cortex.grid.fovea:
        return cortex.surround
    return as_grey(retinal_image(cortex, *SURROUND_SHAPE[::-1]))
