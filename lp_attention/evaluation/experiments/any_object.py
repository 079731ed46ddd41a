"""Training on forty crops of a rigid object, and finding it in new scenes."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.eigen.models import as_model_file
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.training.examples import Examples, read_rooms
from lp_attention.training.held_out import measure
from lp_attention.training.objects import Recipe, train_object
from lp_attention.training.pasting import paste

OBJECTS = (
    ("coffee", np.s_[10:390, 80:490]),
    ("camera", np.s_[120:220, 230:330]),
    ("astronaut", np.s_[0:290, 350:470]),
    ("logo", np.s_[:, :]),
    ("page", np.s_[0:70, 0:160]),
)
"""In scikit-image's pictures: a cup, a camera, a model of a shuttle, a logo and a heading."""
_CROPS, _SCENES = 40, 100


def run(data: Path, splits: int) -> Results:
    """The splits take the objects in turn."""
    rooms, new_rooms = (read_rooms(data / "rooms", held_out=held) for held in (False, True))
    values = []
    for seed in range(splits):
        rng, thing = np.random.default_rng(seed), rigid_object(seed % len(OBJECTS))
        backgrounds = [rooms[index] for index in rng.choice(len(rooms), _CROPS)]
        examples = Examples([loose_crop(thing, room, rng) for room in backgrounds], backgrounds)
        model = as_model_file(*train_object(examples, Recipe(), rng), {"object_size": 0.2})
        values.append([measure(model, Examples([thing], new_rooms), _SCENES, rng)])
    columns = {"Object patches": ".1%", "Background patches": ".1%", "Best candidate": ".1%"}
    table = Table(
        "A rigid object pasted in unseen rooms",
        "Training",
        [f"{_CROPS} crops"],
        columns | {"False in a scene": ".2f"},
        np.array(values),
    )
    return Results({"objects": table})


def rigid_object(index: int) -> Pixels:
    """One of `OBJECTS`, in grey."""
    import skimage.data

    name, window = OBJECTS[index]
    picture = getattr(skimage.data, name)()[window]
    return cv2.cvtColor(picture[..., :3], cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture


def loose_crop(thing: Pixels, room: Pixels, rng: np.random.Generator) -> Pixels:
    """The object pasted in a room, and cut out again with a box that is a little off."""
    scene, box = paste(thing, room, rng)
    middle = rng.normal(box[:2], 0.02 * box.size)
    return cv2.getRectSubPix(scene, (round(box.width), round(box.height)), middle.tolist())
