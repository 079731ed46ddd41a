"""A bag as one stream of frames, with all else that it says to gaze."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from lp_attention.core.errors import InputError
from lp_attention.media.bag_requests import BagRequests
from lp_attention.media.bag_topics import BagTopics, choose_topics, messages
from lp_attention.media.bags import TF, Bag, Record
from lp_attention.media.depth_images import DepthImages
from lp_attention.media.one_camera import OneCamera
from lp_attention.media.replay import Instruction, Joints, Odometry, Picture, Replay, yaw_of
from lp_attention.media.video import DEFAULT_RATE, Note
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.encodings import Decoder, refuse_tiny
from lp_attention.settings import Settings, camera_on_topic

_Event = Picture | Joints | Odometry | Instruction


def replay_bag(bag: Bag, settings: Settings, note: Note, wanted: str = "") -> Replay:
    """`wanted` names the camera in a bag that has several."""
    for line in bag.damage:
        note(line)
    topics = choose_topics(bag, settings, note, wanted)
    length = bag.topics[topics.camera].messages
    rate = (length - 1) / bag.duration if length > 1 and bag.duration else DEFAULT_RATE
    events = _Reader(bag, topics, settings, note).events()
    return Replay(events, min(max(rate, 1.0), 120.0), length)


class _Reader:
    def __init__(self, bag: Bag, topics: BagTopics, settings: Settings, note: Note) -> None:
        self._bag, self._topics, self._note = bag, topics, note
        self._calibration = Calibration(camera_on_topic(settings.camera, topics.camera))
        # The calibration holds from the first frame, even if it was recorded later.
        for message in islice(messages(bag, topics.info), 1):
            self._calibration.update(message)
        # A camera that starts with 16UC1 is taken only if the user has named it.
        self._decoder = Decoder("" if topics.camera in bag.cameras() else topics.camera)
        self._depth = DepthImages(cache(lambda text: note(f"{topics.depth}: {text}")))
        self._requests = BagRequests(settings.head.base_frame)
        self._cameras, self._clash = OneCamera(), ""

    def events(self) -> Iterator[_Event]:
        bag, topics = self._bag, self._topics
        fixed = [name for name in bag.of_type(TF) if "static" in name and topics.requests]
        frames, skipped, first_error = 0, 0, ""
        for record in bag.records([*topics[:-1], *topics.requests, *fixed]):
            try:
                event = self._read(record)
            except InputError as error:
                skipped, first_error = skipped + 1, first_error or f"{record.topic}: {error}"
                continue
            frames += isinstance(event, Picture)
            if event is not None:
                yield event
        if not frames:
            raise InputError(first_error or f"{bag.path}: {topics.camera} has no messages.")
        if self._clash:
            self._note(f"{topics.camera}: {self._clash}")
        if skipped:
            self._note(f"skipped {skipped} unreadable messages. The first was on {first_error}")
        if topics.info and self._calibration.source != "camera_info":
            self._note(f"the camera model is from {self._calibration.source}.")

    def _read(self, record: Record) -> _Event | None:
        topics, message, now = self._topics, self._bag.decode(record), record.time_ns / 1e9
        if kind := topics.requests.get(record.topic):
            return Instruction(record.topic, partial(self._requests.apply, kind, message, now))
        if record.type == TF:
            self._requests.add_fixed_frames(message)
            return None
        header = message.header
        stamp_ns = header.stamp.sec * 10**9 + header.stamp.nanosec
        if record.topic == topics.joints:
            return Joints(message.name, message.position.tolist(), stamp_ns / 1e9, now)
        if record.topic == topics.odometry:
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            return Odometry(place.x, place.y, yaw_of(turn), stamp_ns / 1e9, now)
        if record.topic == topics.depth:
            self._depth.add(message)
        elif record.topic == topics.info:
            if not self._cameras.describes_another(header):
                self._calibration.update(message)
        elif self._cameras.admits(message, now):
            self._clash = self._clash or self._cameras.clash(now)
            frame, self._requests.optical_frame = self._decoder.decode(message), header.frame_id
            refuse_tiny(*(size := frame.pixels.shape[1::-1]))
            times = stamp_ns or record.time_ns, record.time_ns
            camera, depth = self._calibration.camera(*size), self._depth.nearest(header)
            return Picture(frame, camera, *times, header.frame_id, depth)
        return None
