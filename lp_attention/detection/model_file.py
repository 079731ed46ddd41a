"""Model files: a zip of numpy arrays with a JSON header. Loading one runs no code."""

from __future__ import annotations

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20
SHIPPED = Path(__file__).parents[1] / "models"


class ModelFile(NamedTuple):
    """`kind` names the code that reads the arrays; `info` holds its scalars and text."""

    kind: str
    info: dict[str, Any]
    arrays: dict[str, Floats]


def write_model(path: Path, model: ModelFile) -> None:
    """Write a model file. An existing one stays whole until the new one is complete."""
    header = {"format": FORMAT_VERSION, "kind": model.kind, "info": model.info}
    contents: dict[str, Any] = {"header": np.array(json.dumps(header)), **model.arrays}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **contents)


def read_model(path: Path) -> ModelFile:
    """Read a model file, or say in one line why it cannot be read."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: model files hold at most {MAX_BYTES >> 20} MB.")
        with np.load(path, allow_pickle=False) as contents:
            arrays = dict(contents)
        header = json.loads(str(arrays.pop("header")))
        if header["format"] != FORMAT_VERSION:
            raise InputError(
                f"{path}: model format {header['format']} is unknown to this release, "
                f"which reads format {FORMAT_VERSION}. Upgrade lp_attention."
            )
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds numbers that are not finite")
        return ModelFile(str(header["kind"]), dict(header["info"]), arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: damaged, or not a model file ({error}).") from error
