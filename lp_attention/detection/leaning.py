"""Holding on to someone who leans far over or lies down. The verifier knows upright heads."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

from lp_attention.detection.candidates import CLEAR, Candidate
from lp_attention.detection.models import Models
from lp_attention.detection.verdicts import Aim, judge
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import MOST_FOLLOWED, Spot
from lp_attention.retina.sampling import SampledCortex

_ROLL = math.radians(70)
"""The verifier allows 35° each way, so this reaches from where it fails to beyond level."""
_TRIES = 3
"""How often a face that has gone is sought leaning."""


class Leaning:
    """Asks again with a turned spot about a track that was a clear face, and is not found now."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[float, int]] = {}
        """By tag: the roll at which it was last found, and the tries that are left."""

    def improve(self, models: Models, cortex: SampledCortex, verdict: Candidate) -> Candidate:
        """The verdict on a track, or a better one from a turned spot."""
        roll, tries = self._known.pop(verdict.tag, (0.0, 0))
        if verdict.score > CLEAR:
            roll, tries = 0.0, _TRIES
        elif tries and verdict.presence < CLEAR:
            tries -= not roll
            spot = Spot(verdict.u, verdict.v, verdict.size, verdict.tag)
            for each in (roll,) if roll else (_ROLL, -_ROLL):
                camera = _rolled(cortex.camera, each)
                aim = Aim.read(spot, camera, cortex.through(camera).patch)
                (turned,) = judge(models, camera, [aim], mirror=False)
                if turned.presence > verdict.presence and (roll or turned.score > CLEAR):
                    verdict, roll, tries = turned, each, _TRIES
                    break
        if tries:
            self._known[verdict.tag] = roll, tries
        if len(self._known) > MOST_FOLLOWED:
            del self._known[next(iter(self._known))]
        return verdict


@lru_cache(maxsize=4)
def _rolled(camera: Camera, roll: float) -> Camera:
    return replace(camera, roll=camera.roll + roll)
