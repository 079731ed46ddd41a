"""Making the verifier's scores probabilities, on photos that it was not trained on."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.bank import Bank
from lp_attention.detection.learned.verifier import FACE, HEAD, SHAPES, Verifier
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look, Spot, context_patch, spot_patch
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.labels import MATCH_IOU, TOUCH_IOU, overlaps, squares
from lp_attention.training.faces.mining import scan
from lp_attention.training.faces.sources import Role

_PROPOSALS = 40
_ROOM_WEIGHT = 10.0
"""A robot sees far more furniture than faces, so each mistake in a room counts this many times."""


def calibrate(corpus: Corpus, bank: Bank, arrays: dict[str, Floats]) -> dict[str, Floats]:
    """The verifier's last layers, with Platt's scaling of the face's and the head's odds."""
    odds, on_label, role = held_out_verdicts(corpus, bank, Verifier(arrays))
    last = [f"{branch}.{len(SHAPES)}" for branch in ("verifier", "context")]
    names = ["joint", *(f"{layer}.{part}" for layer in last for part in ("kernel", "bias"))]
    scaled = {name: arrays[name].copy() for name in names}
    for column, (output, labelled) in enumerate([(FACE, Role.SCENES), (HEAD, Role.HEADS)]):
        if (role == labelled).any():
            weights = (role == labelled) + _ROOM_WEIGHT * (role == Role.ROOMS)
            gain, offset = _platt(odds[:, column], on_label, weights)
            for array in scaled.values():
                array[..., output] *= gain
            scaled[f"{last[0]}.bias"][output] += offset
    return scaled


def held_out_verdicts(corpus: Corpus, bank: Bank, verifier: Verifier) -> tuple[Floats, ...]:
    """Of the best proposals in the held-out photos: the log-odds of a face and of a head, whether
    they are on a label, and their photo's role."""
    odds, on_label, roles = [], [], []
    for index in np.flatnonzero(corpus.held_out):
        photo = corpus.photos[index]
        camera = Camera.from_hfov(photo.shape[1], photo.shape[0], 70)
        read = SampledCortex(photo, bank.grid, camera, Look(0, 0, 1)).patch
        places = squares(scan(bank, photo, 3.0, _PROPOSALS))
        overlap = overlaps(places, corpus.squares[index]).max(axis=1, initial=0)
        clear = (overlap >= MATCH_IOU) | (overlap < TOUCH_IOU)
        spots = [Spot(*place) for place in places[clear].tolist()]
        patches = [read(*spot_patch(spot)) for spot in spots]
        verdicts = verifier.verify(patches, [read(*context_patch(s, camera)) for s in spots])
        odds += [(verdict.score, verdict.head) for verdict in verdicts]
        on_label += (overlap[clear] >= MATCH_IOU).tolist()
        roles += [corpus.role[index]] * len(spots)
    return logit(np.clip(odds, 1e-9, 1 - 1e-9)), np.array(on_label), np.array(roles)


def _platt(odds: Floats, truth: Floats, weights: Floats) -> Floats:
    """The gain and offset of the odds under which the truth is likeliest."""
    sign = np.where(truth, -1, 1)

    def surprise(line: Floats) -> float:
        return np.average(np.logaddexp(0, sign * (line[0] * odds + line[1])), weights=weights)

    return minimize(surprise, [1, 0], bounds=[(0.2, 5), (-10, 10)]).x
