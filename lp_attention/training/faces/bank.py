"""Training the bank's canonical models: upright for fovea and windows, and turned for the rings."""

from __future__ import annotations

import itertools
import math

import numpy as np
import torch
from torch.nn import functional

from lp_attention.core.arrays import Floats, Indices
from lp_attention.detection.learned.bank import OBJECT_CELLS, SHAPES, STRIDE, input_levels
from lp_attention.detection.learned.steering import steering
from lp_attention.training.faces import painting
from lp_attention.training.faces.augment import Cutter, Lighting
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.fitting import Course, Stack, convolve, echoed, fit
from lp_attention.training.faces.oddities import Oddities
from lp_attention.training.faces.sources import Role
from lp_attention.training.faces.teacher import SURE_SCORE
from lp_attention.training.faces.workers import mapped

GAMMA = 0.6
# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = (3, 15, 15, 15, 15, 15)
_BATCH, _SIDE, _MOST_FACES = 128, 40, 16
_SMALLEST, _LARGEST = 5.0, 16.0
_PLACES = {
    Role.SCENES: 8,
    Role.ROOMS: 20,
    Role.HEADS: 1,
    Role.BACKGROUNDS: 2,
    Role.PEOPLE: 1,
    Role.ANIMALS: 1,
}
"""How often a photo of each role lends a random place."""


class BankNetwork(Stack):
    """Five steerable layers, then a score and a square for each location."""

    def __init__(self) -> None:
        super().__init__([steering(side, 0.0).shape[1] for side, _ in SHAPES], CHANNELS, 4)
        self.last_bias.data[0] = -3

    def forward(self, patches: torch.Tensor, turns: list[float]) -> torch.Tensor:
        """Outputs (N, rows, columns, 4) for patches whose lattice is turned, in each layer."""
        x = input_levels(patches, GAMMA).permute(0, 3, 1, 2)
        for (side, stride), (knots, bias), turn in zip(SHAPES, self.layers(), turns):
            blend = torch.as_tensor(steering(side, turn), dtype=torch.float32)
            x = convolve(x, torch.tensordot(blend, knots, 1), bias, stride).relu_()
        return x.permute(0, 2, 3, 1) @ self.last + self.last_bias


def train_bank(
    corpus: Corpus, part: str, start: dict[str, Floats], course: Course
) -> dict[str, Floats]:
    """Train the model of `fovea`, `rings` or `heads` on from `start`, and return its arrays."""
    torch.manual_seed(course.seed)
    count, heads = _BATCH * course.batches, part == "heads"
    network, lighting = BankNetwork(), Lighting(count, _SIDE, _SIDE)
    for name in ("fovea", part):
        network.start_from(start, name)
    cutter = Cutter(corpus, course.seed, smallest_face=12)
    rand, oddities = cutter.random, Oddities([(_SIDE, OBJECT_CELLS)], cutter.rng)
    # Faces that are drawn come with their surroundings; these add places far from any face.
    shares = np.select([corpus.role == role for role in _PLACES], list(_PLACES.values()))
    places = np.repeat(np.arange(len(shares)), shares * ~corpus.held_out)

    def make_batch(seed: int) -> tuple[Floats, Floats, float]:
        cutter.reseed(seed)
        turn = cutter.random.uniform(0, math.pi / 2) if part == "rings" else 0.0
        drawn = cutter.faces.draw(count, cutter.rng)
        if heads and cutter.has_heads:
            drawn[::5] = cutter.heads.draw(len(drawn[::5]), cutter.rng)
        return *_batch(cutter, drawn, places, turn, heads=heads), turn

    cut = mapped(make_batch, itertools.count(course.seed << 32))
    batches = echoed((torch.as_tensor(x), torch.as_tensor(y), turn) for x, y, turn in cut)

    def loss() -> torch.Tensor:
        patches, faces, turn = next(batches)
        # A ring's layers each take the angle of their own wedge, not quite that of the face.
        turns = [turn + (turn and rand.uniform(-0.2, 0.2)) for _ in SHAPES]
        return _loss(network(oddities(lighting(patches)), turns), faces, turn)

    fit(network, loss, course, rate=2.5e-3 if start else 6e-3)
    return network.export(part)


def _batch(
    cutter: Cutter, drawn: Indices, places: Indices, turn: float, *, heads: bool
) -> tuple[Floats, Floats]:
    """Patches, and their labels as x, y from the middle and size in cells, and whether sure."""
    corpus, rand = cutter.corpus, cutter.random
    patches = np.empty((len(drawn), _SIDE, _SIDE, 3), np.uint8)
    faces = np.zeros((len(drawn), _MOST_FACES, 4), np.float32)
    for row, label in enumerate(drawn):
        if row % 5 < 3:
            photo = corpus.photo_of_label[label]
            u, v, width, height = corpus.labels["box"][label].tolist()
            # One in ten is too large, so that parts of faces are learnt as background.
            cells = _SMALLEST * (_LARGEST / _SMALLEST) ** rand.random() if row % 10 != 1 else 40
            pitch, x, y = (
                math.sqrt(width * height) / cells,
                *cutter.rng.uniform(-15, 15, 2).tolist(),
            )
        else:
            photo, cells, x, y = rand.choice(places), 0, 0, 0
            height, width = corpus.photos[photo].shape[:2]
            u, v, pitch = rand.random() * width, rand.random() * height, 2 ** rand.uniform(0, 3.3)
        a, b, c, d = axes = cutter.pose(pitch, turn=turn)
        u, v = u - a * x - b * y, v - c * x - d * y
        patch = cutter.cut(photo, u, v, axes, _SIDE)
        place = painting.Place(_SIDE / 2 + x, _SIDE / 2 + y, cells)
        if heads and row % 5 == 2 and rand.random() < 0.45:
            painting.turn_away(patch, place, rand)
        elif heads and row % 10 == 5:
            painting.lighten_hair(patch, place, rand)
        if rand.random() < 0.2:
            patch = painting.shade(patch, place, rand, person=cells > 0 and not turn)
        patches[row] = cutter.blurred(patch, 1 if rand.random() < 0.8 else rand.uniform(1, 1.5))
        if len(corpus.squares[photo]):
            area = a * d - b * c
            to_cells = np.array(
                [[d / area, -c / area, 0], [-b / area, a / area, 0], [0, 0, 1 / pitch]]
            )
            near = (corpus.squares[photo] - (u, v, 0)) @ to_cells
            kept = np.flatnonzero((np.abs(near[:, :2]).max(axis=1) < 28) & (near[:, 2] > 3.5))
            kept, labels = kept[:_MOST_FACES], corpus.labels_of[photo]
            faces[row, : len(kept), :3] = near[kept]
            sure = labels["head"] if heads else labels["face"] >= SURE_SCORE
            faces[row, : len(kept), 3] = sure[kept]
    return patches, faces[:, : max(1, int((faces[..., 2] > 0).sum(axis=1).max()))]


def _loss(outputs: torch.Tensor, faces: torch.Tensor, turn: float) -> torch.Tensor:
    centres = torch.arange(STRIDE / 2, _SIDE, STRIDE) - _SIDE / 2
    x, y, size, sure = (column[..., None, None] for column in faces.unbind(2))
    dx, dy = torch.broadcast_tensors(x - centres, y - centres[:, None])  # type: ignore[no-untyped-call]
    distance = torch.maximum(dx.abs(), dy.abs())
    in_range = (size >= _SMALLEST) & (size <= _LARGEST) & (sure > 0)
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
    return (found + placed) / len(outputs)
