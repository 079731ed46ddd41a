"""Asking the verifier about places in a frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import distinct, lies_in
from lp_attention.detection.candidates import CLEAR, SEEN, Candidate
from lp_attention.detection.colours import read_colours
from lp_attention.detection.models import Models
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import SPOT_OBJECT
from lp_attention.retina.look import Spot, context_patch, spot_patch

PLAUSIBLE = 0.05
"""Below this score the verifier's correction of a box means nothing."""
SAME_BOX = 0.8
"""The share of a box within another from which a second verdict on it would tell nothing new."""
_WELL_AIMED = 0.2
"""Object sizes by which a spot may be off before the verifier's score suffers."""
_PROFILE_AHEAD, _PROFILE_SIZE = 0.35, 0.8
"""In sizes of a head's box: how far from its middle a face in profile is, and how large."""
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


def judge_again(
    models: Models,
    camera: Camera,
    aims: list[Aim],
    verdicts: list[Candidate],
    read: Reader,
    *,
    mirror: bool,
) -> None:
    """Improve the unclear verdicts and their aims, in place.

    A spot that was well off is moved to its verdict. On a track's head, the verifier may have
    settled on the ear and hair of a profile, so a spot goes to where that face would be.
    """
    again: dict[int, tuple[Aim, bool]] = {}
    for index, (aim, each) in enumerate(zip(aims, verdicts)):
        if each.score < CLEAR and each.is_worth_tracking:
            off = math.dist(aim.spot[:3], (each.u, each.v, each.size)) > _WELL_AIMED * each.size
            if off or (each.tag and each.head > 2 * SEEN):
                box = each if off else _profile_of(each, camera, left=mirror)
                again[index] = Aim.at(box, camera, read), off
    seconds = judge(models, camera, [aim for aim, _ in again.values()], mirror=mirror)
    for (index, (aim, off)), second in zip(again.items(), seconds):
        first = verdicts[index]
        if off or (second.score > CLEAR and lies_in(second, first, SEEN)):
            aims[index], verdicts[index] = aim, second


def _profile_of(head: Candidate, camera: Camera, *, left: bool) -> Candidate:
    """The box of a head's face in profile: on the `left` or right, unless the verdict tells."""
    if head.score > PLAUSIBLE and abs(head.yaw) > math.pi / 8:
        left = head.yaw < 0
    a, _, c, _ = camera.upright(head.u, head.v)
    step, side = _PROFILE_AHEAD * head.size * (-1 if left else 1), _PROFILE_SIZE * head.size
    return head._replace(u=head.u + a * step, v=head.v + c * step, width=side, height=side)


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
