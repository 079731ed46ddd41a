"""The training photos with their labels, decoded once into files that are mapped into memory."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing
from lp_attention.training.faces.labels import squares, within
from lp_attention.training.faces.poses import fill_poses
from lp_attention.training.faces.sources import LABEL, WHOLE_SCENES, Labeller, Labels, Role, Source


class Corpus:
    """Photos, and the `LABEL` of each face or head in them."""

    def __init__(self, shards: Sequence[tuple[Role, Path]]) -> None:
        self.photos: list[Pixels] = []
        bodies: list[Floats] = []
        labels, counts, roles, folders = [], [], [], []
        for number, (role, shard) in enumerate(shards):
            index = np.load(shard)
            pixels = np.asarray(np.memmap(shard.with_suffix(".bin"), np.uint8, "r"))
            height, width, channels, count, people = index["photos"].T
            parts = np.split(pixels, np.cumsum(height * width * channels)[:-1])
            self.photos += [
                part.reshape((h, w, c) if c == 3 else (h, w))
                for part, h, w, c in zip(parts, height, width, channels)
            ]
            bodies += np.split(index["bodies"], np.cumsum(people)[:-1])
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
        whole = np.isin(self.role, WHOLE_SCENES)
        self.people = [
            _people(*pair) if scene else np.empty((0, 8))
            for scene, *pair in zip(whole, bodies, self.labels_of)
        ]
        """For each photo's people, the centre and size of the body, then of the face or zeros."""
        self.every_head_labelled = whole & [people[:, 6].all() for people in self.people]
        self.every_head_labelled &= any(map(len, bodies))
        self.every_head_labelled |= np.isin(self.role, [Role.HEADS, Role.ROOMS])
        self.held_out = np.isin(self.role, [Role.SCENES, Role.HEADS, Role.ROOMS])
        """Photos that are kept for calibration."""
        self.held_out &= np.arange(len(counts)) % 16 == 0


def build_shard(source: Source, labeller: Labeller, work: Path) -> tuple[Role, Path]:
    """Decode and label a folder's photos, unless `work` already holds the result."""
    # Many sets call their folder `images`.
    where = zlib.crc32(os.fsencode(source.folder.resolve()))
    taught = "bodies" if labeller.body_teacher else "faces"
    shard = work / f"{source.role.name.lower()}-{source.folder.name}-{where:08x}-{taught}.npz"
    if not shard.exists():
        rows, labels, bodies = [], [], []
        with shard.with_suffix(".bin").open("wb") as file:
            for photo, found, people in tqdm(labeller.read(source), shard.stem, mininterval=30):
                grey = bool((photo[::8, ::8, 0] == photo[::8, ::8, 2]).all())
                file.write((photo[..., 1] if grey else photo).tobytes())
                rows.append((*photo.shape[:2], 1 if grey else 3, len(found), len(people)))
                labels.append(found)
                bodies.append(people)
        if not rows:
            raise InputError(f"{source.folder}: it holds no photo that can be used.")
        with replacing(shard) as draft:
            np.savez(
                draft,
                photos=np.array(rows),
                labels=np.concatenate(labels),
                bodies=np.vstack(bodies),
            )
    return source.role, shard


def _people(bodies: Floats, labels: Labels) -> Floats:
    """Each body with the head at its top. A head that is left over gets a body, but no face."""
    heads = labels["box"][labels["head"]]
    people, free = np.c_[bodies[:, :4], np.zeros((len(bodies), 4))], np.ones(len(heads), bool)
    size = squares(heads)[:, 2]
    for person, inside in zip(people, within(heads, bodies).T):
        x, y, width, height = person[:4]
        below_top = (heads[:, 1] - y + height / 2) / size
        fits = inside & free & (below_top < 1.6) & (height < 13 * size) & (width < 7 * size)
        if fits.any():
            best = np.where(fits, np.abs(heads[:, 0] - x) / size + below_top, np.inf).argmin()
            person[4:], free[best] = heads[best], False
    rest = heads[~within(heads, bodies).any(axis=1)]
    rest[:, 1] += 3 * rest[:, 3]
    return np.r_[people, np.c_[rest * (1, 1, 3, 7), np.zeros_like(rest)]]
