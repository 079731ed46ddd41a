"""What the people nearby say about a sighting. Their bodies are below their faces."""

from __future__ import annotations

from lp_attention.core.odds import log_odds
from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.colours import without_clothes
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View
from lp_attention.retina.unwarp import upright_offset


def own_colours(sighting: Candidate, people: list[PredictedTrack], view: View) -> Candidate:
    """A sighting less the colours of its clothes, if someone else may be in front of those."""
    for each in people:
        if each.id and each.size > sighting.size and not lies_in(each, sighting):
            aside, below = upright_offset(view.camera, each.u, each.v, sighting.u, sighting.v)
            if (
                abs(aside) < each.size + sighting.size
                and below > -TUNING.body[1] / 2 * sighting.size
            ):
                return sighting._replace(colours=without_clothes(sighting.colours))
    return sighting


def is_on_body(verdict: Candidate, person: PredictedTrack, view: View) -> bool:
    """Whether a verdict is where someone's collar, hand, knee or printed shirt would be.

    A real face before a body is nearer, and so it is seldom the smaller.
    """
    if person.track.evidence.face < log_odds(verdict.score) + TUNING.on_body * (
        verdict.size < person.size
    ):
        return False
    aside, below = upright_offset(view.camera, person.u, person.v, verdict.u, verdict.v)
    width, height = TUNING.body
    return abs(aside) < width * person.size and 1 / 2 < below / person.size < height
