"""The optimisation loop that both networks share, with checkpoints."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import torch
from tqdm import tqdm

from lp_attention.core.files import replacing

_CHECKPOINT_STEPS = 2000


def fit(
    network: torch.nn.Module,
    loss_of_next_batch: Callable[[], torch.Tensor],
    steps: int,
    checkpoint: Path,
    *,
    rate: float,
) -> None:
    """Train with Muon on the hidden matrices and AdamW on the rest; resume from `checkpoint`."""
    named = dict(network.named_parameters())
    hidden = [named.pop(name) for name in list(named) if name.startswith("kernels.")]
    rates = rate, 0.75 * rate
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(hidden, rates[0], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(named.values(), rates[1], weight_decay=0, fused=True),
    ]
    parts, done = [network, *optimisers], 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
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


def kernel(
    taps: int, inputs: int, outputs: int, *, in_use: int | None = None
) -> torch.nn.Parameter:
    """A (taps · inputs, outputs) matrix with He's initialisation."""
    scale = (2 / ((in_use or taps) * inputs)) ** 0.5
    return torch.nn.Parameter(torch.randn(taps * inputs, outputs) * scale)


def convolve(x: torch.Tensor, taps: torch.Tensor, stride: int) -> torch.Tensor:
    """Apply a (side², inputs, outputs) kernel, padded as `detection.learned.network` pads it."""
    side = round(len(taps) ** 0.5)
    weights = taps.reshape(side, side, *taps.shape[1:]).permute(3, 2, 0, 1)
    if side == 4:
        x = torch.nn.functional.pad(x, (0, 2, 0, 2))
    weights = weights.to(x.dtype).contiguous(memory_format=torch.channels_last)
    return torch.nn.functional.conv2d(x, weights, None, stride, side % 2)
