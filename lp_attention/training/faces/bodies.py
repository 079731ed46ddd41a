"""Training the upper-body model."""

from __future__ import annotations

import itertools

import torch
from torch.nn import functional

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.bodies import GAMMA, OUTPUTS, SHAPES, STRIDE
from lp_attention.retina.grid import SURROUND_SHAPE
from lp_attention.training.faces.augment import sometimes
from lp_attention.training.faces.body_samples import Frames
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.fitting import (
    Course,
    Stack,
    convolve,
    echoed,
    fit,
    low_precision,
    normalised,
)
from lp_attention.training.faces.workers import mapped

# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = (3, 15, 31, 31, 47, 47, 47, 47)
_BATCH = 64
_SMALLEST = 1.2
"""Cells across the face of the furthest body."""
_LEAST_SEEN, _LOWEST = 1.5, 7.5
"""In face heights: how much of a body must be in the frame, and how far below the face it votes."""
_EMPTY_WEIGHT = 2.0
"""A robot sees far more furniture than people."""


class BodyNetwork(Stack):
    """Seven convolutions, then each location's vote."""

    def __init__(self) -> None:
        super().__init__([side**2 for side, _ in SHAPES], CHANNELS, OUTPUTS)
        self.last_bias.data[:] = torch.tensor([-3, 0, -2, 1.5, 1.5])

    def forward(self, surrounds: torch.Tensor) -> torch.Tensor:
        """Outputs (N, rows, columns, `OUTPUTS`) for grey levels from 0 to 255."""
        levels = 255 * (surrounds[..., None] / 255) ** GAMMA
        x = normalised(levels, levels).repeat(1, 1, 1, 3).permute(0, 3, 1, 2)
        with low_precision(self):
            for (_, stride), (kernel, bias) in zip(SHAPES, self.layers()):
                x = convolve(x, kernel, bias, stride).relu_()
        return x.permute(0, 2, 3, 1).float() @ self.last + self.last_bias


def train_bodies(corpus: Corpus, start: dict[str, Floats], course: Course) -> dict[str, Floats]:
    """Train the body model, on from `start` if that has one, and return its arrays."""
    torch.manual_seed(course.seed)
    network, frames, count = BodyNetwork(), Frames(corpus), _BATCH * course.batches
    staged = mapped(lambda seed: frames.batch(count, seed), itertools.count(course.seed << 32))
    batches = echoed([*map(torch.as_tensor, batch)] for batch in staged)
    network.start_from(start, "bodies")
    noise = torch.randn(8 * count, *SURROUND_SHAPE)
    ramp = torch.linspace(-1, 1, SURROUND_SHAPE[1])

    def loss() -> torch.Tensor:
        surrounds, people = next(batches)
        if torch.rand(()) < 0.5:
            surrounds, people = surrounds.flip(2), people.clone()
            people[..., ::4] = SURROUND_SHAPE[1] - people[..., ::4]
        gamma, gain, slope, grain = (
            sometimes(count, 0.6, *limits)[..., 0]
            for limits in ((-0.5, 0.6), (-1.2, 0.4), (-0.5, 0.5), (0, 3))
        )
        x = ((surrounds + 0.5) / 256) ** gamma.exp() * (255 * gain.exp() * (1 + slope * ramp))
        x += grain * noise[torch.randint(len(noise), (count,))]
        return _loss(network(x.clamp_(0, 255)), people)

    fit(network, loss, course, rate=3e-3)
    return network.export("bodies")


def _loss(outputs: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """Locations on a body's axis must vote for its face. Those elsewhere on it are free."""
    rows, columns = SURROUND_SHAPE
    across = torch.arange(STRIDE / 2, columns, STRIDE)
    down = torch.arange(STRIDE / 2, rows, STRIDE)[:, None]
    x, y, width, height, u, v, wide, high = (each[..., None, None] for each in people.unbind(2))
    reach = STRIDE / 2
    on_body = ((across - x).abs() < width / 2 + reach) & ((down - y).abs() < height / 2 + reach)
    on_body &= width > 0
    top = (v + 0.7 * high).clamp(min=0)
    bottom = torch.minimum(y + height / 2, v + _LOWEST * high).clamp(max=rows)
    axis = (x + u) / 2
    clear = (wide > _SMALLEST) & (bottom - top > _LEAST_SEEN * high)
    clear &= (axis > 0) & (axis < columns)
    on_axis = (across - axis).abs() <= (0.8 * wide).clamp(min=reach)
    positive, owner = (clear & on_axis & (down > top - 2) & (down < bottom + 2)).max(dim=1)
    empty = ~on_body.flatten(1).any(dim=1)[:, None, None]
    weights = torch.where(positive, 1.0, ~on_body.any(dim=1) * torch.where(empty, _EMPTY_WEIGHT, 1))
    found = functional.binary_cross_entropy_with_logits(
        outputs[..., 0], positive.float(), weights, reduction="sum"
    )
    photo, row, column = positive.nonzero().T
    faces = people[photo, owner[positive], 4:]
    offsets = faces[:, :2] / STRIDE - 0.5 - torch.stack([column, row], dim=1)
    errors = functional.smooth_l1_loss(
        outputs[..., 1:][positive],
        torch.cat([offsets, faces[:, 2:].log()], dim=1),
        beta=0.1,
        reduction="none",
    )
    # An offset is as uncertain as the face is large.
    trust = (2.5 / faces[:, 2:]).clamp(max=1) * torch.tensor([2, 1])
    return (found + (errors[:, :2] * trust).sum() + errors[:, 2:].sum()) / len(outputs)
