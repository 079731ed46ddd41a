"""Making the verifier's scores probabilities, on photos that it was not trained on."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.learned.bank import Bank
from lp_attention.detection.learned.verifier import SHAPES, Verifier
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE
from lp_attention.retina.sampling import sample_patch
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.labels import MATCH_IOU, TOUCH_IOU, overlaps, squares
from lp_attention.training.faces.mining import scan

_PROPOSALS = 40


def calibrate(corpus: Corpus, bank: Bank, arrays: dict[str, Floats]) -> dict[str, Floats]:
    """The verifier's last layer, with Platt's scaling folded in."""
    odds, is_face = held_out_verdicts(corpus, bank, Verifier(arrays))
    sign = np.where(is_face, -1, 1)
    gain, offset = minimize(lambda p: np.logaddexp(0, sign * (p[0] * odds + p[1])).mean(), [1, 0]).x
    names = [f"verifier.{len(SHAPES)}.{part}" for part in ("kernel", "bias")]
    head = kernel, bias = [arrays[name].copy() for name in names]
    kernel[..., 0] *= gain
    bias[0] = gain * bias[0] + offset
    return dict(zip(names, head))


def held_out_verdicts(corpus: Corpus, bank: Bank, verifier: Verifier) -> tuple[Floats, Floats]:
    """The log-odds of each of the best proposals in the held-out photos, and if it is a face."""
    odds, is_face = [], []
    for index in np.flatnonzero(corpus.held_out):
        photo, faces = corpus.photos[index], corpus.squares[index]
        places = squares(scan(bank, photo, 2.0, _PROPOSALS))
        scores = verifier.verify([_spot(photo, *place) for place in places])[:, 4]
        overlap = overlaps(places, faces).max(axis=1, initial=0)
        clear = (overlap >= MATCH_IOU) | (overlap < TOUCH_IOU)
        odds.append(logit(scores[clear].clip(1e-9, 1 - 1e-9)))
        is_face.append(overlap[clear] >= MATCH_IOU)
    return np.concatenate(odds), np.concatenate(is_face)


def _spot(photo: Pixels, u: float, v: float, size: float) -> Pixels:
    pitch = size / SPOT_OBJECT
    return sample_patch(photo, u, v, (pitch, 0, 0, pitch), SPOT_SIDE)
