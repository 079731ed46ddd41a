"""Spreading work over the processor's cores."""

from __future__ import annotations

import itertools
import mmap
import multiprocessing
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_SLOT_BYTES = 32 * 2**20
_SLOTS_A_WORKER = 3
_inherited: list[Any] = []
"""In a worker, the function and the slots."""


def spare_cores() -> int:
    """The cores that this process may use, less its own. Without `fork` there are none."""
    return len(os.sched_getaffinity(0)) - 1 if hasattr(os, "sched_getaffinity") else 0


def mapped(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, but some items ahead, in forked processes. `function` must not use PyTorch.

    Results return through shared memory, since a pipe is too slow for batches of pictures.
    """
    workers = spare_cores()
    if workers < 2:
        yield from map(function, items)
        return
    slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range(_SLOTS_A_WORKER * workers)]
    pending: deque[tuple[int, Future[bytes]]] = deque()

    def oldest() -> Result:
        slot, future = pending.popleft()
        return pickle.loads(future.result() or slots[slot])

    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _inherited.extend, ([function, slots],))
    try:
        for slot, item in zip(itertools.cycle(range(len(slots))), items):
            pending.append((slot, pool.submit(_work, item, slot)))
            if len(pending) == len(slots):
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def _work(item: Any, slot: int) -> bytes:
    """The pickled result if it is too large for its slot, and otherwise nothing."""
    function, slots = _inherited[-2:]
    pickled = pickle.dumps(function(item), pickle.HIGHEST_PROTOCOL)
    if len(pickled) > _SLOT_BYTES:
        return pickled
    slots[slot][: len(pickled)] = pickled
    return b""
