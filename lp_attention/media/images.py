"""Reading image files and folders of them as people have them, and writing pictures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.encodings import Frame, bits_in_use, to_8_bits
from lp_attention.retina.image_files import decompress

MAX_FILE_BYTES = 512 * 2**20
_ENDINGS = "jpg jpeg jpe jfif png tif tiff webp bmp gif pbm pgm ppm pnm"
SUFFIXES = frozenset(f".{ending}" for ending in _ENDINGS.split())


def read_image(path: Path, *, grey: bool = False) -> Pixels:
    """An image file as uint8 BGR, or as grey. It is turned as its EXIF tag says.

    What is transparent becomes mid-grey. 16-bit pixels are scaled by the bits that they use.
    """
    try:
        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            raise InputError(f"image files hold at most {MAX_FILE_BYTES >> 20} MB.")
        with path.open("rb") as file:
            # A pipe has no size.
            data = file.read(size or MAX_FILE_BYTES)
        # OpenCV either keeps alpha or heeds the EXIF tag.
        tagged = data.startswith(b"\xff\xd8") or b"eXIf" in data or b"EXIF" in data
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR if tagged else cv2.IMREAD_UNCHANGED
        pixels = decompress(data, flags)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    image = _opaque(pixels)
    if image.ndim == 2:
        return image if grey else Frame(image).bgr()
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if grey else image


def write_image(path: Path, image: Pixels) -> None:
    """Write a picture in the format that its suffix names."""
    try:
        data = cv2.imencode(path.suffix, image)[1]
        with replacing(path) as draft:
            draft.write_bytes(data.tobytes())
    except cv2.error as error:
        raise InputError(f"{path}: no image format has this suffix. Use .png or .jpg.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


class ImageFolder:
    """The images in a folder and its subfolders, in natural order. Hidden files are left out.

    `paths` are the files with an image's suffix, in either case. `skipped` has a line for each
    other file, and for each image that turned out to be unreadable.
    """

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder.")
        files = sorted(visible_files(folder), key=natural_order)
        self.paths = [path for path in files if path.suffix.lower() in SUFFIXES]
        self.skipped = {
            path: f"{path}: not an image." for path in files if path.suffix.lower() not in SUFFIXES
        }

    def read(self, *, grey: bool = False) -> Iterator[tuple[Path, Pixels]]:
        """Each readable image in turn, as `read_image` gives it."""
        for path in self.paths:
            try:
                yield path, read_image(path, grey=grey)
            except InputError as error:
                self.skipped[path] = str(error)


def natural_order(path: Path) -> list[int | str]:
    """A sort key that puts frame_9 before frame_10."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def visible_files(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Those in a folder and its subfolders. Links to folders are followed, each once."""
    visited = visited or set()
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from visible_files(path, visited)


def _opaque(pixels: Pixels) -> Pixels:
    """uint8 grey or BGR, of 8 or 16 bits with or without alpha."""
    image = pixels
    if pixels.dtype == np.uint16:
        bits = bits_in_use(pixels)
        image = to_8_bits(pixels, bits + bits % 2)
    if image.ndim == 2 or image.shape[2] == 3:
        return image
    image, alpha = Frame(image).bgr(), pixels[..., 3]
    solid = np.iinfo(alpha.dtype).max
    # Writers that have no use for the fourth channel fill it with zeros.
    if alpha.min() == solid or not alpha.any():
        return image
    weight = alpha.astype(np.float32) / np.float32(solid)
    return cv2.blendLinear(image, np.full_like(image, OUTSIDE), weight, 1 - weight)
