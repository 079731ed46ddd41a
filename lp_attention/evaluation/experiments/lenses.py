"""Faces at the centre and near the corners of frames from real lenses."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np
import yaml

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import UNMOVED
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.camera import Camera
from lp_attention.sim.rendering import Card, Renderer
from lp_attention.sim.scene import WALL_COUNT, Portrait
from lp_attention.training.examples import read_rooms
from lp_attention.training.eye_data import read_portraits, shipped_split

INSET = 0.1
"""A face near a corner is this share of the frame's width and height from it."""
_FACE_PIXELS = 48  # At the centre. Faces near a corner stand at the same distance.
_FACES, _FRAMES = 8, 45


def run(data: Path, splits: int) -> Results:
    """Show the same faces at the centre and near the corners, for a second and a half each."""
    files = sorted((data / "camera_info").glob("*.yaml"))
    if not files:
        raise InputError(f"{data / 'camera_info'}: no calibration file ends in .yaml.")
    cameras = list(map(read_camera, files))
    portraits = shipped_split(read_portraits(data / "eyes"))[1]
    rooms = read_rooms(data / "rooms", held_out=True)
    attention, values = Attention(), np.empty((splits, len(cameras), 6))
    for seed, index in np.ndindex(splits, len(cameras)):
        rng, camera = np.random.default_rng(seed), cameras[index]
        walls = [rooms[i] for i in rng.choice(len(rooms), WALL_COUNT)]
        renderer = Renderer(camera, [cv2.cvtColor(w, cv2.COLOR_GRAY2BGR) for w in walls], 2, seed)
        cards = [portraits[i].on_a_card() for i in rng.choice(len(portraits), _FACES)]
        corners = np.resize(corner_pixels(camera), (_FACES, 2))
        errors = np.array(
            [
                [bearing_error(attention, renderer, camera, *pair) for pair in zip(cards, pixels)]
                for pixels in (np.tile((camera.cx, camera.cy), (_FACES, 1)), corners)
            ]
        )
        off_axis = np.degrees(np.arccos(camera.rays(corners)[:, 2])).mean()
        found = np.isfinite(errors)
        medians = [np.median(row[hit]) if hit.any() else np.nan for row, hit in zip(errors, found)]
        close = np.sum(errors[1] < 1) / max(int(found[1].sum()), 1)
        values[seed, index] = off_axis, *found.mean(axis=1), *medians, close
    columns = {"Corner off axis (°)": ".0f", "Recall, centre": ".1%", "Recall, corner": ".1%"}
    columns |= {"Median error, centre (°)": ".2f", "Median error, corner (°)": ".2f"}
    rows = [file.stem for file in files]
    table = Table("Recall and bearing", "Lens", rows, columns | {"Corner within 1°": ".1%"}, values)
    return Results({"lenses": table})


def read_camera(path: Path) -> Camera:
    """A calibration as camera_calibration writes it."""
    try:
        info = yaml.safe_load(path.read_bytes()) or {}
        fx, _, cx, _, fy, cy = map(float, info["camera_matrix"]["data"][:6])
        distortion = tuple(map(float, info["distortion_coefficients"]["data"]))
        width, height = int(info["image_width"]), int(info["image_height"])
        return Camera(
            width, height, fx, fy, cx + 0.5, cy + 0.5, info["distortion_model"], distortion
        )
    except KeyError as error:
        raise InputError(f"{path}: not a camera calibration, since it has no {error}.") from error
    except (yaml.YAMLError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: not a camera calibration ({cause}).") from error


def corner_pixels(camera: Camera) -> Floats:
    """The four places near the corners."""
    shares = [(x, y) for x in (INSET, 1 - INSET) for y in (INSET, 1 - INSET)]
    return np.array(shares) * (camera.width, camera.height)


def bearing_error(
    attention: Attention, renderer: Renderer, camera: Camera, portrait: Portrait, pixel: Floats
) -> float:
    """Degrees from the reported face to one that stands behind `pixel`; infinite if missed."""
    pose = Kinematics(HeadSettings()).pose((0.0, 0.0), 0.0, UNMOVED)
    ray = camera.rays(pixel)[0]
    place = pose.turn(*(ray * FACE_SIZE * camera.fx / _FACE_PIXELS))
    attention.reset()
    for index in range(_FRAMES):
        frame = renderer.render(pose, [Card(portrait, place, False)], (0.0, 0.0))
        faces = attention.step(frame, index / 30, camera=camera).faces
    centres = np.array([(face.x + face.width / 2, face.y + face.height / 2) for face in faces])
    near = [centre for centre in centres if math.dist(centre, pixel) < _FACE_PIXELS / 2]
    return math.degrees(math.acos(min(1, camera.rays(near[0])[0] @ ray))) if near else math.inf
