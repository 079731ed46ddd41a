"""Training the verifier on faces, on heads, and on whatever else the bank proposes."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.verifier import (
    CONTEXT_SHAPES,
    CONTRAST_FLOOR,
    FACE,
    HEAD,
    MIDDLE,
    OUTPUTS,
    SHAPES,
    WIDTH,
)
from lp_attention.retina.grid import CONTEXT_SIDE, SPOT_OBJECT, SPOT_SIDE
from lp_attention.training.faces.augment import Cutter, Lighting
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.fitting import PARTS, Stack, convolve, echoed, fit
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.samples import BATCH, FACES, HEADS, OTHERS, make_batch

# The run time adds a constant channel to each layer, which makes these multiples of eight.
SPOT_CHANNELS, CONTEXT_CHANNELS = (3, 23, 39, 39, 63, 95, 127), (3, 23, 39, 39, 63, 63, 63)
_LOYALTY = 0.004
"""The weight of the squared change to a kept model's log-odds, on samples that are not painted."""


class Branch(Stack):
    """Five convolutions and a dense layer, over a patch whose contrast is normalised.

    The channels that it `keep`s of a trained model stay as they are: a short run can add to what a
    long one has learnt, but would otherwise undo it.
    """

    def __init__(self, shapes: tuple[tuple[int, int], ...], channels: tuple[int, ...]) -> None:
        super().__init__([side**2 for side, _ in shapes], channels, WIDTH)
        self._strides = [stride for _, stride in shapes]
        self.last.data[:, :OUTPUTS] = 0
        self._kept = [
            (kernel[..., :0].detach(), bias[:0].detach()) for kernel, bias in super().layers()
        ]
        self._kept[-1] = torch.zeros(1, channels[-1], WIDTH), torch.zeros(WIDTH)

    def keep(self, arrays: dict[str, Floats], name: str) -> None:
        """Take over a model file's branch, which may be narrower."""
        for index, (kernel, _) in enumerate(super().layers()):
            old, bias = (torch.tensor(arrays[f"{name}.{index}.{part}"]).float() for part in PARTS)
            more = WIDTH - len(bias) if index == len(self._strides) else 0
            old = functional.pad(old, (0, more, 0, kernel.shape[1] - old.shape[1]))
            self._kept[index] = old, functional.pad(bias, (0, more))
        if "joint" in arrays:
            self.last.data.zero_()

    def layers(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        *hidden, last = zip(self._kept, super().layers())
        layers = [
            old
            if len(old[1]) == len(new[1])
            else tuple(torch.cat([a, b[..., a.shape[-1] :]], dim=-1) for a, b in zip(old, new))
            for old, new in hidden
        ]
        return [*layers, tuple(map(torch.add, *last))]  # type: ignore[list-item]

    def forward(
        self, patches: torch.Tensor, normalised_by: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The branch's share of the outputs and of the joint layer's inputs, and the kept part."""
        deviation, mean = torch.std_mean(normalised_by, (1, 2, 3), correction=0, keepdim=True)
        x = ((patches - mean) / (deviation + CONTRAST_FLOOR)).permute(0, 3, 1, 2)
        *layers, (dense, dense_bias), (last, last_bias) = self.layers()
        for (kernel, bias), stride in zip(layers, self._strides):
            x = convolve(x, kernel, bias, stride).relu_()
        x = (x.permute(0, 2, 3, 1).flatten(1) @ dense.flatten(0, 1) + dense_bias).relu_()
        return x @ last[0] + last_bias, x.detach() @ self._kept[-1][0][0]


class VerifierNetwork(torch.nn.Module):
    """A branch for the spot and one for its context, joined as the run time joins them."""

    def __init__(self, start: dict[str, Floats]) -> None:
        super().__init__()
        self.spot = Branch(SHAPES, SPOT_CHANNELS)
        self.context = Branch(CONTEXT_SHAPES, CONTEXT_CHANNELS)
        self.joint = torch.nn.Parameter(torch.zeros(WIDTH - OUTPUTS, OUTPUTS))
        if start:
            self.spot.keep(start, "verifier")
        self.context.start_from(start, "context")
        if "joint" in start:
            self.joint.data[:] = torch.from_numpy(start["joint"])

    def forward(self, sheets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The outputs for sheets that hold a spot above its context, and the kept part's."""
        spots, contexts = sheets[:, :SPOT_SIDE], sheets[:, SPOT_SIDE:, :CONTEXT_SIDE]
        both, kept = self.spot(spots, spots[:, MIDDLE, MIDDLE])
        both = both + self.context(contexts, contexts)[0]
        return both[:, :OUTPUTS] + both[:, OUTPUTS:].relu() @ self.joint, kept

    def export(self) -> dict[str, Floats]:
        """The arrays of a model file."""
        joint = {"joint": self.joint.detach().numpy()}
        return self.spot.export("verifier") | self.context.export("context") | joint


def train_verifier(
    corpus: Corpus,
    negatives: Negatives,
    start: dict[str, Floats],
    steps: int,
    checkpoint: Path,
    seed: int,
) -> dict[str, Floats]:
    """Train the verifier on from `start`, and return its arrays."""
    torch.manual_seed(seed)
    network, cutter = VerifierNetwork(start), Cutter(corpus, seed, smallest_face=19)
    lighting = Lighting(BATCH, SPOT_SIDE + CONTEXT_SIDE, SPOT_SIDE)
    batches = echoed(lambda: make_batch(cutter, negatives), 2)

    def loss() -> torch.Tensor:
        batch = next(batches)
        outputs, kept = network(lighting(batch.sheets))
        odds, verdicts = outputs[:, [FACE, HEAD]], outputs.detach()
        face, head = odds.detach().sigmoid().numpy().T
        cutter.faces.rate(batch.drawn[FACES], face[FACES])
        cutter.heads.rate(batch.drawn[HEADS], head[HEADS])
        # Where not every head is labelled, a head that is found may well be one.
        fooled = np.maximum(face, head * np.where(batch.doubts[:, 1] < 0.01, 1, 0.25))
        moved = _corrected(batch.aims[OTHERS], verdicts[OTHERS])
        negatives.rate(batch.drawn[OTHERS], fooled[OTHERS], moved)
        signs, doubts, targets, trust = map(torch.from_numpy, batch[1:5])
        found = -((doubts + (odds * signs.sign()).sigmoid()).log() * signs.abs()).mean(dim=0)
        errors = functional.smooth_l1_loss(outputs, targets, beta=0.05, reduction="none")
        change = (odds[:, 0] - kept[:, FACE])[torch.from_numpy(batch.plain)].var()
        loyalty = _LOYALTY * change if "verifier.0.bias" in start and "joint" not in start else 0
        return found[0] + 0.7 * found[1] + (errors * trust).sum() / BATCH + loyalty

    fit(network, loss, steps, checkpoint, rate=1.5e-3 if start else 3e-3)
    return network.export()


def _corrected(aims: Floats, outputs: torch.Tensor) -> Floats:
    """The squares of the photos to which the network's outputs move those aims."""
    u, v, size, a, b, c, d = aims.T
    x, y, width, height = outputs[:, 1:5].clamp(-1, 1).numpy().T
    u, v = u + (a * x + b * y) * SPOT_OBJECT, v + (c * x + d * y) * SPOT_OBJECT
    return np.column_stack([u, v, size * np.exp((width + height) / 2)])
