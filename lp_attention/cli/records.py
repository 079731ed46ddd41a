"""Faces as the commands print them in JSON."""

from __future__ import annotations

from typing import Any

from lp_attention.detection.candidates import Eyes
from lp_attention.people.face import Face


def person_record(person: Face) -> dict[str, Any]:
    """A face or a person that is followed."""
    box = box_record(person.x, person.y, person.width, person.height, person.score, person.eyes)
    pose = {"yaw": round(person.yaw, 3), "pitch": round(person.pitch, 3)}
    return {"id": person.id, **box, "facing": person.facing, **pose, "speaking": person.speaking}


def box_record(
    x: float, y: float, width: float, height: float, score: float, eyes: Eyes | None
) -> dict[str, Any]:
    """A box by its top-left corner, to a hundredth of a pixel, with the eyes if they were found."""
    box = {"x": x, "y": y, "width": width, "height": height}
    record: dict[str, Any] = {name: round(float(value), 2) for name, value in box.items()}
    record["score"] = round(float(score), 6)
    if eyes is not None:
        record["eyes"] = {
            "left": [round(float(value), 2) for value in eyes.left],
            "right": [round(float(value), 2) for value in eyes.right],
            "occluded": round(float(eyes.occluded), 3),
        }
    return record
