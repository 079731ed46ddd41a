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
from lp_attention.training.faces.fitting import Stack, convolve, echoed, fit
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.samples import BATCH, FACES, HEADS, OTHERS, make_batch

# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = (3, 23, 39, 39, 63, 63, 63)


class Branch(Stack):
    """Five convolutions and a dense layer, over a patch whose contrast is normalised."""

    def __init__(self, shapes: tuple[tuple[int, int], ...]) -> None:
        super().__init__([side**2 for side, _ in shapes], CHANNELS, WIDTH)
        self._strides = [stride for _, stride in shapes]

    def forward(self, patches: torch.Tensor, normalised_by: torch.Tensor) -> torch.Tensor:
        """The branch's share of the outputs and of the joint layer's inputs."""
        deviation, mean = torch.std_mean(normalised_by, (1, 2, 3), correction=0, keepdim=True)
        x = ((patches - mean) / (deviation + CONTRAST_FLOOR)).permute(0, 3, 1, 2)
        *layers, (dense, dense_bias), _ = self.layers()
        for (kernel, bias), stride in zip(layers, self._strides):
            x = convolve(x, kernel, bias, stride).relu_()
        x = (x.permute(0, 2, 3, 1).flatten(1) @ dense.flatten(0, 1) + dense_bias).relu_()
        return x @ self.last + self.last_bias


class VerifierNetwork(torch.nn.Module):
    """A branch for the spot and one for its context, joined as the run time joins them."""

    def __init__(self, start: dict[str, Floats]) -> None:
        super().__init__()
        self.spot, self.context = Branch(SHAPES), Branch(CONTEXT_SHAPES)
        self.joint = torch.nn.Parameter(torch.zeros(WIDTH - OUTPUTS, OUTPUTS))
        self.spot.start_from(start, "verifier")
        self.context.start_from(start, "context" if "joint" in start else "verifier")
        if "joint" in start:
            self.joint.data[:] = torch.from_numpy(start["joint"])
            return
        # Without a context so far, the spot's branch starts by deciding alone.
        self.context.last.data[:, :OUTPUTS] = self.context.last_bias.data[:OUTPUTS] = 0
        for tensor in (self.spot.last.data, self.spot.last_bias.data):
            tensor[..., HEAD:OUTPUTS] = 0
            tensor[..., HEAD] = tensor[..., FACE]

    def forward(self, sheets: torch.Tensor) -> torch.Tensor:
        """The outputs for sheets that hold a spot above its context."""
        spots, contexts = sheets[:, :SPOT_SIDE], sheets[:, SPOT_SIDE:, :CONTEXT_SIDE]
        both = self.spot(spots, spots[:, MIDDLE, MIDDLE]) + self.context(contexts, contexts)
        return both[:, :OUTPUTS] + both[:, OUTPUTS:].relu() @ self.joint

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
        outputs = network(lighting(batch.sheets))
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
        return found[0] + 0.7 * found[1] + (errors * trust).sum() / BATCH

    fit(network, loss, steps, checkpoint, rate=1e-3 if start else 3e-3)
    return network.export()


def _corrected(aims: Floats, outputs: torch.Tensor) -> Floats:
    """The squares of the photos to which the network's outputs move those aims."""
    u, v, size, a, b, c, d = aims.T
    x, y, width, height = outputs[:, 1:5].clamp(-1, 1).numpy().T
    u, v = u + (a * x + b * y) * SPOT_OBJECT, v + (c * x + d * y) * SPOT_OBJECT
    return np.column_stack([u, v, size * np.exp((width + height) / 2)])
