"""The pictures that people look at: who is there, how they were found, and the panel."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import SEEN, Candidate, Eyes, Kind
from lp_attention.media.canvas import DARK, FONT, WHITE, Canvas, Edges, resized
from lp_attention.media.canvas import Colour as Colour
from lp_attention.people.face import Face
from lp_attention.retina.cortex import Cortex, layout
from lp_attention.retina.encodings import Frame
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE, WINDOW_SIDE
from lp_attention.retina.unwarp import retinal_image

# Okabe and Ito's palette, in BGR, which colour-blind people can tell apart.
FOVEA: Colour = (233, 180, 86)
ATTENDED: Colour = (66, 228, 240)
FACE: Colour = (115, 200, 0)
PROPOSED: Colour = (0, 159, 230)
REJECTED: Colour = (0, 70, 213)
MOTION: Colour = (167, 121, 204)
OWNED: Colour = (178, 114, 0)
VOICE = MOTION
COLOURS = (FOVEA, ATTENDED, FACE, PROPOSED, REJECTED, MOTION, OWNED, WHITE, DARK)
_LINE_HEIGHT, _GAP = 20, 4
_RETINAL_WIDTH = 480


def draw_people(
    frame: Frame, people: Iterable[Face], *, attended: int = 0, width: int | None = None
) -> Pixels:
    """The camera image in BGR, `width` pixels wide, with a box and an id for each person.

    Those who face the camera get a whole box, and the others its corners. `attended` is the id to
    set apart. A face with id 0 was found in a single photo, and is labelled with its score.
    """
    canvas = Canvas(frame, width)
    _draw_people(canvas, people, attended, scores=False)
    return canvas.image


def draw_view(
    frame: Frame,
    cortex: Cortex,
    candidates: Iterable[Candidate] = (),
    faces: Sequence[Face] = (),
    *,
    attended: int = 0,
    width: int | None = None,
) -> Pixels:
    """As `draw_people`, for debugging: with the fovea, the spots, the candidates and the eyes."""
    canvas, seen_eyes = Canvas(frame, width), []
    for found in candidates:
        canvas.box(_around(found.u, found.v, found.width, found.height), _colour(found))
        seen_eyes.append(found.eyes)
    _draw_look(canvas, cortex)
    _draw_people(canvas, faces, attended, scores=True)
    seen_eyes += [face.eyes for face in faces]
    _draw_eyes(canvas, [eyes for eyes in seen_eyes if eyes is not None])
    return canvas.image


def draw_panel(
    frame: Frame,
    cortex: Cortex,
    candidates: Iterable[Candidate] = (),
    faces: Sequence[Face] = (),
    *,
    attended: int = 0,
    height: int = 270,
    caption: str = "",
) -> Pixels:
    """The camera, cortical and retinal views side by side, each `height` pixels high, in BGR."""
    # The rows below these come and go with the look.
    camera, cortical = cortex.camera, cortex.pack()[: layout(cortex.grid).shape[0]]
    width = max(1, round(camera.width * height / camera.height))
    views = {
        "camera": draw_view(frame, cortex, candidates, faces, attended=attended, width=width),
        "cortical image": cortical,
        "what the retina saw": draw_retinal(cortex, min(width, _RETINAL_WIDTH)),
    }
    widths = width, round(cortical.shape[1] * height / cortical.shape[0]), width
    shape = height + _LINE_HEIGHT, sum(widths) + 2 * _GAP, 3
    panel = np.full(shape, DARK[0], np.uint8)
    left = 0
    for (title, view), across in zip(views.items(), widths):
        panel[_LINE_HEIGHT:, left : left + across] = Frame(resized(view, (across, height))).bgr()
        heading = f"{title}   {caption}" if title == "camera" else title
        strip = panel[:_LINE_HEIGHT, left : left + across]
        cv2.putText(strip, heading, (_GAP, _LINE_HEIGHT - 6), FONT, 0.4, WHITE, 1, cv2.LINE_AA)
        left += across + _GAP
    return panel


def draw_voice(picture: Pixels, right: float) -> Pixels:
    """Add a dial, seen from above, whose hand is `right` radians from the camera's axis."""
    rows, columns = picture.shape[:2]
    radius, stroke = max(min(rows, columns) // 12, 2), max(columns // 320, 1)
    x, y = columns // 2, rows - radius - 2 * stroke
    tip = round(x + radius * math.sin(right)), round(y - radius * math.cos(right))
    cv2.circle(picture, (x, y), radius, DARK, cv2.FILLED, cv2.LINE_AA)
    cv2.arrowedLine(picture, (x, y), tip, VOICE, stroke, cv2.LINE_AA, tipLength=0.3)
    cv2.putText(
        picture, "voice", (x - radius * 2 // 3, y + radius * 3 // 5), FONT, radius / 60, WHITE
    )
    return picture


def draw_retinal(cortex: Cortex, width: int = _RETINAL_WIDTH) -> Pixels:
    """The frame as the rings and the fovea saw it, in BGR."""
    height = max(1, round(cortex.camera.height * width / cortex.camera.width))
    return Frame(retinal_image(cortex, width, height)).bgr()


def _draw_people(canvas: Canvas, people: Iterable[Face], attended: int, *, scores: bool) -> None:
    for person in sorted(people, key=lambda person: person.id == attended):
        chosen, facing = 0 < person.id == attended, person.facing
        colour = ATTENDED if chosen else FACE
        edges = person.x, person.y, person.x + person.width, person.y + person.height
        (canvas.box if facing or not person.id else canvas.corners)(edges, colour, 2 + chosen)
        words = [f"#{person.id}"] if person.id else []
        words += ["facing"] if facing and person.id else []
        words += ["speaking"] if person.speaking else []
        words += [f"{person.score:.2f}"] if scores or not person.id else []
        plate = VOICE if person.speaking else colour
        canvas.label(*canvas.point(person.x, person.y), " ".join(words), plate)


def _around(u: float, v: float, width: float, height: float) -> Edges:
    return u - width / 2, v - height / 2, u + width / 2, v + height / 2


def _draw_look(canvas: Canvas, cortex: Cortex) -> None:
    """The fovea as a circle with a cross, and each spot by its corners."""
    grid, look = cortex.grid, cortex.look
    canvas.circle(look.u, look.v, max(grid.fovea / 2, grid.inner) * look.pitch, FOVEA)
    canvas.cross(look.u, look.v, FOVEA)
    for spot in look.spots:
        side = spot.size * SPOT_SIDE / SPOT_OBJECT
        canvas.corners(_around(spot.u, spot.v, side, side), WHITE)
    for window in look.windows:
        side = window.pitch * (grid.fovea if window.wide else WINDOW_SIDE)
        canvas.corners(_around(window.u, window.v, side, side), FOVEA)


def _draw_eyes(canvas: Canvas, pairs: Sequence[Eyes]) -> None:
    """Mark every eye, and show the first ownership map in the bottom left corner."""
    for eyes in pairs:
        canvas.cross(*eyes.left, WHITE)
        canvas.cross(*eyes.right, WHITE)
    maps = [(eyes.ownership, eyes.occluded) for eyes in pairs if eyes.ownership is not None]
    if not maps or not maps[0][0].size:
        return
    ownership, occluded = maps[0]
    rows, columns = canvas.image.shape[:2]
    width = max(1, columns // 4)
    height = max(1, min(rows // 3, width * ownership.shape[0] // ownership.shape[1]))
    share = np.clip(ownership, 0, 1)[..., None]
    shades = (share * OWNED + (1 - share) * REJECTED).astype(np.uint8)
    inset = cv2.resize(shades, (width, height), interpolation=cv2.INTER_NEAREST)
    inset[:, width // 2] = WHITE
    canvas.image[-height:, :width] = inset
    canvas.label(0, rows - height, f"eyes {1 - occluded:.0%} seen", WHITE)


def _colour(candidate: Candidate) -> Colour:
    if candidate.kind not in (Kind.MOTION, Kind.PROPOSED):
        return FACE if candidate.presence >= SEEN else REJECTED
    return MOTION if candidate.kind is Kind.MOTION else PROPOSED
