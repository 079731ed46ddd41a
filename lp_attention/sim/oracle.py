"""A detector that reads the simulator's truth, for testing gaze without drawing any frames."""

from __future__ import annotations

import math
from functools import cache
from random import Random

from lp_attention.detection.candidates import BANDS, Candidate, Findings, Kind
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.retina.look import Look
from lp_attention.sim.simulator import Shot, Sighting, Simulator

_SCORE, _NO_FACE, _PROPOSAL = 0.995, 0.01, 0.24
_BODY, _TO_THE_WAIST = 0.9, 0.5
_CHANGES = 0.7, 2.0
"""Of a picture, and of a living face."""
_SPOT_REACH = 0.5
_FOVEA_REACH, _SMALLEST = 48, 20
_MOST_SMEAR, _STIR = 0.15, 0.1


class Oracle:
    """True boxes with noise: `jitter` face sizes of it, and a share `misses` of failed looks."""

    def __init__(
        self, simulator: Simulator, *, jitter: float = 0.025, misses: float = 0.02
    ) -> None:
        self._simulator, self._jitter, self._misses = simulator, jitter, misses
        self._random = Random(simulator.settings.seed)
        self._last: Shot | None = None

    def everything(self, shot: Shot) -> Findings:
        """What a full-frame detector gives: squares with a place and a score, and no more."""
        found = [self._verdict(face, shot) for face in self._simulator.truth(shot)]
        faces = [each for each in found if each and not each.head]
        return Findings(
            [face._replace(width=face.size, height=face.size, colours=b"") for face in faces]
        )

    def search(self, shot: Shot, look: Look) -> Findings:
        """What our detector gives: verdicts on the spots, and proposals where it looked."""
        faces, candidates = self._simulator.truth(shot), []
        actors = self._simulator.scene.actors
        candidates += self._bodies(shot) if look.find_bodies else []
        aimed = [(spot, Kind.VERIFIED) for spot in look.spots]
        for (u, v, size, tag), kind in aimed + [(spot, Kind.FOLLOWED) for spot in look.followed]:
            near = [f for f in faces if math.hypot(f.u - u, f.v - v) < _SPOT_REACH * size]
            verdict = self._verdict(near[0], shot, sure=not tag) if near else None
            verdict = verdict or Candidate(u, v, size, size, _NO_FACE)
            if near and tag == look.watched > 0:
                verdict = verdict._replace(change=_CHANGES[actors[near[0].actor].alive])
            candidates.append(verdict._replace(kind=kind, tag=tag))
        for face in faces:
            away, size = math.hypot(face.u - look.u, face.v - look.v), face.width
            foveal = look.search_fovea and away < _FOVEA_REACH * look.pitch and size > _SMALLEST
            searched = foveal or (look.search_periphery and size > max(_SMALLEST, away / 7))
            searched |= any(
                math.hypot(face.u - u, face.v - v) < _FOVEA_REACH * pitch / (1 if wide else 2)
                for u, v, pitch, wide in look.windows
                if size > _SMALLEST
            )
            if searched and (found := self._verdict(face, shot)):
                unverified = found._replace(kind=Kind.PROPOSED, score=_PROPOSAL)
                candidates.append(found if look.verify_proposals else unverified)
        if not look.sense_motion:
            return Findings(candidates, compared=False)
        last, self._last = self._last, shot
        if last is None:
            return Findings(candidates)
        before = self._simulator.truth(last._replace(pose=shot.pose))
        for face in faces:
            if all(math.dist(face[1:3], old[1:3]) > _STIR * face.width for old in before):
                change = Candidate(face.u, face.v, 3 * face.width, 3 * face.height, 0, Kind.MOTION)
                candidates.append(change)
        x, y = self._simulator.shift(last.pose, shot.pose)
        wobble = self._random.gauss(1, 0.1)
        return Findings(candidates, (x * wobble, y * wobble))

    def _bodies(self, shot: Shot) -> list[Candidate]:
        """The heads, roughly, of those whose chest is in the frame and whose face is above it."""
        camera, found = self._simulator.camera, []
        for actor in self._simulator.scene.actors:
            x, y, z = actor.place(shot.taken)
            u, v, scale = camera.project(*shot.pose.see((x, y, z)))
            across, down, _ = camera.project(*shot.pose.see((x, y, z - _TO_THE_WAIST)))
            if (
                actor.present(shot.taken)
                and 0 < across < camera.width
                and v < 0 < down < camera.height
            ):
                size = FACE_SIZE * scale
                u, v = (self._random.gauss(each, size / 2) for each in (u, v))
                found.append(Candidate(u, v, size, size, _BODY, Kind.BODY))
        return found

    def _verdict(self, face: Sighting, shot: Shot, *, sure: bool = False) -> Candidate | None:
        random, size = self._random, math.sqrt(face.width * face.height)
        missed = random.random() < self._misses and not sure
        if missed or math.hypot(*shot.smear) > _MOST_SMEAR * size:
            return None
        du, dv = (random.gauss(0, self._jitter) * size for _ in range(2))
        grown = math.exp(random.gauss(0, 2 * self._jitter))
        u, v, camera = face.u + du, face.v + dv, self._simulator.camera
        x, y, z = (camera.rays([u, v])[0] * math.hypot(*face[5:]) / grown).tolist()  # type: ignore[arg-type]
        found = Candidate(u, v, face.width * grown, face.height * grown, _SCORE, x=x, y=y, z=z)
        found = found._replace(colours=_colours(face.actor))
        away = self._simulator.scene.actors[face.actor].turned_away(shot.taken)
        return found._replace(score=_NO_FACE, head=_SCORE) if away else found


@cache
def _colours(actor: int) -> bytes:
    """Each actor has clothes of their own."""
    return bytes(Random(actor).choices(range(30, 230), k=3 * BANDS))
