"""The training photos with their labels, decoded once into files that are mapped into memory."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.core.files import replacing
from lp_attention.training.faces.labels import squares
from lp_attention.training.faces.poses import fill_poses
from lp_attention.training.faces.sources import LABEL, Labeller, Role, Source


class Corpus:
    """Photos, and the `LABEL` of each face or head in them."""

    def __init__(self, shards: Sequence[tuple[Role, Path]]) -> None:
        self.photos: list[Pixels] = []
        labels, counts, roles, folders = [], [], [], []
        for number, (role, shard) in enumerate(shards):
            index = np.load(shard)
            pixels = np.asarray(np.memmap(shard.with_suffix(".bin"), np.uint8, "r"))
            height, width, channels, count = index["photos"].T
            parts = np.split(pixels, np.cumsum(height * width * channels)[:-1])
            self.photos += [
                part.reshape((h, w, c) if c == 3 else (h, w))
                for part, h, w, c in zip(parts, height, width, channels)
            ]
            labels.append(index["labels"])
            counts += count.tolist()
            roles += [role] * len(count)
            folders += [number] * len(count)
        self.role: Indices = np.array(roles)
        self.folder: Indices = np.array(folders)
        self.labels = np.concatenate(labels, dtype=LABEL)
        fill_poses(self.labels)
        self.photo_of_label = np.repeat(np.arange(len(counts)), counts)
        ends = np.cumsum(counts)[:-1]
        self.labels_of = np.split(self.labels, ends)
        self.squares: list[Floats] = np.split(squares(self.labels["box"]), ends)
        self.every_head_labelled = np.isin(self.role, [Role.HEADS, Role.ROOMS])
        self.held_out = np.isin(self.role, [Role.SCENES, Role.HEADS, Role.ROOMS])
        """Photos that are kept for calibration."""
        self.held_out &= np.arange(len(counts)) % 16 == 0


def build_shard(source: Source, labeller: Labeller, work: Path) -> tuple[Role, Path]:
    """Decode and label a folder's photos, unless `work` already holds the result."""
    # Many sets call their folder `images`.
    where = zlib.crc32(os.fsencode(source.folder.resolve()))
    shard = work / f"{source.role.name.lower()}-{source.folder.name}-{where:08x}.npz"
    if not shard.exists():
        rows, labels = [], []
        with shard.with_suffix(".bin").open("wb") as file:
            for photo, found in tqdm(labeller.read(source), shard.stem, mininterval=30):
                grey = bool((photo[::8, ::8, 0] == photo[::8, ::8, 2]).all())
                file.write((photo[..., 1] if grey else photo).tobytes())
                rows.append((*photo.shape[:2], 1 if grey else 3, len(found)))
                labels.append(found)
        with replacing(shard) as draft:
            np.savez(draft, photos=np.array(rows), labels=np.concatenate(labels))
    return source.role, shard
