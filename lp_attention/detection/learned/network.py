"""Small convolutional networks as a gather and a matrix product for each layer.

Every place of every picture is a row of one table, and a layer's wiring lists the rows that each
of its outputs reads. The last channel of a row is always 1, and carries the next layer's bias.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.core.errors import InputError

Shape = tuple[int, int]
"""A layer's kernel side and stride."""
_GATHERED = 2**15
"""The most numbers that are gathered at once. More would have left the cache when they are used."""
CONTRAST_FLOOR = 6.0
"""Grey levels that are added to a deviation, so that noise on a plain wall is not magnified."""


class Layer(NamedTuple):
    """A kernel (taps, inputs, outputs) and its bias."""

    kernel: Floats
    bias: Floats


def read_layers(
    arrays: dict[str, Floats], name: str, taps: Sequence[int], outputs: int
) -> list[Layer]:
    """The layers of a model file, checked against the taps that each must have."""
    layers, inputs = [], 3
    for index, count in enumerate([*taps, 1]):
        kernel, bias = (arrays.get(f"{name}.{index}.{part}", np.empty(0)) for part in Layer._fields)
        width = bias.size if index < len(taps) else outputs
        if kernel.shape != (count, inputs, width) or bias.shape != (width,) or width > 256:
            raise InputError(f"layer {index} of the {name} is missing or has the wrong shape")
        layers.append(Layer(kernel.astype(np.float32), bias.astype(np.float32)))
        inputs = width
    return layers


def as_matrix(layer: Layer, *, last: bool = False) -> Floats:
    """A layer as one matrix over rows that end in the constant channel."""
    taps, inputs, outputs = layer.kernel.shape
    matrix = np.zeros((taps, inputs + 1, outputs + (not last)), np.float32)
    matrix[:, :inputs, :outputs] = layer.kernel
    # This tap is never padding, whatever the kernel's side.
    inner = 0 if taps == 1 else round(taps**0.5) + 1
    matrix[inner, inputs] = layer.bias if last else (*layer.bias, 1)
    return matrix.reshape(-1, matrix.shape[2])


def normalised(picture: Pixels, part: Pixels) -> Floats:
    """A picture less the mean of a part of it, over that part's deviation."""
    mean, deviation = cv2.meanStdDev(part.reshape(len(part), -1))
    gain = 1 / (deviation.item() + CONTRAST_FLOOR)
    return cv2.addWeighted(picture, gain, picture, 0, -mean.item() * gain, dtype=cv2.CV_32F)


class Scratch:
    """Working memory that networks share, so that it stays in the processor's cache."""

    def __init__(self) -> None:
        self._memory = np.empty(_GATHERED, np.float32)

    def take(self, shape: tuple[int, ...]) -> Floats:
        """An array that is overwritten by whatever uses another one from here."""
        size = math.prod(shape)
        if size > len(self._memory):
            self._memory = np.empty(size, np.float32)
        return self._memory[:size].reshape(shape)


class Network:
    """A network wired, once, for pictures of fixed sizes.

    With `wedges`, the pictures' columns wrap around, and each of that many equal shares of them
    has matrices of its own.
    """

    def __init__(
        self,
        sizes: Sequence[tuple[int, int]],
        shapes: Sequence[Shape],
        matrices: Sequence[Floats],
        scratch: Scratch,
        *,
        wedges: int = 0,
    ) -> None:
        # The first layer reads pixels in pairs, which halves its gather.
        maps, count = _number([(rows, columns // 2) for rows, columns in sizes], 1)
        self._table = table = np.zeros((count + 1, 8), np.float32)
        self._pictures = [
            table[m.min() : m.max() + 1].reshape(*size, 4) for m, size in zip(maps, sizes)
        ]
        self._steps = []
        groups = max(wedges, 1)
        for index, ((side, stride), matrix) in enumerate(zip(shapes, matrices)):
            reads = [_reads(m, side, stride, count, index == 0, bool(wedges)) for m in maps]
            maps, count = _number([read.shape[:2] for read in reads], groups)
            wiring = np.empty((count, reads[0].shape[2]), np.intp)
            for numbers, read in zip(maps, reads):
                wiring[numbers] = read
            following = np.zeros((count + 1, matrix.shape[-1]), np.float32)
            outputs = following[:-1].reshape(groups, count // groups, -1)
            grouped, parts = wiring.reshape(groups, count // groups, -1), []
            matrix = np.broadcast_to(matrix, (groups, *matrix.shape[-2:]))
            for part in _parts(groups, count // groups, matrix.shape[1]):
                gathered = scratch.take((*grouped[part].shape, table.shape[1]))
                inputs = gathered.reshape(*gathered.shape[:2], -1)
                parts.append((grouped[part], gathered, inputs, matrix[part[0]], outputs[part]))
            self._steps.append((table, parts, following.reshape(1, -1)))
            table = following
        self._features, self._head = table[:-1], matrices[-1]
        self.locations = maps
        """For each picture, which output row belongs to each of its locations."""

    def load(self, index: int, picture: Floats) -> None:
        """Set a picture of float32, grey or BGR."""
        code = cv2.COLOR_BGR2BGRA if picture.ndim == 3 else cv2.COLOR_GRAY2BGRA
        cv2.cvtColor(picture, code, dst=self._pictures[index])

    def run(self) -> Floats:
        """A row of outputs for each location."""
        for table, parts, flat in self._steps:
            for wiring, gathered, inputs, matrix, outputs in parts:
                # The default mode checks every index, and writes through a buffer.
                table.take(wiring, 0, gathered, "clip")
                np.matmul(inputs, matrix, outputs)
            # Ten times as fast as numpy's maximum with a scalar.
            cv2.threshold(flat, 0, 0, cv2.THRESH_TOZERO, flat)
        return self._features @ self._head


def _parts(groups: int, rows: int, inputs: int) -> list[tuple[slice, slice]]:
    """The groups and rows that are gathered together, where each row reads so many `inputs`."""
    most = max(_GATHERED // inputs, 1)
    together, step = max(most // rows, 1), math.ceil(rows / math.ceil(rows / most))
    return [
        (slice(group, group + together), slice(row, row + step))
        for group in range(0, groups, together)
        for row in range(0, rows, step)
    ]


def _number(sizes: Sequence[tuple[int, ...]], groups: int) -> tuple[list[Indices], int]:
    """Give each place of each picture a row, so that every wedge's rows lie together."""
    total = sum(rows * columns for rows, columns in sizes)
    maps, start = [], 0
    for rows, columns in sizes:
        row, column = np.indices((rows, columns))
        wedge, within = np.divmod(column, columns // groups)
        maps.append(wedge * (total // groups) + start + row * (columns // groups) + within)
        start += rows * columns // groups
    return maps, total


def _reads(
    numbers: Indices, side: int, stride: int, blank: int, pairs: bool, wrap: bool
) -> Indices:
    """The rows (rows, columns, taps) that a kernel reads of one picture; `blank` pads it."""
    if side == stride:
        return numbers.reshape(1, 1, -1)
    window, step = ((side, side // 2), stride // 2) if pairs else ((side, side), stride)
    above, beside = ((0, 2), (0, 1)) if pairs else ((1, 1), (1, 1))
    if wrap:
        numbers, beside = np.pad(numbers, ((0, 0), beside), mode="wrap"), (0, 0)
    padded = np.pad(numbers, (above, beside), constant_values=blank)
    windows = np.lib.stride_tricks.sliding_window_view(padded, window)[::stride, ::step]
    return windows.reshape(*windows.shape[:2], -1)
