"""The multiple-model search of one cortical image."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.detection.boxes import Scored, distinct, lies_in, strongest
from lp_attention.detection.candidates import (
    MAX_PROPOSAL_SCORE,
    SEEN,
    STRONG_PROPOSAL,
    Candidate,
    Findings,
    Kind,
)
from lp_attention.detection.colours import read_colours
from lp_attention.detection.eigen import EigenModels
from lp_attention.detection.eyes import EyeFinder
from lp_attention.detection.following import Follower
from lp_attention.detection.learned import LearnedModels
from lp_attention.detection.model_file import SHIPPED, ModelFile, read_model
from lp_attention.detection.models import Models
from lp_attention.detection.motion import Motion, MotionSensor
from lp_attention.detection.yunet import YuNetModels
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import SPOT_OBJECT, SURROUND_SHAPE, Grid
from lp_attention.retina.look import Spot, Window, context_patch, spot_patch
from lp_attention.retina.sampling import as_grey
from lp_attention.retina.unwarp import read_patch, read_window, retinal_image

SHIPPED_FACES = ("faces", "faces_eigen")
SMALLEST_FACE_WITH_EYES = 60.0
"""Pixels."""
EYES_FACE_CELLS = 64
"""Foveal cells across a face whose eyes are to be found."""
_KINDS: dict[str, Callable[[ModelFile, Grid], Models]] = {
    "learned": LearnedModels,
    "eigen": EigenModels,
}
_MOST_VERIFIED = 32
_SHARP = 8
"""Cells across a proposal from which it can be verified in the picture that was searched."""
_PLAUSIBLE = 0.05
"""Below this score the verifier's correction of a box means nothing."""
_SHARES = 0.25, 0.45, 0.3
"""Of three verdicts in their mean log-odds. The first is aimed roughly; the second is mirrored."""
_SAME_BOX = 0.8
"""The share of a box within another from which a second verdict on it would tell nothing new."""

Reader = Callable[[float, float, float, int], Pixels]
"""Gives the pixels of a `Patch`."""


@dataclass(frozen=True)
class DetectorSettings(Group):
    """Which models search, and for what."""

    prefix: ClassVar[str] = "detector."

    model: str = setting(
        "faces", doc="A model file, a YuNet `.onnx` file, or a shipped one: faces or faces_eigen."
    )
    eyes: bool = setting(True, doc="Find the eyes of a fixated face, with a shipped face model.")


class Detector:
    """Finds candidates in the cortical images of one grid."""

    def __init__(self, settings: DetectorSettings, grid: Grid) -> None:
        shipped = settings.model in SHIPPED_FACES
        path = SHIPPED / f"{settings.model}.npz" if shipped else Path(settings.model).expanduser()
        self.models = YuNetModels(path) if path.suffix.lower() == ".onnx" else _read(path, grid)
        self.grid = grid
        self._eyes = EyeFinder() if settings.eyes and shipped else None
        self.reset()

    def reset(self) -> None:
        """Forget the last frame, so that the next is not compared with it."""
        self._motion, self._follower, self._frames = MotionSensor(), Follower(), 0
        self._may_skip = False

    def search(self, cortex: Cortex) -> Findings:
        """Do what the cortex's look asks for."""
        look, camera = cortex.look, cortex.camera
        self._frames += 1
        found = self._follower.follow(cortex) if look.followed else []
        if look.spots:
            # Plain alternation would never mirror a face that is checked at every other frame.
            mirror = self._frames.bit_count() % 2 == 1
            contexts = cortex.contexts or [
                read_patch(cortex, *context_patch(spot, camera)) for spot in look.spots
            ]
            verified = self._judge(camera, look.spots, cortex.spots, contexts, mirror=mirror)
            self._follower.remember(look.spots, cortex.spots, verified)
            found += verified
        if look.search_fovea or look.search_periphery:
            proposals = self.propose(cortex)
            if look.verify_proposals:
                read = partial(read_patch, cortex)
                proposals = self.verify_closely(proposals, camera, read)
            elif look.verify_best and look.search_fovea and self.grid.fovea:
                fovea = Window(look.u, look.v, look.pitch)
                self._verify_best(proposals, found, camera, fovea, cortex.fovea)
            found += _new(proposals, found)
        for window, picture in zip(look.windows, cortex.windows) if look.windows else ():
            if window.wide:
                proposals = self.propose(cortex.as_fovea(window, picture))
            else:
                proposals = self._placed(self.models.propose_in(picture), camera, window)
                self._verify_best(proposals, found, camera, window, picture)
            found += _new(proposals, found)
        shift, regions = self._sense_motion(cortex)
        width, height = camera.width, camera.height
        found += [
            Candidate(x * width, y * height, across * width, down * height, 0.0, Kind.MOTION)
            for x, y, across, down in regions
        ]
        if look.find_eyes:
            found = [self.with_eyes(cortex, each) for each in found]
        shift = shift and (shift[0] * width, shift[1] * height)
        return Findings(self._located(camera, found), shift)

    def resting(self, cortex: Cortex) -> list[Candidate]:
        """Candidates for those whom the look left alone, for a reader who wants everyone."""
        return self._located(cortex.camera, self._follower.recall(cortex.look.resting))

    def propose(self, cortex: Cortex) -> list[Candidate]:
        """The bank's best proposals in the fovea and the rings, where the look searches them."""
        look = cortex.look
        centre = Window(look.u, look.v, look.pitch)
        most = _MOST_VERIFIED * look.verify_proposals
        return self._placed(self.models.propose(cortex), cortex.camera, centre, most)

    def verify_closely(
        self, proposals: Sequence[Candidate], camera: Camera, read: Reader
    ) -> list[Candidate]:
        """Verify each proposal, and each plausible one twice more where the verifier has put it."""
        first = self._verify(proposals, camera, read, mirror=False)
        found = [each for each in first if each.score < _PLAUSIBLE]
        first = distinct([each for each in first if each.score >= _PLAUSIBLE], _SAME_BOX)
        second = self._verify(first, camera, read, mirror=True)
        for verdicts in zip(first, second, self._verify(second, camera, read, mirror=False)):
            yes = math.prod(each.score**share for each, share in zip(verdicts, _SHARES))
            no = math.prod((1 - each.score) ** share for each, share in zip(verdicts, _SHARES))
            found.append(verdicts[-1]._replace(score=yes / max(yes + no, 1e-12)))
        return distinct(found)

    def with_eyes(self, cortex: Cortex, face: Candidate) -> Candidate:
        """A face with its eyes, if it is sure, large, and near the fovea."""
        off_centre = math.hypot(face.u - cortex.look.u, face.v - cortex.look.v)
        large = face.size >= max(SMALLEST_FACE_WITH_EYES, 2 * off_centre)
        if self._eyes and face.score > 0.5 and large:
            return face._replace(eyes=self._eyes.find(cortex, face))
        return face

    def _sense_motion(self, cortex: Cortex) -> Motion:
        """What a frame that is skipped has changed comes with the next."""
        if self._may_skip and cortex.look.motion_may_wait:
            self._may_skip = False
            return (0.0, 0.0), []
        shift, regions = self._motion.compare(_surround(cortex))
        self._may_skip = shift is not None
        return shift, regions

    def _placed(
        self, boxes: list[Scored], camera: Camera, window: Window, most: int = 0
    ) -> list[Candidate]:
        """The best of a search's boxes, in the frame's pixels."""
        proposals, pitch = [], window.pitch
        a, b, c, d = camera.upright(window.u, window.v)
        best = strongest(boxes, most or self.models.most_proposed, self.models.proposal_overlap)
        for x, y, width, height, score in best:
            u, v = window.u + (a * x + b * y) * pitch, window.v + (c * x + d * y) * pitch
            if 0 < u < camera.width and 0 < v < camera.height:
                box = u, v, width * pitch, height * pitch
                proposals.append(Candidate(*box, score * MAX_PROPOSAL_SCORE, Kind.PROPOSED))
        return proposals

    def _verify_best(
        self,
        proposals: list[Candidate],
        found: list[Candidate],
        camera: Camera,
        window: Window,
        picture: Pixels,
    ) -> None:
        """Add the verdict on the best new proposal of a picture, if that is strong and clear.

        Otherwise a spot will see it better.
        """
        best = [
            proposal
            for proposal in _new(proposals, found)[:1]
            if proposal.score > STRONG_PROPOSAL and proposal.size > _SHARP * window.pitch
        ]
        if not best:
            return
        read = partial(read_window, picture, window, camera)
        verdicts = self._verify(best, camera, read, mirror=False)
        found += [verdict for verdict in verdicts if verdict.presence > SEEN]

    def _verify(
        self, boxes: Sequence[Candidate], camera: Camera, read: Reader, *, mirror: bool
    ) -> list[Candidate]:
        spots = [Spot(box.u, box.v, box.size) for box in boxes]
        patches = [read(*spot_patch(spot)) for spot in spots]
        contexts = [read(*context_patch(spot, camera)) for spot in spots]
        return self._judge(camera, spots, patches, contexts, mirror=mirror)

    def _judge(
        self,
        camera: Camera,
        spots: Sequence[Spot],
        patches: list[Pixels],
        contexts: list[Pixels],
        *,
        mirror: bool,
    ) -> list[Candidate]:
        """Half of all verdicts are on mirrored patches, which makes their errors less alike."""
        sign, shown = 1, (patches, contexts)
        if mirror and self.models.symmetric:
            sign, shown = (
                -1,
                ([cv2.flip(p, 1) for p in patches], [cv2.flip(c, 1) for c in contexts]),
            )
        found = []
        for spot, context, verdict in zip(spots, contexts, self.models.verify(*shown)):
            (u, v, size, tag), (x, y, width, height, score, head, yaw, tilt) = spot, verdict
            if max(score, head) < _PLAUSIBLE:
                found.append(Candidate(u, v, size, size, score, tag=tag, head=head))
                continue
            a, b, c, d = camera.upright(u, v)
            x, pitch = sign * x, size / SPOT_OBJECT
            if abs(b) > abs(a):
                width, height = height, width
            u, v = u + (a * x + b * y) * pitch, v + (c * x + d * y) * pitch
            colours = read_colours(context, x / SPOT_OBJECT, y / SPOT_OBJECT)
            box = u, v, width * pitch, height * pitch
            found.append(
                Candidate(
                    *box, score, tag=tag, head=head, yaw=sign * yaw, pitch=tilt, colours=colours
                )
            )
        return found

    def _located(self, camera: Camera, found: list[Candidate]) -> list[Candidate]:
        """The candidates with their positions in space."""
        if not found:
            return found
        squares = [(each.u, each.v, each.size) for each in found]
        positions = camera.locate(squares, self.models.object_size)
        return [Candidate._make(c[:7] + xyz + c[10:]) for c, xyz in zip(found, positions)]


def _read(path: Path, grid: Grid) -> Models:
    model = read_model(path)
    if model.kind not in _KINDS:
        raise InputError(f"{path}: its kind is {model.kind!r}, not {' or '.join(_KINDS)}.")
    try:
        return _KINDS[model.kind](model, grid)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _new(proposals: list[Candidate], found: list[Candidate]) -> list[Candidate]:
    """The proposals that are no part of someone who was found already."""
    if not proposals:
        return proposals
    known = [each for each in found if each.presence > SEEN]
    return [each for each in proposals if not any(lies_in(each, other) for other in known)]


def _surround(cortex: Cortex) -> Pixels:
    if cortex.grid.fovea:
        return cortex.surround
    return as_grey(retinal_image(cortex, *SURROUND_SHAPE[::-1]))
