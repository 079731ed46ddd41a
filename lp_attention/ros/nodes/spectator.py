"""The node with which `lp_attention demo` watches the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lp_attention.core.arrays import Pixels
from lp_attention.retina.encodings import Decoder
from lp_attention.ros.interface import AIM_ERRORS, DIAGNOSTICS, PANEL, PEOPLE, NodeInterface
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire.clouds import PERSON, read_points


class SpectatorNode(BaseNode):
    """Passes on each panel with its time, and keeps what the summary needs."""

    interface = NodeInterface("demo", "", (PANEL, PEOPLE, AIM_ERRORS, DIAGNOSTICS), (), ())
    pausable = False

    def __init__(self, on_panel: Callable[[Pixels, float], None]) -> None:
        super().__init__()
        self._on_panel, self._decoder = on_panel, Decoder()
        self._began: float | None = None
        self.error: Exception | None = None
        """What `on_panel` raised. The fault is not the message's, so it ends the demo."""
        self.elapsed = 0.0
        """Seconds from the first panel to the last."""
        self.attended: dict[int, float] = {}
        """When each id first had the gaze."""
        self.closest: list[float] = []
        """For each simulated person, the smallest aim error so far, in degrees."""
        self.reports: dict[str, Any] = {}
        """The last diagnostic status of each node."""
        self.listen(PANEL, self._on_image, depth=5)
        self.listen(PEOPLE, self._on_people)
        self.listen(AIM_ERRORS, self._on_errors)
        self.listen(DIAGNOSTICS, self._on_report, depth=20)

    def _on_image(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        self._began = stamp if self._began is None else self._began
        self.elapsed = stamp - self._began
        try:
            self._on_panel(self._decoder.decode(message).pixels, self.elapsed)
        except Exception as error:
            self.error, self.finished = error, True

    def _on_people(self, cloud: Any) -> None:
        for person in read_points(cloud, PERSON.names):
            if person["attended"]:
                self.attended.setdefault(person["id"], self.elapsed)

    def _on_errors(self, message: Any) -> None:
        self.closest = list(map(min, message.data, self.closest or message.data))

    def _on_report(self, message: Any) -> None:
        for status in message.status:
            namespace, _, node = status.name.rpartition("/")
            if namespace == self.get_namespace().lstrip("/"):
                self.reports[node] = status
