"""Training the verifier on faces, and on whatever else the bank proposes."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.verifier import CONTRAST_FLOOR, MIDDLE, SHAPES
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE
from lp_attention.training.faces.augment import Cutter, Lighting
from lp_attention.training.faces.corpus import SCENES, Corpus
from lp_attention.training.faces.fitting import convolve, fit, kernel
from lp_attention.training.faces.mining import Negatives

# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = (3, 23, 39, 39, 63, 63, 63)
_FACES, _OTHERS = 96, 160
_TAPS = [side**2 for side, _ in SHAPES]


class VerifierNetwork(torch.nn.Module):
    """Five convolutions and a dense layer, then a score and a box."""

    def __init__(self) -> None:
        super().__init__()
        self.kernels = torch.nn.ParameterList(map(kernel, _TAPS, CHANNELS, CHANNELS[1:]))
        self.norms = torch.nn.ModuleList(map(torch.nn.BatchNorm2d, CHANNELS[1:]))
        self.head = torch.nn.Linear(CHANNELS[-1], 5)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """Log-odds, then x, y and the logarithms of width and height, in nominal face sizes."""
        middle = patches[:, MIDDLE, MIDDLE].flatten(1)
        mean = middle.mean(dim=1)[:, None, None, None]
        deviation = (middle.square().mean(dim=1).view_as(mean) - mean**2).clamp(min=0).sqrt()
        x = ((patches - mean) / (deviation + CONTRAST_FLOOR)).bfloat16().permute(0, 3, 1, 2)
        for (side, stride), weights, norm in zip(SHAPES, self.kernels, self.norms):
            if side == x.shape[2]:
                x = (x.permute(0, 2, 3, 1).flatten(1) @ weights.bfloat16())[..., None, None]
            else:
                x = convolve(x, weights.unflatten(0, (side**2, -1)), stride)
            x = norm(x).relu_()
        return self.head(x.flatten(1).float())

    def export(self) -> dict[str, Floats]:
        """The arrays of a model file, with batch normalisation folded in."""
        layers = []
        for taps, weights, norm in zip(_TAPS, self.kernels, self.norms):
            state = norm.state_dict()
            gain = state["weight"] / (state["running_var"] + 1e-5).sqrt()
            bias = state["bias"] - state["running_mean"] * gain
            layers.append(((weights * gain).unflatten(0, (taps, -1)), bias))
        layers.append((self.head.weight.T[None], self.head.bias))
        return {
            f"verifier.{index}.{name}": array.detach().numpy()
            for index, layer in enumerate(layers)
            for name, array in zip(("kernel", "bias"), layer)
        }


def train_verifier(
    corpus: Corpus, negatives: Negatives, steps: int, checkpoint: Path, seed: int
) -> dict[str, Floats]:
    """Train the verifier, and return its arrays."""
    torch.manual_seed(seed)
    network, lighting = VerifierNetwork(), Lighting(_FACES + _OTHERS, SPOT_SIDE)
    cutter = Cutter(corpus, seed, smallest_face=19)
    is_face = torch.arange(_FACES + _OTHERS) < _FACES
    # Some labelled faces cannot be made out, and a few faces have no label. This floor under the
    # likelihood lets the network give up on those, and not learn that any blur may be a face.
    sign, doubt = torch.where(is_face, 1, -1), torch.where(is_face, 0.044, 0.004)

    def loss() -> torch.Tensor:
        faces, drawn = cutter.faces(_FACES), negatives.draw(_OTHERS, cutter.rng)
        photos = np.concatenate([corpus.photo_of_box[faces], negatives.photos[drawn]])
        boxes = np.concatenate(
            [corpus.all_boxes[faces, :4], negatives.squares[drawn][:, [0, 1, 2, 2]]]
        )
        turns = np.concatenate([np.zeros(_FACES), negatives.turns[drawn]])
        patches, targets, aims = _batch(cutter, photos, np.column_stack([boxes, turns]))
        outputs = network(lighting(patches))
        verdicts = outputs.detach()
        scores = verdicts[:, 0].sigmoid().numpy()
        cutter.rate(faces, scores[:_FACES])
        negatives.rate(drawn, scores[_FACES:], _corrected(aims[_FACES:], verdicts[_FACES:]))
        found = -(doubt + (outputs[:, 0] * sign).sigmoid()).log().mean()
        target = torch.from_numpy(targets[:_FACES])
        placed = functional.smooth_l1_loss(
            outputs[:_FACES, 1:], target, beta=0.05, reduction="none"
        )
        # The teacher's boxes slide towards the ear on a profile, so they count for less.
        trust = torch.from_numpy(np.where(corpus.source[photos[:_FACES]] == SCENES, 2.4, 0.8))
        return found + (placed.mean(dim=1) * trust.float()).mean()

    fit(network, loss, steps, checkpoint, rate=7e-3)
    return network.export()


def _batch(cutter: Cutter, photos: Floats, boxes: Floats) -> tuple[Floats, Floats, Floats]:
    """Patches aimed at the boxes as roughly as proposals are, and where the boxes lie in them.

    Last come the aims themselves, as rows of u, v, size and axes.
    """
    rand = cutter.random
    patches = np.empty((len(boxes), SPOT_SIDE, SPOT_SIDE, 3), np.uint8)
    targets, aims = [], []
    for row, (photo, (u, v, width, height, turn)) in enumerate(
        zip(photos.tolist(), boxes.tolist())
    ):
        spread = 0.06 if row >= _FACES or row % 2 else 0.13
        aimed = math.sqrt(width * height) * math.exp(rand.gauss(0, 1.5 * spread))
        x, y = rand.gauss(0, spread), rand.gauss(0, spread)
        a, b, c, d = axes = cutter.pose(aimed / SPOT_OBJECT, lying=turn)
        u, v = u - (a * x + b * y) * SPOT_OBJECT, v - (c * x + d * y) * SPOT_OBJECT
        # A patch read back from the rings has as few as seven cells across the face.
        blur = 1 if rand.random() < 0.75 else rand.uniform(1, 2.5)
        patches[row] = cutter.cut(photo, u, v, axes, SPOT_SIDE, blur)
        centre = SPOT_SIDE / 2 + x * SPOT_OBJECT, SPOT_SIDE / 2 + y * SPOT_OBJECT
        cutter.occlude(patches[row], *centre, SPOT_OBJECT * math.sqrt(width * height) / aimed)
        targets.append((x, y, math.log(width / aimed), math.log(height / aimed)))
        aims.append((u, v, aimed, *axes))
    return patches, np.array(targets, np.float32), np.array(aims)


def _corrected(aims: Floats, outputs: torch.Tensor) -> Floats:
    """The squares of the photos to which the network's outputs move those aims."""
    u, v, size, a, b, c, d = aims.T
    x, y, width, height = outputs[:, 1:].clamp(-1, 1).numpy().T
    u, v = u + (a * x + b * y) * SPOT_OBJECT, v + (c * x + d * y) * SPOT_OBJECT
    return np.column_stack([u, v, size * np.exp((width + height) / 2)])
