"""`lp_attention detect`: the faces in photos."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path
from typing import Any

from lp_attention.cli.main import complain
from lp_attention.cli.options import add_settings_options, read_settings, user_path
from lp_attention.cli.records import box_record
from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.detector import Detector
from lp_attention.detection.photo import look_once, search_photo
from lp_attention.media.drawing import draw_people
from lp_attention.media.images import ImageFolder, read_image, write_image
from lp_attention.people.face import Face
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.encodings import SMALLEST_FRAME, Frame
from lp_attention.retina.grid import Grid


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", metavar="IMAGE", help="image files, or folders of them"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON line per image")
    parser.add_argument(
        "--one-look",
        action="store_true",
        help="take a single look at the centre, and miss small faces away from it",
    )
    parser.add_argument(
        "--min-score",
        type=_score,
        default=0.5,
        metavar="S",
        help="lowest score to report, from 0 to 1 (default: %(default)s)",
    )
    parser.add_argument(
        "--draw", type=user_path, metavar="DIR", help="write an annotated copy of each image here"
    )
    add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    settings = read_settings(args)
    # It is the fovea that visits each part of a photo.
    grid = settings.retina if args.one_look or settings.retina.fovea else Grid()
    detector = Detector(settings.detector, grid)
    calibration = Calibration(settings.camera)
    if args.draw:
        args.draw.mkdir(parents=True, exist_ok=True)
    status = 0
    for name in (name for given in args.images for name in _files(given)):
        try:
            image = _read(name)
        except InputError as error:
            status = complain(str(error))
            continue
        camera = calibration.camera(image.shape[1], image.shape[0])
        search = look_once if args.one_look else search_photo
        found = search(detector, image, camera) if min(image.shape[:2]) >= SMALLEST_FRAME else []
        faces = [each for each in found if each.score >= args.min_score]
        print(_json(name, faces) if args.json else _words(name, faces), flush=True)
        if args.draw:
            write_image(
                _new_file(args.draw, Path(name)), draw_people(Frame(image), map(_face, faces))
            )
    return status


def _score(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, not {text!r}")


def _files(name: str) -> list[str]:
    """A folder's images. Any other name stays as it was typed, so that output can be matched."""
    paths = ImageFolder(Path(name)).paths if os.path.isdir(name) else []  # noqa: PTH112
    return [str(path) for path in paths] or [name]


def _read(name: str) -> Pixels:
    shown = without_secrets(name)
    if (shown != name or "://" in name) and not os.path.lexists(name):
        raise InputError(f"{shown}: no such file. For a stream, use lp_attention run.")
    if Path(name).is_dir():
        raise InputError(f"{name}: the folder holds no images.")
    return read_image(Path(name))


def _new_file(folder: Path, source: Path) -> Path:
    """A name that is not taken: images in different folders often share theirs."""
    path, number = folder / f"{source.stem}.faces.jpg", 1
    while path.exists():
        number += 1
        path = folder / f"{source.stem}.faces.{number}.jpg"
    return path


def _face(found: Candidate) -> Face:
    left, top = found.u - found.width / 2, found.v - found.height / 2
    return Face(0, left, top, found.width, found.height, found.score, found.eyes)


def _record(face: Candidate) -> dict[str, Any]:
    left, top = face.u - face.width / 2, face.v - face.height / 2
    return box_record(left, top, face.width, face.height, face.score, face.eyes)


def _json(name: str, faces: list[Candidate]) -> str:
    return json.dumps({"image": name, "faces": [_record(face) for face in faces]})


def _words(name: str, faces: list[Candidate]) -> str:
    line = "  x {x:.0f}  y {y:.0f}  width {width:.0f}  height {height:.0f}  score {score:.2f}"
    return "\n".join([f"{name}: {len(faces)} found", *(line.format(**_record(f)) for f in faces)])
