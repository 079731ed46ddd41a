"""The view node: pictures and markers for people to look at."""

from __future__ import annotations

import math
import time
from functools import partial
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from lp_attention.core.arrays import Pixels
from lp_attention.media.drawing import draw_panel, draw_people, draw_retinal, draw_view, draw_voice
from lp_attention.media.one_camera import OneCamera
from lp_attention.media.steady import SteadyBoxes
from lp_attention.retina.encodings import Decoder
from lp_attention.retina.sampling import SampledCortex
from lp_attention.ros.cameras import decoder_for, image_topic
from lp_attention.ros.interface import (
    CANDIDATES,
    CORTICAL,
    EXPLORED,
    FACES,
    GAZE,
    HEARD,
    IMAGE,
    IN_VIEW,
    MARKERS,
    OWNERSHIP,
    PANEL,
    PEOPLE,
    RETINAL,
    SAMPLING,
    VIEW,
    VIEWER,
    Topic,
)
from lp_attention.ros.markers import explored_marker, gaze_marker, people_markers, voice_marker
from lp_attention.ros.messages import image_message, nanoseconds, rotations, unpack_cortex
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire.clouds import read_candidates, read_faces
from lp_attention.wire.metadata import Sampling
from lp_attention.wire.requests import rotation_matrix

_NEEDS = {
    VIEW: (IMAGE, IN_VIEW, FACES, GAZE, HEARD),
    RETINAL: (CORTICAL, SAMPLING),
    PANEL: (IMAGE, CORTICAL, SAMPLING, CANDIDATES, IN_VIEW, FACES, OWNERSHIP),
    MARKERS: (PEOPLE, GAZE, EXPLORED, HEARD),
}
_DEBUG_NEEDS = {**_NEEDS, VIEW: (IMAGE, SAMPLING, CANDIDATES, IN_VIEW, FACES, OWNERSHIP)}
_LATEST_ONLY = (OWNERSHIP, PEOPLE, GAZE, EXPLORED, HEARD)
_FRAMES_KEPT = 8
_OWNERSHIP_LASTS, _VOICE_LASTS = 10**9, 3 * 10**8
_FRAME_ASKS_EARLY = 0.005


class ViewNode(BaseNode):
    """Gathers the messages that share a stamp, and draws a frame once all of them have come."""

    interface = VIEWER

    def __init__(self) -> None:
        super().__init__()
        self._outputs = {topic: self.advertise(topic, depth=2) for topic in _NEEDS}
        self._wanted: list[Topic] = []
        self._debugging = False
        self._one = OneCamera()
        self._optical: str | None = None
        self._frames: dict[int, dict[Topic, Any]] = {}
        self._latest: dict[Topic, Any] = {}
        self._decoder, self._meter = decoder_for(self), Meter()
        rotations()
        self._steady_boxes = SteadyBoxes()
        self._due = {"pictures": 0.0, "markers": 0.0}
        self._shown: set[tuple[str, int]] = set()
        self._sources = {
            topic: self.listen(
                image_topic(self) if topic is IMAGE else topic,
                partial(self._on_message, topic),
                depth=1 if topic in _LATEST_ONLY else 2,
                in_place=topic is IMAGE,
                wanted=False,
            )
            for topic in dict.fromkeys(sum(_NEEDS.values(), ()))
        }

    def poll(self) -> None:
        self._debugging = self.settings.view.debug
        self._wanted = [t for t, each in self._outputs.items() if each.get_subscription_count()]
        needs = _DEBUG_NEEDS if self._debugging else _NEEDS
        for topic, source in self._sources.items():
            source.wanted = any(topic in needs[output] for output in self._wanted)
        if not self._wanted:
            self._frames.clear()
        super().poll()

    def health(self) -> Health:
        values = self._meter.read()
        del values["dropped frames"]
        values["subscribed to"] = ", ".join(topic.name for topic in self._wanted) or "nothing"
        lacking = [each for each in self._sources.values() if each.wanted and not each.publishers]
        return Health(lacking[0].silence() if lacking and self._meter.silent else "", values)

    def _on_message(self, topic: Topic, message: Any) -> None:
        if topic in _LATEST_ONLY:
            self._latest[topic] = message
            if topic is GAZE and MARKERS in self._wanted and self._take_turn("markers"):
                self._draw_markers()
            return
        if topic in (CORTICAL, CANDIDATES, IN_VIEW, FACES):
            self._optical = message.header.frame_id
        elif topic is IMAGE and not self._is_ours(message):
            return
        if topic is SAMPLING:
            message = Sampling.read(message.data)
        stamp = message.stamp_ns if topic is SAMPLING else nanoseconds(message.header.stamp)
        parts = self._frames.setdefault(stamp, {})
        parts[topic] = message
        if len(self._frames) > _FRAMES_KEPT:
            del self._frames[next(iter(self._frames))]
        # With no detector or no gaze_controller there is less to draw, but still a picture.
        if all(
            each in parts or (each in (CANDIDATES, IN_VIEW, FACES) and not source.publishers)
            for each, source in self._sources.items()
            if source.wanted and each not in _LATEST_ONLY
        ):
            self._frames.pop(stamp, None)
            if self._take_turn("pictures"):
                self._draw_pictures(parts, stamp)

    def _is_ours(self, image: Any) -> bool:
        """Of several cameras on one topic, the one that the pipeline uses is shown."""
        alone = self._one.admits(image, time.monotonic(), self._sources[IMAGE].publishers)
        if self._one.contested and self._optical is not None:
            return bool(image.header.frame_id == self._optical)
        return alone

    def _take_turn(self, job: str) -> bool:
        now, period = time.monotonic(), 1 / self.settings.view.rate
        if now < self._due[job] - _FRAME_ASKS_EARLY:
            return False
        self._due[job] = max(self._due[job], now - period / 2) + period
        return True

    def _draw_pictures(self, parts: dict[Topic, Any], stamp: int) -> None:
        began, sizes, cortex = time.monotonic(), self.settings.view, None
        header = (parts.get(IMAGE) or parts[CORTICAL]).header
        if CORTICAL in parts and SAMPLING in parts:
            cortex = unpack_cortex(parts[CORTICAL], parts[SAMPLING])
            if RETINAL in self._wanted:
                self._show(RETINAL, draw_retinal(cortex), header)
        if IMAGE in parts:
            frame = self._decoder.decode(parts[IMAGE])
            width = min(sizes.width, frame.pixels.shape[1])
            cloud = parts.get(IN_VIEW) or parts.get(FACES)
            faces, attended = read_faces(cloud) if cloud else ([], 0)
            if VIEW in self._wanted and not self._debugging:
                people = self._steady_boxes.update(faces, stamp * 1e-9)
                picture = draw_people(frame, people, attended=attended, width=width)
                self._show(VIEW, self._with_voice(picture, stamp), header)
            if SAMPLING in parts:
                cortex = cortex or SampledCortex(frame.pixels, *parts[SAMPLING][1:], rgb=frame.rgb)
                candidates = read_candidates(parts[CANDIDATES]) if CANDIDATES in parts else []
                found = [self._with_ownership(each, stamp) for each in candidates]
                faces = [self._with_ownership(f, stamp) if f.id == attended else f for f in faces]
                seen = frame, cortex, found, faces
                if VIEW in self._wanted and self._debugging:
                    self._show(VIEW, draw_view(*seen, attended=attended, width=width), header)
                if PANEL in self._wanted:
                    picture = draw_panel(*seen, attended=attended, height=sizes.panel_height)
                    self._show(PANEL, picture, header)
        self._meter.add(stamp * 1e-9, began)

    def _voice(self, stamp: int) -> Any:
        """The last message on `heard`, if that voice goes on."""
        heard = self._latest.get(HEARD)
        return (
            heard if heard and abs(nanoseconds(heard.header.stamp) - stamp) < _VOICE_LASTS else None
        )

    def _with_voice(self, picture: Pixels, stamp: int) -> Pixels:
        if not (heard := self._voice(stamp)) or GAZE not in self._latest:
            return picture
        sound = rotation_matrix(heard.pose.orientation)[:, 0]
        axis = rotation_matrix(self._latest[GAZE].pose.orientation)[:, 2]
        return draw_voice(picture, math.atan2(axis[1], axis[0]) - math.atan2(sound[1], sound[0]))

    def _with_ownership(self, face: Any, stamp: int) -> Any:
        """Eyes are found a few times a second, so the last map stands for a while."""
        image = self._latest.get(OWNERSHIP)
        if face.eyes and image and abs(nanoseconds(image.header.stamp) - stamp) < _OWNERSHIP_LASTS:
            shades = np.atleast_3d(Decoder().decode(image).pixels)[..., 0]
            return face._replace(eyes=face.eyes._replace(ownership=shades / 255))
        return face

    def _show(self, topic: Topic, picture: Pixels, header: Any) -> None:
        self._outputs[topic].publish(image_message(picture, header))

    def _draw_markers(self) -> None:
        people, explored = self._latest.get(PEOPLE), self._latest.pop(EXPLORED, None)
        markers = people_markers(people) if people else []
        if heard := self._voice(nanoseconds(self._latest[GAZE].header.stamp)):
            markers.append(voice_marker(heard))
        shown, gone = {(marker.ns, marker.id) for marker in markers}, self._shown
        markers += [Marker(ns=ns, id=number, action=Marker.DELETE) for ns, number in gone - shown]
        self._shown = shown
        markers.append(gaze_marker(self._latest[GAZE], people))
        if explored and explored.width:
            markers.append(explored_marker(explored))
        self._outputs[MARKERS].publish(MarkerArray(markers=markers))


def make_nodes() -> list[BaseNode]:
    """The nodes of the `view` executable."""
    return [ViewNode()]
