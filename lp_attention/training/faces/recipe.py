"""The whole of training: corpus, bodies, bank, hard negatives, verifier, calibration."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from lp_attention.core.arrays import Floats
from lp_attention.detection.learned.bank import Bank
from lp_attention.detection.model_file import ModelFile
from lp_attention.retina.grid import Grid
from lp_attention.training.faces.bank import GAMMA, train_bank
from lp_attention.training.faces.bodies import train_bodies
from lp_attention.training.faces.calibration import calibrate
from lp_attention.training.faces.corpus import Corpus, build_shard
from lp_attention.training.faces.fitting import DEVICE, Course
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.sources import Labeller, Role, Source
from lp_attention.training.faces.verifier import train_verifier

_BANK_PARTS = {"fovea": 1.0, "heads": 1.2, "rings": 0.8}
"""Steps for each step of the fovea's model, from which the others start."""


def train_faces(
    sources: Sequence[Source],
    teachers: tuple[Path, Path | None],
    start: dict[str, Floats],
    work: Path,
    *,
    body_steps: int,
    bank_steps: int,
    verifier_steps: int,
    batches: int,
    seed: int,
) -> ModelFile:
    """Train the face models on from the arrays in `start`, which may be empty.

    The `teachers` are YuNet and YOLOX, which the body model needs. Each stage keeps its result
    in `work`, and a rerun goes on from it.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if DEVICE.type == "cuda":
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
    cv2.setNumThreads(1)
    work.mkdir(parents=True, exist_ok=True)
    rooms = next(source.folder for source in sources if source.role is Role.ROOMS)
    labeller = Labeller(*teachers, rooms, seed)
    corpus = Corpus([build_shard(source, labeller, work) for source in sources])
    info = {
        "gamma": GAMMA,
        "seed": seed,
        "body_steps": body_steps,
        "bank_steps": bank_steps,
        "verifier_steps": verifier_steps,
        "batches": batches,
    }

    def course(name: str, steps: float) -> Course:
        return Course(math.ceil(steps), batches, work / f"{name}.pt", seed)

    arrays = dict(start)
    with DEVICE:
        if labeller.body_teacher and body_steps:
            arrays |= train_bodies(corpus, start, course("bodies", body_steps))
        for part, share in _BANK_PARTS.items():
            arrays |= train_bank(corpus, part, arrays, course(part, share * bank_steps))
        bank = Bank(ModelFile("learned", info, arrays), Grid())
        negatives = Negatives(corpus, bank, work / "negatives.npy", seed)
        arrays |= train_verifier(corpus, negatives, start, course("verifier", verifier_steps))
    arrays |= calibrate(corpus, bank, arrays)
    return ModelFile("learned", info, {k: a.astype(np.float16) for k, a in arrays.items()})
