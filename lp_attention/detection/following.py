"""Finding a track between its verdicts, by matching how it appeared at the last one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.candidates import Candidate, Kind
from lp_attention.detection.verdicts import Aim
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE, TEMPLATE_OBJECT, TEMPLATE_SIDE
from lp_attention.retina.look import Spot
from lp_attention.retina.sampling import as_grey, sample_patch
from lp_attention.retina.unwarp import upright_offset

_SIDE = 12
"""Cells along the side of a template."""
_REACH = (TEMPLATE_SIDE - _SIDE) // 2
_LEAST_CORRELATION = 0.8
_MOST_TEMPLATES = 512


@dataclass
class Template:
    """A verdict with its spot. Most are replaced unused, so the pixels are cut when needed."""

    verdict: Candidate
    spot: Spot
    patch: Pixels
    pixels: Pixels | None = None

    def cut(self, size: float, camera: Camera) -> Pixels:
        """The object at the scale of a followed patch that is aimed at an object of `size`."""
        if self.pixels is None:
            spot, pitch = self.spot, self.spot.size / SPOT_OBJECT
            x, y = upright_offset(camera, spot.u, spot.v, self.verdict.u, self.verdict.v)
            x, y = SPOT_SIDE / 2 + x / pitch, SPOT_SIDE / 2 + y / pitch
            scale = size / TEMPLATE_OBJECT / pitch
            whole = sample_patch(as_grey(self.patch), x, y, (scale, 0, 0, scale), _SIDE + 2)
            self.pixels = _smooth(whole)[1:-1, 1:-1]
        return self.pixels

    def at(self, spot: Spot, kind: Kind) -> Candidate:
        """The verdict's scores and shape at another place and size."""
        last, gain = self.verdict, spot.size / self.verdict.size
        box = spot.u, spot.v, last.width * gain, last.height * gain
        return Candidate(*box, last.score, kind, spot.tag, head=last.head)


class Follower:
    """Keeps a template for each tag, from the last verdict that found someone."""

    def __init__(self) -> None:
        self._templates: dict[int, Template] = {}

    def remember(self, aims: Sequence[Aim], verdicts: Sequence[Candidate]) -> list[Spot]:
        """Take in a frame's verdicts. Gives the spots that are much less clear than last time."""
        missed = []
        for (spot, patch, _), verdict in zip(aims, verdicts):
            had = self._templates.pop(spot.tag, None)
            if spot.tag and verdict.presence > 0.5:
                self._templates[spot.tag] = Template(verdict, spot, patch.copy())
            if had and (verdict.presence < 0.5 or verdict.score < had.verdict.score - 0.3):
                missed.append(spot)
        while len(self._templates) > _MOST_TEMPLATES:
            del self._templates[next(iter(self._templates))]
        return missed

    def follow(self, cortex: Cortex) -> list[Candidate]:
        """A candidate for each track that the look follows."""
        followed = zip(cortex.look.followed, cortex.followed)
        return [self._find(spot, patch, cortex.camera) for spot, patch in followed]

    def recall(self, resting: Sequence[Spot]) -> list[Candidate]:
        """The last verdict on each of these tracks, moved to its place."""
        known = [(spot, self._templates.get(spot.tag)) for spot in resting]
        return [each.at(spot, Kind.RESTING) for spot, each in known if each and spot.size >= 1]

    def _find(self, spot: Spot, patch: Pixels, camera: Camera) -> Candidate:
        u, v, size, tag = spot
        if template := self._templates.get(tag):
            fits = cv2.matchTemplate(
                _smooth(patch), template.cut(size, camera), cv2.TM_CCOEFF_NORMED
            )
            _, best, _, (x, y) = cv2.minMaxLoc(fits)
            # A best fit at the border may be the foot of a peak beyond it.
            if best >= _LEAST_CORRELATION and 0 < x < 2 * _REACH and 0 < y < 2 * _REACH:
                across = x - _REACH + _peak(fits[y, x - 1 : x + 2])
                down = y - _REACH + _peak(fits[y - 1 : y + 2, x])
                (a, b, c, d), pitch = camera.upright(u, v), size / TEMPLATE_OBJECT
                u, v = u + (a * across + b * down) * pitch, v + (c * across + d * down) * pitch
                return template.at(Spot(u, v, size, tag), Kind.FOLLOWED)
        return Candidate(u, v, size, size, 0.0, Kind.FOLLOWED, tag)


def _smooth(patch: Pixels) -> Pixels:
    """Without this, half a cell of misalignment costs as much correlation as a turn of the head."""
    return cv2.GaussianBlur(patch, (3, 3), 0)


def _peak(fits: Floats) -> float:
    """Where the parabola through three values has its top, from the middle one."""
    before, middle, after = fits.tolist()
    return 0.5 * (before - after) / min(before - 2 * middle + after, -1e-6)
