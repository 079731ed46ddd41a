"""The verifier on portraits: how well it tells yaw, and whether it finds every group alike."""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from lp_attention.attention import Attention
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.photo import search_photo
from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.footage import Footage
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.faces.poses import pose_in_name

_TIGHT_FACE = 0.85
"""The side of the face over that of a FairFace crop."""


def head_pose(attention: Attention, footage: Footage, data: Path) -> Table:
    """Mean errors in degrees on `pointing`: people of Pointing'04 who were not trained on."""
    paths, errors = ImageFolder(data / "pointing").paths[:: footage.every], []
    for path in paths:
        photo = read_image(path)
        camera = Camera.from_hfov(photo.shape[1], photo.shape[0], 70)
        for face in search_photo(attention.detector, photo, camera)[:1]:
            if face.score > 0.5:
                errors.append(np.subtract((face.yaw, face.pitch), pose_in_name(path)))
    yaw, pitch = np.degrees(np.abs(errors)).mean(axis=0)
    return {OURS: {"photos": len(paths), "found": len(errors), "yaw_deg": yaw, "pitch_deg": pitch}}


def groups(attention: Attention, footage: Footage, data: Path) -> Table:
    """The verifier's recall by the publishers' race groups, on `fairface`'s `val`.

    Each crop is set into a grey room, since it shows nothing around the face.
    """
    found = defaultdict(list)
    with (data / "fairface" / "fairface_label_val.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:: footage.every]
    rooms = [footage.room(index, (320, 240))[..., 1].copy() for index in range(32)]
    camera, grid = Camera.from_hfov(320, 240, 70), attention.detector.grid
    aim = Candidate(160, 120, 32 * _TIGHT_FACE, 32 * _TIGHT_FACE, 0)
    for index, row in enumerate(rows):
        scene, crop = rooms[index % len(rooms)], read_image(data / "fairface" / row["file"])
        scene[104:136, 144:176] = cv2.resize(crop, (32, 32))[..., 1]
        read = SampledCortex(scene, grid, camera, Look(0, 0, 1)).patch
        (verdict,) = attention.detector.verify_closely([aim], camera, read)
        found[row["race"]].append(verdict.score > 0.5)
    return {
        race: {"faces": len(hits), "recall": np.mean(hits)} for race, hits in sorted(found.items())
    }
