"""The whole of training: corpus, bank, hard negatives, verifier, calibration."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np
import torch

from lp_attention.detection.learned.bank import Bank
from lp_attention.detection.model_file import ModelFile
from lp_attention.retina.grid import Grid
from lp_attention.training.faces.bank import train_bank
from lp_attention.training.faces.calibration import calibrate
from lp_attention.training.faces.corpus import Corpus, Sources, build_corpus
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.verifier import train_verifier


def train_faces(
    sources: Sources, work: Path, *, bank_steps: int, verifier_steps: int, seed: int
) -> ModelFile:
    """Train the face models. Each stage keeps its result in `work`, and a rerun goes on from it."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    work.mkdir(parents=True, exist_ok=True)
    build_corpus(sources, work, seed)
    corpus = Corpus(work)
    arrays = train_bank(corpus, "fovea", bank_steps, work, seed)
    arrays |= train_bank(corpus, "rings", math.ceil(bank_steps / 5), work, seed)
    bank = Bank(arrays, Grid())
    negatives = Negatives(corpus, bank, work / "negatives.npy", seed)
    arrays |= train_verifier(corpus, negatives, verifier_steps, work / "verifier.pt", seed)
    arrays |= calibrate(corpus, bank, arrays)
    info = {"seed": seed, "bank_steps": bank_steps, "verifier_steps": verifier_steps}
    return ModelFile("learned", info, {k: a.astype(np.float16) for k, a in arrays.items()})
