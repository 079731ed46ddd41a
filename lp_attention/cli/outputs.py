"""Where `lp_attention run` sends each frame's result: a window, a video, a bag and JSON lines."""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any

from lp_attention.attention import Result
from lp_attention.cli.records import person_record
from lp_attention.core.arrays import Pixels
from lp_attention.core.secrets import without_secrets
from lp_attention.media.drawing import draw_panel, draw_people, draw_view
from lp_attention.media.replay import Picture, Replay
from lp_attention.media.sources import Pace
from lp_attention.media.steady import SteadyBoxes
from lp_attention.media.video_writer import VideoWriter
from lp_attention.media.window import Window
from lp_attention.people.events import Event
from lp_attention.people.face import Face

_WIDEST_VIDEO, _WIDEST_GIF, _WIDEST_IN_BAG = 1920, 640, 1280
_LONGEST_SLEEP = 0.05


class Outputs:
    """Those that `args` asks for. They stay open until `stack` closes."""

    def __init__(
        self,
        args: argparse.Namespace,
        replay: Replay,
        stack: ExitStack,
        interrupted: Callable[[], bool],
    ) -> None:
        self._args, self._replay, self._stack, self._interrupted = args, replay, stack, interrupted
        self._steady, self._pace, self._opened = SteadyBoxes(), Pace(), False
        self._stamp = 0.0
        self._held: dict[str, Any] | None = None
        """A recording's line waits for the next frame, since the last one ends every visit."""
        title = f"lp_attention: {without_secrets(args.source)}"
        self._window = stack.enter_context(Window(title)) if args.show else None

    def ended(self) -> bool:
        """Whether the user wants no more frames."""
        return self._interrupted() or bool(self._window and self._window.closed())

    def open(self) -> None:
        """Create the files. That waits for the first frame, so that a bad input leaves none."""
        if self._opened:
            return
        self._opened, args = True, self._args
        if args.video:
            self._video = self._stack.enter_context(VideoWriter(args.video, self._replay.rate))
        if args.bag:
            # Only bags need rosbags.
            from lp_attention.media.bags import BagWriter
            from lp_attention.media.result_bag import write_result

            self._write_bag = partial(write_result, self._stack.enter_context(BagWriter(args.bag)))

    def add(self, picture: Picture, result: Result, attended: int) -> None:
        """Send on what a frame gave. `attended` is an id, or 0."""
        args, seconds = self._args, picture.time_ns / 1e9
        people = result.people
        if (args.video or args.show or args.bag) and not (args.debug or args.panel):
            people = self._steady.update(people, seconds)
        seen = picture.frame, result.cortex, result.findings.candidates, people

        @cache
        def draw(widest: int, panel: bool = args.panel) -> Pixels:
            width = min(widest, picture.camera.width)
            if panel:
                return draw_panel(*seen, attended=attended)
            if args.debug:
                return draw_view(*seen, attended=attended, width=width)
            return draw_people(picture.frame, people, attended=attended, width=width)

        if args.video:
            is_gif = args.video.suffix.lower() == ".gif"
            self._video.write(draw(_WIDEST_GIF if is_gif else _WIDEST_VIDEO), seconds)
        if args.bag:
            self._write_bag(picture, result, attended, draw(_WIDEST_IN_BAG, False))
        if self._window:
            while not self._replay.live and (wait := self._pace.wait(seconds)) and not self.ended():
                time.sleep(min(wait, _LONGEST_SLEEP))
            self._window.show(draw(_WIDEST_VIDEO))
        self._stamp = picture.stamp_ns / 1e9
        self._print(result.faces, result.people, result.events)

    def add_events(self, events: list[Event], now: float) -> None:
        """Send on what happened while no frame came."""
        self._stamp = now
        if events:
            self._print([], [], events)

    def finish(self, end_visits: Callable[[float], list[Event]]) -> None:
        """Let everyone leave, with a recording's last frame or after a camera's."""
        events = end_visits(self._stamp)
        # The other outputs must be completed though the pipe has closed. `main` reports that.
        with suppress(BrokenPipeError):
            if self._held is None:
                self.add_events(events, self._stamp)
            else:
                self._held["events"] += [event._asdict() for event in events]
                print(json.dumps(self._held))

    def _print(self, faces: list[Face], people: list[Face], events: list[Event]) -> None:
        if not self._args.json:
            return
        record: dict[str, Any] | None = {
            "stamp": self._stamp,
            "faces": list(map(person_record, faces)),
            "people": list(map(person_record, people)),
            "events": [event._asdict() for event in events],
        }
        if not self._replay.live:
            record, self._held = self._held, record
        if record:
            print(json.dumps(record), flush=self._replay.live or self._args.show)
