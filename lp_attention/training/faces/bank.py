"""Training the bank's canonical models: upright for the fovea, and turned for the rings."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch.nn import functional

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.bank import CONTRAST, OBJECT_CELLS, SHAPES, STRIDE
from lp_attention.detection.learned.steering import steering
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.training.faces.augment import Cutter, Lighting
from lp_attention.training.faces.corpus import BACKGROUNDS, PEOPLE, ROOMS, SCENES, Corpus
from lp_attention.training.faces.fitting import convolve, fit, kernel
from lp_attention.training.faces.teacher import SURE_SCORE

# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = (3, 15, 15, 15, 15, 15)
_BATCH, _SIDE, _MOST_FACES = 128, 40, 12
_SMALLEST, _LARGEST = 5.0, 16.0
_PLACES = {SCENES: 10, ROOMS: 10, BACKGROUNDS: 1, PEOPLE: 1}
"""How often a photo of each source lends a random place."""


class BankNetwork(torch.nn.Module):
    """Five steerable layers, then a score and a square for each location."""

    def __init__(self) -> None:
        super().__init__()
        self.kernels = torch.nn.ParameterList(
            kernel(steering(side, 0.0).shape[1], inputs, outputs, in_use=side**2)
            for (side, _), inputs, outputs in zip(SHAPES, CHANNELS, CHANNELS[1:])
        )
        self.biases = torch.nn.ParameterList(torch.zeros(count) for count in CHANNELS[1:])
        self.head = torch.nn.Linear(CHANNELS[-1], 4)
        self.head.bias.data[0] = -3

    def forward(self, patches: torch.Tensor, turns: list[float]) -> torch.Tensor:
        """Outputs (N, rows, columns, 4) for patches whose lattice is turned, in each layer."""
        x = ((patches - OUTSIDE) / CONTRAST).bfloat16().permute(0, 3, 1, 2)
        for (side, stride), knots, bias, turn in zip(SHAPES, self.kernels, self.biases, turns):
            blend = torch.from_numpy(steering(side, turn)).float()
            taps = (blend @ knots.view(blend.shape[1], -1)).view(side**2, -1, len(bias))
            x = (convolve(x, taps, stride) + bias.bfloat16()[:, None, None]).relu_()
        return self.head(x.permute(0, 2, 3, 1).float())

    def export(self, part: str) -> dict[str, Floats]:
        """The arrays of a model file."""
        kernels = [k.view(-1, *pair) for k, *pair in zip(self.kernels, CHANNELS, CHANNELS[1:])]
        layers = [*zip(kernels, self.biases), (self.head.weight.T[None], self.head.bias)]
        return {
            f"{part}.{index}.{name}": array.detach().numpy()
            for index, layer in enumerate(layers)
            for name, array in zip(("kernel", "bias"), layer)
        }


def train_bank(
    corpus: Corpus, part: Literal["fovea", "rings"], steps: int, work: Path, seed: int
) -> dict[str, Floats]:
    """Train the model of one part of the retina, and return its arrays."""
    torch.manual_seed(seed)
    network, lighting = BankNetwork(), Lighting(_BATCH, _SIDE)
    cutter = Cutter(corpus, seed, smallest_face=12)
    # Faces that are drawn come with their surroundings; these add places far from any face.
    shares = np.select([corpus.source == source for source in _PLACES], list(_PLACES.values()))
    places = np.repeat(np.arange(len(shares)), shares * ~corpus.held_out)

    def loss() -> torch.Tensor:
        rand = cutter.random
        turn = rand.uniform(0, math.pi / 2) if part == "rings" else 0.0
        patches, faces = _batch(cutter, places, turn)
        # A ring's layers each take the angle of their own wedge, not quite that of the face.
        turns = [turn + (turn and rand.uniform(-0.2, 0.2)) for _ in SHAPES]
        return _loss(network(lighting(patches), turns), torch.from_numpy(faces), turn)

    fit(network, loss, steps, work / f"{part}.pt", rate=6e-3)
    return network.export(part)


def _batch(cutter: Cutter, places: Floats, turn: float) -> tuple[Floats, Floats]:
    """Patches, and their faces as x, y from the middle and size in cells, and label score."""
    corpus, rand = cutter.corpus, cutter.random
    patches = np.empty((_BATCH, _SIDE, _SIDE, 3), np.uint8)
    faces = np.zeros((_BATCH, _MOST_FACES, 4), np.float32)
    for row, box in enumerate(cutter.faces(_BATCH)):
        if row % 5 < 3:
            photo = corpus.photo_of_box[box]
            u, v, width, height, _ = corpus.all_boxes[box].tolist()
            # One in ten is too large, so that parts of faces are learnt as background.
            cells = _SMALLEST * (_LARGEST / _SMALLEST) ** rand.random() if row % 10 else 40
            pitch = math.sqrt(width * height) / cells
            u, v = u + rand.uniform(-14, 14) * pitch, v + rand.uniform(-14, 14) * pitch
        else:
            photo = rand.choice(places)
            height, width = corpus.photos[photo].shape[:2]
            u, v, pitch = rand.random() * width, rand.random() * height, 2 ** rand.uniform(0, 3.3)
        a, b, c, d = axes = cutter.pose(pitch, turn=turn)
        blur = 1 if rand.random() < 0.8 else rand.uniform(1, 1.5)
        patches[row] = cutter.cut(photo, u, v, axes, _SIDE, blur)
        if len(corpus.squares[photo]):
            area = a * d - b * c
            to_cells = np.array(
                [[d / area, -c / area, 0], [-b / area, a / area, 0], [0, 0, 1 / pitch]]
            )
            near = (corpus.squares[photo] - (u, v, 0)) @ to_cells
            kept = np.flatnonzero((np.abs(near[:, :2]).max(axis=1) < 28) & (near[:, 2] > 3.5))
            kept = kept[:_MOST_FACES]
            faces[row, : len(kept), :3] = near[kept]
            faces[row, : len(kept), 3] = corpus.boxes[photo][kept, 4]
    return patches, faces


def _loss(outputs: torch.Tensor, faces: torch.Tensor, turn: float) -> torch.Tensor:
    centres = torch.arange(STRIDE / 2, _SIDE, STRIDE) - _SIDE / 2
    x, y, size, score = (column[..., None, None] for column in faces.unbind(2))
    dx, dy = torch.broadcast_tensors(x - centres, y - centres[:, None])  # type: ignore[no-untyped-call]
    distance = torch.maximum(dx.abs(), dy.abs())
    in_range = (size >= _SMALLEST) & (size <= _LARGEST) & (score >= SURE_SCORE)
    owned = in_range & (distance <= (0.22 * size).clamp(min=2.4))
    near = (size > 3.5) & (size < 26) & (distance < 0.4 * size + 2)
    positive, owner = owned.max(dim=1)
    logit = outputs[..., 0]
    error = functional.binary_cross_entropy_with_logits(logit, positive.float(), reduction="none")
    focus = (logit.detach().sigmoid() - positive.float()).abs() ** 1.5
    found = (error * focus * torch.where(positive, 1.5, 1.0 * ~near.any(dim=1))).sum()
    dx, dy, size = (
        t.expand_as(dx).gather(1, owner[:, None])[:, 0][positive] for t in (dx, dy, size)
    )
    cos, sin = math.cos(turn), math.sin(turn)
    upright = (cos * dx - sin * dy) / OBJECT_CELLS, (sin * dx + cos * dy) / OBJECT_CELLS
    target = torch.stack([*upright, (size / OBJECT_CELLS).log()], dim=1)
    placed = functional.smooth_l1_loss(
        outputs[..., 1:][positive], target, beta=0.1, reduction="sum"
    )
    return (found + placed) / _BATCH
