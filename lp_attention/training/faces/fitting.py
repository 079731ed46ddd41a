"""The optimisation loop that both networks share, with checkpoints."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from tqdm import tqdm

from lp_attention.core.arrays import Floats
from lp_attention.core.files import replacing
from lp_attention.detection.learned.network import CONTRAST_FLOOR

_CHECKPOINT_STEPS = 2000
_ECHOES, _ECHO_GAP = 3, 25
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_HAS_BFLOAT16 = (
    torch.cuda.is_bf16_supported()
    if DEVICE.type == "cuda"
    else torch.cpu._is_avx512_bf16_supported()
)
PARTS = "kernel", "bias"
Batch = TypeVar("Batch")


class Course(NamedTuple):
    """How one network is trained."""

    steps: int
    batches: int
    """Batches in each step. A GPU takes a dozen in the time of one."""
    checkpoint: Path
    seed: int


class Muon(torch.optim.Optimizer):
    """Momentum whose steps are made orthogonal. PyTorch's own is slow without bfloat16 hardware."""

    def __init__(self, matrices: list[torch.nn.Parameter], decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "decay": decay})

    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in (each for each in group["params"] if each.grad is not None):
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            x = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
            x /= x.norm() + 1e-12
            # Newton-Schulz steps bring every singular value near 1.
            for _ in range(5):
                gram = x.T @ x
                x = x.addmm(x, gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), beta=3.4445)
            matrix.data.mul_(1 - group["lr"] * group["decay"])
            matrix.data.sub_(x, alpha=0.2 * group["lr"] * max(matrix.shape) ** 0.5)


def fit(
    network: torch.nn.Module,
    loss_of_next_batch: Callable[[], torch.Tensor],
    course: Course,
    *,
    rate: float,
) -> None:
    """Train with Muon on the hidden matrices and AdamW on the rest; resume from a checkpoint."""
    steps, checkpoint, rate = course.steps, course.checkpoint, rate * course.batches**0.25
    named = dict(network.named_parameters())
    hidden = [named.pop(name) for name in list(named) if "kernels." in name]
    rates = rate, 0.75 * rate
    optimisers: list[torch.optim.Optimizer] = [
        Muon(hidden, decay=0.05),
        torch.optim.AdamW(named.values(), rates[1], weight_decay=0, fused=True),
    ]
    parts, done = [network, *optimisers], 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, map_location=DEVICE)
        for part, state in zip(parts, states):
            part.load_state_dict(state)  # type: ignore[attr-defined]
    progress = tqdm(range(done + 1, steps + 1), checkpoint.stem, mininterval=30)
    average = 0.0
    for step in progress:
        for optimiser, peak in zip(optimisers, rates):
            optimiser.param_groups[0]["lr"] = peak * min(step / 100, 1.01 - step / steps)
        loss = loss_of_next_batch()
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            optimiser.step()
        average += (loss.item() - average) / min(step - done, 300)
        progress.set_postfix_str(f"loss {average:.4f}", refresh=False)
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            with replacing(checkpoint) as draft:
                torch.save([step, *(part.state_dict() for part in parts)], draft)  # type: ignore[attr-defined]
    network.eval()


def echoed(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Each batch several times, some steps apart: cutting them costs most."""
    recent: deque[Batch] = deque(maxlen=(_ECHOES - 1) * _ECHO_GAP + 1)
    for batch in batches:
        recent.append(batch)
        yield from list(recent)[::-_ECHO_GAP]


def low_precision(network: torch.nn.Module) -> torch.autocast:
    """A context in which a network in training computes in bfloat16, where that is faster."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16 and network.training)


def as_array(tensor: torch.Tensor) -> Floats:
    """A tensor's values, from any device."""
    return tensor.detach().cpu().numpy()


class Stack(torch.nn.Module):
    """The weights of one network of a model file: hidden layers, and a last one without ReLU."""

    def __init__(self, taps: Sequence[int], channels: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.kernels = torch.nn.ParameterList(
            torch.randn(count * inputs, width) * (2 / (count * inputs)) ** 0.5
            for count, inputs, width in zip(taps, channels, channels[1:])
        )
        self.biases = torch.nn.ParameterList(torch.zeros(width) for width in channels[1:])
        self.last = torch.nn.Parameter(torch.randn(channels[-1], outputs) * 0.05)
        self.last_bias = torch.nn.Parameter(torch.zeros(outputs))
        self._taps = [*taps, 1]

    def layers(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each layer's kernel (taps, inputs, outputs) and bias."""
        kernels = [k.unflatten(0, (n, -1)) for k, n in zip([*self.kernels, self.last], self._taps)]
        return list(zip(kernels, [*self.biases, self.last_bias]))

    def export(self, name: str) -> dict[str, Floats]:
        """The arrays of a model file."""
        return {key: as_array(tensor) for key, tensor in _named(name, self.layers())}

    def start_from(self, arrays: dict[str, Floats], name: str) -> None:
        """Take over the layers of a model file that fit. Further outputs keep their values."""
        for key, tensor in _named(name, self.layers()):
            if key in arrays and arrays[key].shape[:-1] == tensor.shape[:-1]:
                stored = torch.as_tensor(arrays[key]).float()
                tensor.data[..., : stored.shape[-1]] = stored


def _named(name: str, layers: Sequence[Sequence[torch.Tensor]]) -> list[tuple[str, torch.Tensor]]:
    return [
        (f"{name}.{index}.{part}", tensor)
        for index, layer in enumerate(layers)
        for part, tensor in zip(PARTS, layer)
    ]


def normalised(pictures: torch.Tensor, parts: torch.Tensor) -> torch.Tensor:
    """As `detection.learned.network.normalised`, for a batch."""
    mean = parts.mean(dim=(1, 2, 3), keepdim=True)
    variance = parts.square().mean(dim=(1, 2, 3), keepdim=True) - mean**2
    return (pictures - mean) / (variance.clamp(min=0).sqrt() + CONTRAST_FLOOR)


def convolve(x: torch.Tensor, taps: torch.Tensor, bias: torch.Tensor, stride: int) -> torch.Tensor:
    """Apply a (side², inputs, outputs) kernel, padded as `detection.learned.network` pads it."""
    side = round(len(taps) ** 0.5)
    weights = taps.reshape(side, side, *taps.shape[1:]).permute(3, 2, 0, 1)
    if side == 4:
        x = torch.nn.functional.pad(x, (0, 2, 0, 2))
    weights = weights.contiguous(memory_format=torch.channels_last)
    return torch.nn.functional.conv2d(x, weights, bias, stride, side % 2)
