"""Training the verifier on faces, on heads, and on whatever else the bank proposes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from scipy.special import expit
from torch.nn import functional

from lp_attention.core.arrays import Floats, Indices, Mask, Pixels
from lp_attention.detection.learned.network import Shape
from lp_attention.detection.learned.verifier import (
    CONTEXT_SHAPES,
    CORE,
    FACE,
    HEAD,
    MIDDLE,
    OUTPUTS,
    SHAPES,
    WIDTH,
)
from lp_attention.retina.grid import CONTEXT_OBJECT, CONTEXT_SIDE, SPOT_OBJECT, SPOT_SIDE
from lp_attention.training.faces.augment import Cutter, Lighting
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.fitting import (
    Course,
    Stack,
    as_array,
    convolve,
    echoed,
    fit,
    low_precision,
    normalised,
)
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.oddities import Oddities
from lp_attention.training.faces.samples import (
    BATCH,
    FACES,
    HEADS,
    OTHERS,
    Batch,
    draw_batch,
    make_batch,
    plain_sheets,
)
from lp_attention.training.faces.workers import mapped

# The run time adds a constant channel to each layer, which makes these multiples of eight.
CHANNELS = {"verifier": (3, 23, 39, 39, 63, 63, 63), "context": (3, 15, 31, 31, 47, 47, 63)}
_WHITE = 2.0, 24.0
"""The gain and offset of a spot's exposure; see `Verifier`."""
_RATED_TOGETHER = 2048


class Branch(Stack):
    """Five convolutions and a dense layer, over a patch whose contrast is normalised."""

    def __init__(self, shapes: Sequence[Shape], channels: Sequence[int]) -> None:
        super().__init__([side**2 for side, _ in shapes], channels, WIDTH)
        self._strides = [stride for _, stride in shapes]
        self.last.data[:, :OUTPUTS] = 0

    def features(self, patches: torch.Tensor) -> list[torch.Tensor]:
        """What each hidden layer makes of normalised patches, with the channels last."""
        *layers, (dense, dense_bias), _ = self.layers()
        x, found = patches.permute(0, 3, 1, 2), []
        for (kernel, bias), stride in zip(layers, self._strides):
            x = convolve(x, kernel, bias, stride).relu_()
            found.append(x.permute(0, 2, 3, 1))
        return [*found, torch.addmm(dense_bias, found[-1].flatten(1), dense.flatten(0, 1)).relu_()]

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """The branch's share of the outputs and of the joint layer's inputs."""
        with low_precision(self):
            features = self.features(patches)[-1]
        return features.float() @ self.last + self.last_bias

    def take_over(self, other: Branch, patches: torch.Tensor) -> None:
        """Become a copy of a branch that may be wider, as far as these patches can tell.

        The channels that matter most are kept, and stand in for the rest by least squares. Each
        is scaled to an RMS of 1, so that one learning rate suits every layer.
        """
        old, mixing = other.layers(), torch.eye(3)
        features = [each.flatten(0, -2) for each in other.features(patches)]
        for index, (kernel, bias) in enumerate(self.layers()):
            new_kernel, new_bias = mixing @ old[index][0], old[index][1]
            if index < len(features):
                rms = features[index].square().mean(dim=0).sqrt()
                kept = (rms * old[index + 1][0].norm(dim=(0, 2))).topk(len(bias)).indices
                scale = rms[kept].clamp(min=0.3 * float(rms[kept].median()) + 1e-6)
                new_kernel, new_bias = new_kernel[..., kept] / scale, new_bias[kept] / scale
                x = features[index][:, kept] / scale
                ridge = 1e-4 * len(x) * torch.eye(len(kept))
                mixing = torch.linalg.solve(x.T @ x + ridge, x.T @ features[index])
            kernel.data[:], bias.data[:] = new_kernel, new_bias


class VerifierNetwork(torch.nn.Module):
    """A branch for the spot and one for its context, joined as the run time joins them."""

    def __init__(self, channels: Mapping[str, Sequence[int]]) -> None:
        super().__init__()
        self.spot = Branch(SHAPES, channels["verifier"])
        self.context = Branch(CONTEXT_SHAPES, channels["context"])
        self.joint = torch.nn.Parameter(torch.zeros(WIDTH - OUTPUTS, OUTPUTS))
        self.white: Sequence[float] = _WHITE

    @classmethod
    def read(cls, arrays: dict[str, Floats]) -> VerifierNetwork:
        """The verifier of a model file. Whatever the file lacks adds nothing to the outputs."""
        network = cls(_channels(arrays))
        network.spot.start_from(arrays, "verifier")
        network.context.start_from(arrays, "context")
        if "joint" in arrays:
            network.joint.data[:] = torch.as_tensor(arrays["joint"])
        network.white = arrays["white"].tolist() if "white" in arrays else ()
        return network.requires_grad_(False)

    def narrowed(self, sheets: torch.Tensor) -> VerifierNetwork:
        """A copy to train, with at most `CHANNELS`, which judges these sheets much alike."""
        own = _channels(self.export())
        copy = VerifierNetwork({name: list(map(min, own[name], CHANNELS[name])) for name in own})
        spots, contexts = copy._normalised(sheets)
        copy.spot.take_over(self.spot, spots)
        copy.context.take_over(self.context, contexts)
        copy.joint.data[:] = self.joint
        return copy

    def forward(self, sheets: torch.Tensor) -> torch.Tensor:
        """The outputs for sheets that hold a spot above its context."""
        spots, contexts = self._normalised(sheets)
        both = self.spot(spots) + self.context(contexts)
        return both[:, :OUTPUTS] + both[:, OUTPUTS:].relu() @ self.joint

    def export(self) -> dict[str, Floats]:
        """The arrays of a model file."""
        joint = {"joint": as_array(self.joint)}
        white = {"white": np.array(self.white)} if self.white else {}
        return self.spot.export("verifier") | self.context.export("context") | joint | white

    def _normalised(self, sheets: torch.Tensor) -> list[torch.Tensor]:
        spots, contexts = sheets[:, :SPOT_SIDE], sheets[:, SPOT_SIDE:, :CONTEXT_SIDE]
        if self.white:
            gain, offset = self.white
            white = gain * spots[:, CORE, CORE].mean(dim=(1, 2, 3), keepdim=True) + offset
            spots = (spots * (255 / white).clamp(min=1)).clamp_(max=255)
        return [normalised(spots, spots[:, MIDDLE, MIDDLE]), normalised(contexts, contexts)]


def _channels(arrays: dict[str, Floats]) -> dict[str, Sequence[int]]:
    return {
        name: [len(arrays.get(f"{name}.{i - 1}.bias", ())) or n for i, n in enumerate(usual)]
        for name, usual in CHANNELS.items()
    }


def train_verifier(
    corpus: Corpus, negatives: Negatives, start: dict[str, Floats], course: Course
) -> dict[str, Floats]:
    """Train the verifier on from `start`, and return its arrays."""
    torch.manual_seed(course.seed)
    network, cutter = VerifierNetwork(CHANNELS), Cutter(corpus, course.seed, smallest_face=17)
    lighting = Lighting(BATCH * course.batches, SPOT_SIDE + CONTEXT_SIDE, SPOT_SIDE)
    oddities = Oddities([(SPOT_SIDE, SPOT_OBJECT), (CONTEXT_SIDE, CONTEXT_OBJECT)], cutter.rng)
    if start:
        original = VerifierNetwork.read(start)
        _rate_all(negatives, original, cutter)
    cut = _batches(cutter, negatives, course)
    steps = echoed((batch, [*map(torch.as_tensor, batch[:5])]) for batch in cut)
    if start:
        some = [next(steps)[1][0].flatten(0, 1) for _ in range(1 + 12 // course.batches)]
        network = original.narrowed(torch.cat([*map(lighting, some)]))

    def loss() -> torch.Tensor:
        batch, (sheets, signs, doubts, targets, trust) = next(steps)
        outputs = network(oddities(lighting(sheets.flatten(0, 1)))).view_as(targets)
        _rate(cutter, negatives, batch, as_array(outputs))
        odds = outputs[..., [FACE, HEAD]]
        found = -((doubts + (odds * signs.sign()).sigmoid()).log() * signs.abs()).mean(dim=(0, 1))
        errors = functional.smooth_l1_loss(outputs, targets, beta=0.05, reduction="none")
        return found[0] + 0.7 * found[1] + (errors * trust).sum(dim=2).mean()

    fit(network, loss, course, rate=1.5e-3 if start else 3e-3)
    return network.export()


def _batches(cutter: Cutter, negatives: Negatives, course: Course) -> Iterator[Batch]:
    """Each step's batches, stacked. This process draws them, since it has the ratings."""
    rng = np.random.default_rng(course.seed)

    def orders() -> Iterator[tuple[int, Indices, Floats]]:
        while True:
            drawn = np.array([draw_batch(cutter, negatives, rng) for _ in range(course.batches)])
            yield int(rng.integers(2**62)), drawn, negatives.squares[drawn[:, OTHERS]]

    def cut(order: tuple[int, Indices, Floats]) -> Batch:
        cutter.reseed(order[0])
        batches = [make_batch(cutter, negatives, *each) for each in zip(*order[1:])]
        return Batch(*map(np.stack, zip(*batches)))

    return mapped(cut, orders())


def _rate(cutter: Cutter, negatives: Negatives, batch: Batch, outputs: Floats) -> None:
    """Note how the network did on a step's samples."""
    for pool, rows, output in ((cutter.faces, FACES, FACE), (cutter.heads, HEADS, HEAD)):
        pool.rate(batch.drawn[:, rows], expit(outputs[:, rows, output]))
    drawn, aims, outputs = (
        np.concatenate(a[:, OTHERS]) for a in (batch.drawn, batch.aims, outputs)
    )
    negatives.rate(drawn, _fooled(outputs, negatives.headless[drawn]), _corrected(aims, outputs))


def _rate_all(negatives: Negatives, network: VerifierNetwork, cutter: Cutter) -> None:
    """Most negatives are easy, and training would take thousands of steps to find the others."""
    count = len(negatives.photos)
    parts = np.array_split(np.arange(count), count // _RATED_TOGETHER + 1)

    def cut(part: Indices) -> Pixels:
        cutter.reseed(int(part[0]))
        return plain_sheets(cutter, negatives, part)

    for sheets, part in zip(mapped(cut, parts), parts):
        outputs = as_array(network(torch.as_tensor(sheets).float()))
        negatives.hardness[part] = _fooled(outputs, negatives.headless[part])


def _fooled(outputs: Floats, headless: Mask) -> Floats:
    """How wrong these outputs are for negatives, from 0 to 1."""
    face, head = expit(outputs[:, [FACE, HEAD]]).T
    # Where not every head is labelled, a head that is found may well be one.
    return np.maximum(face, head * np.where(headless, 1, 0.25))


def _corrected(aims: Floats, outputs: Floats) -> Floats:
    """The squares of the photos to which the network's outputs move those aims."""
    u, v, size, a, b, c, d = aims.T
    x, y, width, height = outputs[:, 1:5].clip(-1, 1).T
    u, v = u + (a * x + b * y) * SPOT_OBJECT, v + (c * x + d * y) * SPOT_OBJECT
    return np.column_stack([u, v, size * np.exp((width + height) / 2)])
