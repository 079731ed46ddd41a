"""Asking the verifier about places in a frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import distinct
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.colours import read_colours
from lp_attention.detection.models import Models
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import SPOT_OBJECT
from lp_attention.retina.look import Spot, context_patch, spot_patch

PLAUSIBLE = 0.05
"""Below this score the verifier's correction of a box means nothing."""
SAME_BOX = 0.8
"""The share of a box within another from which a second verdict on it would tell nothing new."""
_SHARES = 0.25, 0.45, 0.3
"""Of three verdicts in their mean log-odds. The first is aimed roughly; the second is mirrored."""

Reader = Callable[[float, float, float, int], Pixels]
"""Gives the pixels of a `Patch`."""


class Aim(NamedTuple):
    """A spot with its pixels."""

    spot: Spot
    patch: Pixels
    context: Pixels

    @classmethod
    def read(cls, spot: Spot, camera: Camera, read: Reader) -> Aim:
        """Cut the pixels of a spot."""
        return cls(spot, read(*spot_patch(spot)), read(*context_patch(spot, camera)))

    @classmethod
    def at(cls, box: Candidate, camera: Camera, read: Reader) -> Aim:
        """The same for a spot on a candidate."""
        return cls.read(Spot(box.u, box.v, box.size, box.tag), camera, read)


def judge(models: Models, camera: Camera, aims: Sequence[Aim], *, mirror: bool) -> list[Candidate]:
    """The verdict on each. Callers `mirror` half of them, which makes their errors less alike."""
    if not aims:
        return []
    sign, patches, contexts = 1, [aim.patch for aim in aims], [aim.context for aim in aims]
    if mirror and models.symmetric:
        sign = -1
        patches, contexts = ([cv2.flip(each, 1) for each in part] for part in (patches, contexts))
    found = []
    for (spot, _, context), verdict in zip(aims, models.verify(patches, contexts)):
        (u, v, size, tag), (x, y, width, height, score, head, yaw, tilt) = spot, verdict
        if max(score, head) < PLAUSIBLE:
            found.append(Candidate(u, v, size, size, score, tag=tag, head=head))
            continue
        a, b, c, d = camera.upright(u, v)
        x, pitch = sign * x, size / SPOT_OBJECT
        if abs(b) > abs(a):
            width, height = height, width
        u, v = u + (a * x + b * y) * pitch, v + (c * x + d * y) * pitch
        scale = math.sqrt(width * height) / SPOT_OBJECT
        colours = read_colours(context, x / SPOT_OBJECT, y / SPOT_OBJECT, scale)
        box = u, v, width * pitch, height * pitch
        found.append(
            Candidate(*box, score, tag=tag, head=head, yaw=sign * yaw, pitch=tilt, colours=colours)
        )
    return found


def judge_closely(
    models: Models, camera: Camera, proposals: Sequence[Candidate], read: Reader
) -> list[Candidate]:
    """Verify each proposal, and each plausible one twice more where the verifier has put it."""

    def verify(boxes: Sequence[Candidate], *, mirror: bool) -> list[Candidate]:
        return judge(models, camera, [Aim.at(box, camera, read) for box in boxes], mirror=mirror)

    first = verify(proposals, mirror=False)
    found = [each for each in first if each.score < PLAUSIBLE]
    first = distinct([each for each in first if each.score >= PLAUSIBLE], SAME_BOX)
    second = verify(first, mirror=True)
    for verdicts in zip(first, second, verify(second, mirror=False)):
        yes = math.prod(each.score**share for each, share in zip(verdicts, _SHARES))
        no = math.prod((1 - each.score) ** share for each, share in zip(verdicts, _SHARES))
        found.append(verdicts[-1]._replace(score=yes / max(yes + no, 1e-12)))
    return distinct(found)
