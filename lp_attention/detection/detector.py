"""The multiple-model search of one cortical image."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.detection.boxes import Scored, is_part_or_surround, lies_in, strongest
from lp_attention.detection.candidates import (
    CLEAR,
    FAIR_PROPOSAL,
    MAX_PROPOSAL_SCORE,
    SEEN,
    STRONG_PROPOSAL,
    Candidate,
    Findings,
    Kind,
)
from lp_attention.detection.eigen import EigenModels
from lp_attention.detection.eyes import EyeFinder
from lp_attention.detection.following import Follower
from lp_attention.detection.leaning import Leaning
from lp_attention.detection.learned import LearnedModels
from lp_attention.detection.liveliness import Liveliness
from lp_attention.detection.model_file import SHIPPED, ModelFile, read_model
from lp_attention.detection.models import Models
from lp_attention.detection.motion import MotionSensor
from lp_attention.detection.rejections import Rejections
from lp_attention.detection.verdicts import SAME_BOX, Aim, Reader, judge, judge_again, judge_closely
from lp_attention.detection.yunet import YuNetModels
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import SURROUND_SHAPE, WINDOW_SIDE, Grid
from lp_attention.retina.look import Spot, Window, context_patch, window_around
from lp_attention.retina.sampling import SampledCortex, as_grey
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


class _Search(NamedTuple):
    """The proposals of one picture, the best first, and how many are verified at once."""

    proposals: list[Candidate]
    most: int
    window: Window
    picture: Pixels | None


@dataclass(frozen=True)
class DetectorSettings(Group):
    """Which models search, and for what."""

    prefix: ClassVar[str] = "detector."

    model: str = setting(
        "faces", doc="A model file, a YuNet `.onnx` file, or a shipped one: faces or faces_eigen."
    )
    eyes: bool = setting(True, doc="Find the eyes of a fixated face, with a shipped face model.")


class Detector:
    """Finds candidates in the cortical images of one grid.

    In the retina's own process it has the frame at hand, and follows up a finding at once: a failed
    template with a verdict, a badly aimed verdict with another, and a miss with a window. From a
    packed image it reports what it has, and the next look follows up.
    """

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
        self._rejections, self._liveliness, self._leaning = Rejections(), Liveliness(), Leaning()

    def search(self, cortex: Cortex) -> Findings:
        """Do what the cortex's look asks for."""
        look, camera = cortex.look, cortex.camera
        self._frames += 1
        frame = cortex.patch if isinstance(cortex, SampledCortex) else None
        found, missed = self._measure(cortex, frame) if look.spots or look.followed else ([], [])
        if look.verify_proposals and (look.search_fovea or look.search_periphery):
            verified = self.verify_closely(
                self.propose(cortex), camera, partial(read_patch, cortex)
            )
            known = [each for each in found if each.presence > SEEN]
            found += [each for each in verified if not any(lies_in(each, k) for k in known)]
        if searches := self._search_pictures(cortex, found, missed):
            found += self._verify_best(cortex, frame, searches, found)
        if look.find_eyes:
            found = [self.with_eyes(cortex, each) for each in found]
        shift, width, height = None, camera.width, camera.height
        if look.sense_motion:
            shift, regions = self._motion.compare(_surround(cortex))
            shift = shift and (shift[0] * width, shift[1] * height)
            self._rejections.slide(shift)
            found += [
                Candidate(x * width, y * height, across * width, down * height, 0.0, Kind.MOTION)
                for x, y, across, down in regions
            ]
        if look.find_bodies:
            found += self._find_bodies(cortex)
        return Findings(self._located(camera, found), shift, look.sense_motion)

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
        """The best verdicts that can be had on some proposals, less those on one object."""
        return judge_closely(self.models, camera, proposals, read)

    def with_eyes(self, cortex: Cortex, face: Candidate) -> Candidate:
        """A face with its eyes, if it is sure, large, and near the fovea."""
        off_centre = math.hypot(face.u - cortex.look.u, face.v - cortex.look.v)
        large = face.size >= max(SMALLEST_FACE_WITH_EYES, 2 * off_centre)
        if self._eyes and face.score > 0.5 and large:
            return face._replace(eyes=self._eyes.find(cortex, face))
        return face

    def _measure(self, cortex: Cortex, frame: Reader | None) -> tuple[list[Candidate], list[Spot]]:
        """Match and verify the look's tracks. Also gives those that have become much less clear."""
        look, camera = cortex.look, cortex.camera
        matches = self._follower.follow(cortex) if look.followed else []
        contexts = cortex.contexts or [
            read_patch(cortex, *context_patch(spot, camera)) for spot in look.spots
        ]
        aims = list(map(Aim, look.spots, cortex.spots, contexts))
        if frame:
            aims += [Aim.at(match, camera, frame) for match in matches if not match.presence]
            matches = [match for match in matches if match.presence]
        verdicts = self._judge(camera, aims, frame)
        if isinstance(cortex, SampledCortex):
            verdicts = [
                self._leaning.improve(self.models, cortex, v) if v.tag else v for v in verdicts
            ]
        for index, aim in enumerate(aims) if look.watched else ():
            if aim.spot.tag == look.watched and verdicts[index].presence > SEEN:
                change = self._liveliness.change(cortex, aim.spot, aim.patch)
                verdicts[index] = verdicts[index]._replace(change=change)
        return matches + verdicts, self._follower.remember(aims, verdicts)

    def _search_pictures(
        self, cortex: Cortex, found: list[Candidate], missed: list[Spot]
    ) -> list[_Search]:
        """Run the bank on the fovea, the rings and the windows."""
        look, camera, searches = cortex.look, cortex.camera, []

        def search_small(window: Window, picture: Pixels) -> _Search:
            proposals = self._placed(self.models.propose_in(picture), camera, window)
            return _Search(proposals, 1, window, picture)

        if (look.search_fovea or look.search_periphery) and not look.verify_proposals:
            fovea = cortex.fovea if look.search_fovea and self.grid.fovea else None
            centre = Window(look.u, look.v, look.pitch)
            searches.append(_Search(self.propose(cortex), 2 * look.verify_best, centre, fovea))
        clear = [each for each in found if each.score > CLEAR]
        for index, window in enumerate(look.windows):
            if window.wide:
                picture = cortex.window(index)
                proposals = self.propose(cortex.as_fovea(window, picture))
                searches.append(_Search(proposals, 2 * look.verify_best, window, picture))
            elif not any(math.dist(each[:2], window[:2]) < each.size / 2 for each in clear):
                # A small window is for one person, whom a spot may have found already.
                searches.append(search_small(window, cortex.window(index)))
        if isinstance(cortex, SampledCortex):
            searches += [
                search_small(window, cortex.patch(*window[:3], WINDOW_SIDE, sparse=True))
                for window in map(window_around, missed)
                if window not in look.windows
            ]
        return searches

    def _verify_best(
        self, cortex: Cortex, frame: Reader | None, searches: list[_Search], found: list[Candidate]
    ) -> list[Candidate]:
        """Verdicts on each search's best new proposals, and the other proposals as they are."""
        camera, waiting = cortex.camera, []
        aims: list[Aim] = []
        known = [each for each in found if each.presence > SEEN]
        known += self._follower.recall(cortex.look.resting)
        for proposals, most, window, picture in searches:
            room = len(aims) + most
            for proposal in proposals:
                if proposal.score > (STRONG_PROPOSAL if len(aims) > room - most else FAIR_PROPOSAL):
                    explained = any(_explains(each, proposal) for each in known)
                    if explained or self._rejections.skips(proposal):
                        continue
                    known.append(proposal)
                    read = frame
                    if not read and picture is not None and proposal.size > _SHARP * window.pitch:
                        read = partial(read_window, picture, window, camera)
                    if read and len(aims) < room:
                        aims.append(Aim.at(proposal, camera, read))
                        continue
                waiting.append(proposal)
        return self._judge(camera, aims, frame) + waiting

    def _judge(self, camera: Camera, aims: list[Aim], frame: Reader | None) -> list[Candidate]:
        """The verdicts. An aim is replaced in `aims` if a second one did better."""
        # Plain alternation would never mirror a face that is checked at every other frame.
        mirror = self._frames.bit_count() % 2 == 1
        verdicts = judge(self.models, camera, aims, mirror=mirror)
        if frame:
            judge_again(self.models, camera, aims, verdicts, frame, mirror=not mirror)
        for verdict in verdicts:
            if not (verdict.tag or verdict.is_worth_tracking):
                self._rejections.add(verdict)
        return verdicts

    def _find_bodies(self, cortex: Cortex) -> list[Candidate]:
        """The bodies in the surround, which is first turned upright by quarter turns."""
        camera, picture, found = cortex.camera, _surround(cortex), []
        if turns := round(camera.roll / (math.pi / 2)) % 4:
            picture = cv2.resize(
                np.ascontiguousarray(np.rot90(picture, turns)), picture.shape[::-1]
            )
        for x, y, across, down, score in self.models.find_bodies(picture):
            for _ in range(turns):
                x, y, across, down = 1 - y, x, down, across
            box = x * camera.width, y * camera.height, across * camera.width, down * camera.height
            found.append(Candidate(*box, score, Kind.BODY))
        return found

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


def _explains(known: Candidate, proposal: Candidate) -> bool:
    """A doubtful box may be badly placed, so it explains only a proposal much like it."""
    if known.score > CLEAR:
        return is_part_or_surround(proposal, known)
    if known.kind is Kind.PROPOSED:
        return lies_in(proposal, known)
    return lies_in(proposal, known, SAME_BOX) and lies_in(known, proposal, SAME_BOX**2)


def _surround(cortex: Cortex) -> Pixels:
    if cortex.grid.fovea:
        return cortex.surround
    return as_grey(retinal_image(cortex, *SURROUND_SHAPE[::-1]))
