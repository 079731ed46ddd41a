"""Markers for rviz: remembered people, the gaze ray, the voice and explored space."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from lp_attention.media import drawing
from lp_attention.ros.messages import point_message, rotated
from lp_attention.wire import clouds

_LIFETIME = Duration(sec=2)
_RAY_LENGTH, _SHELL_RADIUS = 1.0, 0.6
_FADE_TIME = 20.0
_UNEXPLORED = np.array([0.35, 0.35, 0.35])


def people_markers(cloud: Any) -> list[Any]:
    """A ball and an id for each person. Those out of view are faint."""
    markers = []
    for person in clouds.read_points(cloud, clouds.PERSON.names):
        name, (x, y, z) = int(person["id"]), (person[axis] for axis in "xyz")
        colour = drawing.ATTENDED if person["attended"] else drawing.FACE
        ball = _marker(cloud.header, "people", name, Marker.SPHERE, (0.2, 0.2, 0.24))
        ball.pose.position = point_message((x, y, z))
        ball.color = _colour(colour, 1.0 if person["in_view"] else 0.4)
        label = _marker(cloud.header, "ids", name, Marker.TEXT_VIEW_FACING, (0, 0, 0.16))
        label.pose.position, label.text = point_message((x, y, z + 0.24)), f"#{name}"
        label.color = _colour(colour)
        markers += [ball, label]
        if person["speaking"]:
            halo = _marker(cloud.header, "speaking", name, Marker.SPHERE, (0.34, 0.34, 0.38))
            halo.pose.position, halo.color = ball.pose.position, _colour(drawing.VOICE, 0.4)
            markers.append(halo)
    return markers


def gaze_marker(gaze: Any, people: Any) -> Any:
    """An arrow along the optical axis, as long as the attended person is far."""
    place = gaze.pose.position
    origin, length = np.array([place.x, place.y, place.z]), _RAY_LENGTH
    for person in clouds.read_points(people, clouds.PERSON.names) if people else ():
        if person["attended"]:
            length = max(0.2, math.dist(origin, [person[axis] for axis in "xyz"]) - 0.1)
    ray = _marker(gaze.header, "gaze", 0, Marker.ARROW, (0.012, 0.04, 0.08))
    tip = origin + rotated(gaze.pose.orientation, np.array([0, 0, length]))
    ray.points, ray.color = [point_message(origin), point_message(tip)], _colour(drawing.FOVEA)
    return ray


def voice_marker(heard: Any) -> Any:
    """An arrow from the head's base towards the voice."""
    arrow = _marker(heard.header, "voice", 0, Marker.ARROW, (_RAY_LENGTH, 0.03, 0.03))
    arrow.pose, arrow.color = heard.pose, _colour(drawing.VOICE)
    return arrow


def explored_marker(cloud: Any) -> Any:
    """A shell of dots round the head, which fade from blue to grey once they are out of view."""
    shell = _marker(cloud.header, "explored", 0, Marker.SPHERE_LIST, (0.015, 0.015, 0.015))
    fresh, shell.color = np.array(drawing.FOVEA[::-1]) / 255, _colour(drawing.FOVEA)
    for each in clouds.read_points(cloud, clouds.DIRECTION.names):
        shell.points.append(point_message(each[axis] * _SHELL_RADIUS for axis in "xyz"))
        share = math.exp(-max(each["unseen"], 0) / _FADE_TIME)
        red, green, blue = (share * fresh + (1 - share) * _UNEXPLORED).tolist()
        shell.colors.append(ColorRGBA(r=red, g=green, b=blue, a=1.0))
    return shell


def _marker(header: Any, space: str, number: int, kind: int, size: tuple[float, ...]) -> Any:
    x, y, z = map(float, size)
    # With a zero stamp rviz takes the newest transform, whatever clock the camera is on.
    return Marker(
        header=Header(frame_id=header.frame_id),
        ns=space,
        id=number % 2**31,
        type=kind,
        scale=Vector3(x=x, y=y, z=z),
        lifetime=_LIFETIME,
    )


def _colour(bgr: drawing.Colour, alpha: float = 1.0) -> Any:
    blue, green, red = (part / 255 for part in bgr)
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)
