"""Searching the whole of one photo: the fovea visits every part of it, at every scale."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import Scored, strongest
from lp_attention.detection.candidates import Candidate, Kind
from lp_attention.detection.detector import EYES_FACE_CELLS, Detector
from lp_attention.detection.verdicts import PLAUSIBLE, Aim, Reader, judge
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import FINEST_PITCH, Look, Spot, glance
from lp_attention.retina.sampling import SampledCortex

_SMALLEST, _SMALLEST_SHARE = 24.0, 1 / 45
"""Objects are sought from this many pixels, or from this share of the photo if that is less."""
_OVERLAP, _SCALE_STEP = 16, 3.0
"""Tiles share as many cells as the largest object that the next scale does not find."""
_WIDEST_TILE = 1.4
"""The last tile's side over the photo's: an object that fills the photo needs a margin."""
_FEWEST_VERIFIED = 32
_CERTAIN, _REVIEWED_SCALES = 0.98, (0.85, 1.15, 1.3)


def search_photo(detector: Detector, photo: Pixels, camera: Camera) -> list[Candidate]:
    """The verified candidates of a BGR or grey photo, the best first. The grid needs a fovea."""
    grid, tiles = detector.grid, list(_tiles(camera, detector))
    proposals: list[Scored] = [
        each[:5]
        for look in tiles
        for each in detector.propose(SampledCortex(photo, grid, camera, look))
    ]
    most = max(detector.models.photo_verdicts * len(tiles), _FEWEST_VERIFIED)
    best = strongest(proposals, most, detector.models.proposal_overlap)
    read = SampledCortex(photo, grid, camera, tiles[0]).patch
    found = detector.verify_closely([Candidate(*row[:5]) for row in best], camera, read)  # type: ignore[arg-type]
    found = sorted((_reviewed(detector, each, camera, read) for each in found), key=_weakness)
    looks = [Look.idle(each.u, each.v, max(each.size / EYES_FACE_CELLS, 0.01)) for each in found]
    return [
        detector.with_eyes(SampledCortex(photo, grid, camera, look), each)
        for look, each in zip(looks, found)
    ]


def look_once(detector: Detector, photo: Pixels, camera: Camera) -> list[Candidate]:
    """The same for a single look at the photo's centre, as the retina gives it."""
    detector.reset()
    cortex = SampledCortex(photo, detector.grid, camera, glance(camera, detector.grid))
    found = detector.search(cortex).candidates
    return sorted((each for each in found if each.kind is Kind.VERIFIED), key=_weakness)


def _weakness(candidate: Candidate) -> float:
    return -candidate.score


def _reviewed(detector: Detector, found: Candidate, camera: Camera, read: Reader) -> Candidate:
    """A doubtful candidate with the mean log-odds of its score and of views at other sizes.

    Aiming again and again climbs to the one view in which a pattern looks most like the object.
    """
    if not PLAUSIBLE < found.score < _CERTAIN:
        return found
    scores = [found.score]
    for index, scale in enumerate(_REVIEWED_SCALES):
        aim = Aim.read(Spot(found.u, found.v, scale * found.size), camera, read)
        scores.append(judge(detector.models, camera, [aim], mirror=index % 2 == 0)[0].score)
    yes, no = np.prod([scores, np.subtract(1, scores)], axis=1) ** (1 / len(scores))
    return found._replace(score=float(yes / max(yes + no, 1e-12)))


def _tiles(camera: Camera, detector: Detector) -> Iterator[Look]:
    side = detector.grid.fovea
    longest, overlap = max(camera.width, camera.height), min(_OVERLAP, side / 2)
    pitch = max(
        min(longest * _SMALLEST_SHARE, _SMALLEST) / detector.models.photo_cells, FINEST_PITCH
    )
    coarsest = max(_WIDEST_TILE * longest / side, FINEST_PITCH)
    while True:
        pitch = min(pitch, coarsest)
        span, stride = side * pitch, (side - overlap) * pitch
        across, down = (
            np.linspace(half, length - half, math.ceil((length - 2 * half) / stride - 1e-6) + 1)
            for length in (camera.width, camera.height)
            for half in [min(span, length) / 2]
        )
        for v in down.tolist():
            yield from (Look(u, v, pitch, search_periphery=False) for u in across.tolist())
        if pitch == coarsest:
            return
        pitch *= _SCALE_STEP
