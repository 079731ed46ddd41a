"""What every node has: checked parameters, guarded callbacks, diagnostics, and being held."""

from __future__ import annotations

import re
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.node import Node

from lp_attention.core.errors import InputError
from lp_attention.core.secrets import scrubbed
from lp_attention.ros.interface import (
    DIAGNOSTICS,
    PAUSED,
    PIPELINE,
    TF_STATIC,
    NodeInterface,
    Topic,
)
from lp_attention.ros.runtime.batches import BatchedInput
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.inputs import Input, message_type, qos
from lp_attention.ros.runtime.lifecycle import Managed
from lp_attention.ros.runtime.parameters import Parameters
from lp_attention.ros.settings import NodeSettings

_POLL_EVERY = 0.25
_REPEAT_AFTER = 10.0
"""Seconds between log lines about the same source of trouble."""
_COMPLAINT_LASTS = 3.0
_FAULT_LASTS = 60.0
"""Seconds for which an error of our own stays in the diagnostics."""
_FIXED_FRAMES_KEPT = 100
"""Messages. A robot has several publishers of them, and the bag player stands for all."""
_STARTING = 2.5
"""Seconds in which discovery explains any silence, so that none is logged."""


class Source(Protocol):
    """An input, which is closed during a pause."""

    def poll(self) -> None: ...
    def close(self) -> None: ...


class BaseNode(Node, Managed):
    """A node with the given interface. Its ROS parameters override `defaults`.

    It is `paused` while either the operator or its lifecycle holds it, and may start so.
    """

    interface: ClassVar[NodeInterface]
    pausable: ClassVar[bool] = True

    def __init__(self, defaults: NodeSettings | None = None) -> None:
        # From Kilted on, rclpy also destroys a node that failed to start, which needs these two.
        self._inputs: list[Source] = []
        self.unwatched: set[Any] = set()
        """Subscriptions whose messages their owners take, so that none wakes the executor."""
        with _checking_names(self.interface.name):
            Node.__init__(
                self, self.interface.name, automatically_declare_parameters_from_overrides=True
            )
        self._checked = Parameters(self, self.interface, defaults or NodeSettings(), self.adjust)
        self.paused = self.finished = False
        self._operator_pause, self._state = False, "active"
        self._simulated = self.get_parameter("use_sim_time").value
        self.failure = ""
        """Why the node finished, if that is an error."""
        # Timers keep real time, so that diagnostics still come while a simulator's clock stands.
        self._steady, self._started = Clock(clock_type=ClockType.STEADY_TIME), time.monotonic()
        self._working_timers: list[Any] = []
        self._paused_timers: list[Any] = []
        self._complaint, self._complained_at, self._rejected = "", 0.0, 0
        self._fault, self._faulted_at, self._faults = "", 0.0, 0
        self._logged_at: dict[str, float] = {}
        self._problem = ""
        self._diagnostics = self.advertise(DIAGNOSTICS)
        self.create_timer(1.0, self._report, clock=self._steady)
        self.every(_POLL_EVERY, self.poll)
        if self.pausable:
            self._pause_input = Input(self, PAUSED, lambda m: self.on_pause(m.data), depth=1)
            self._pause_input.poll()
        if self.settings.managed and self.interface.name in PIPELINE:
            self.offer_lifecycle()
            self._state = "unconfigured"
            BaseNode.set_paused(self, True)

    @property
    def subscriptions(self) -> Iterator[Any]:
        """Those that an executor is to serve."""
        return (each for each in super().subscriptions if each not in self.unwatched)

    @property
    def settings(self) -> NodeSettings:
        """The present values of all settings."""
        return self._checked.settings

    def now(self) -> float:
        """The node's clock, in seconds."""
        # Unless simulated, it is the system's, which rclpy takes fifty times as long to read.
        return self.get_clock().now().nanoseconds * 1e-9 if self._simulated else time.time()

    def resolved(self, name: str) -> str:
        """A topic's full name, after remapping."""
        with _checking_names(name):
            return self.resolve_topic_name(name)

    def advertise(self, topic: Topic, depth: int = 10) -> Any:
        """A reliable publisher. A latched one keeps its last message, or all the fixed frames."""
        if topic.latched:
            depth = _FIXED_FRAMES_KEPT if topic == TF_STATIC else 1
        profile = qos(depth, latched=topic.latched)
        with _checking_names(topic.name):
            return self.create_publisher(message_type(topic), topic.name, profile)

    def listen(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        *,
        depth: int = 1,
        history: bool = False,
        raw: bool = False,
        in_place: bool = False,
        wanted: bool = True,
    ) -> Input:
        """A subscription that is closed during a pause. By default it keeps the newest message."""
        with _checking_names(topic.name):
            source = Input(
                self, topic, callback, depth=depth, history=history, raw=raw, in_place=in_place
            )
        source.wanted = wanted
        self.add_input(source)
        return source

    def listen_in_batches(
        self,
        topic: Topic,
        callback: Callable[[Any, float], None],
        *,
        names: Sequence[str] = (),
        newest_only: bool = False,
        history: bool = False,
        wanted: bool = True,
    ) -> BatchedInput:
        """As `listen`, for a fast topic. Call its `drain` whenever its messages are needed."""
        with _checking_names(topic.name):
            source = BatchedInput(
                self,
                topic,
                callback,
                names=names,
                newest_only=newest_only,
                history=history,
            )
        source.wanted = wanted
        self.add_input(source)
        return source

    def add_input(self, source: Source) -> None:
        """Open an input, and keep it open but for pauses."""
        if not self.paused:
            source.poll()
        self._inputs.append(source)

    def destroy_node(self) -> None:
        for source in self._inputs:
            source.close()
        super().destroy_node()

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        """A timer that stands still during a pause. One that was cancelled before stays so."""
        name = callback.__name__.strip("_")
        timer = self.create_timer(period, lambda: self.guarded(name, callback), clock=self._steady)
        self._working_timers.append(timer)
        if self.paused:
            timer.cancel()
            self._paused_timers.append(timer)
        return timer

    def guarded(self, source: str, callback: Callable[..., None], *arguments: Any) -> None:
        """Call back. Whatever goes wrong is reported, and costs only this one message."""
        try:
            callback(*arguments)
        except InputError as error:
            self.complain(source, str(error))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{place.filename.rpartition('/')[2]}:{place.lineno}"
            source = f"{source}: unexpected {type(error).__name__} at {where}"
            self._fault = " ".join(f"{source}: {str(error)[:500]}".split())
            self._faulted_at, self._faults = time.monotonic(), self._faults + 1
            self._warn(source, self._fault)

    def complain(self, source: str, text: str) -> None:
        """Report input that was refused, in the diagnostics and now and then in the log."""
        self._complaint = " ".join(f"{source}: {text[:500]}".split())
        self._complained_at, self._rejected = time.monotonic(), self._rejected + 1
        self._warn(source, self._complaint)

    def on_pause(self, paused: bool) -> None:
        """Take in a word on `attention/paused`."""
        self.hold(operator=paused)

    def enter_state(self, state: str) -> None:
        self._state = state
        self.hold(operator=self._operator_pause)

    def hold(self, *, operator: bool) -> None:
        """Begin or end the operator's pause. Work goes on only if the node is also active."""
        self._operator_pause = operator
        if (paused := operator or self._state != "active") != self.paused:
            self.set_paused(paused)

    def set_paused(self, paused: bool) -> None:
        """Stop or start all work but the diagnostics. `hold` calls it at each change."""
        self.paused = paused
        if paused:
            self._paused_timers = [each for each in self._working_timers if not each.is_canceled()]
        for timer in self._paused_timers:
            timer.cancel() if paused else timer.reset()
        for source in self._inputs:
            source.close() if paused else source.poll()

    def poll(self) -> None:
        """Follow changes in the graph."""
        self._simulated = self.get_parameter("use_sim_time").value
        for source in self._inputs:
            source.poll()

    def adjust(self, settings: NodeSettings, changed: set[str]) -> None:
        """Act on parameters that are about to change. An InputError refuses them."""

    def health(self) -> Health:
        """How the last second went."""
        return Health("", {})

    def stop(self) -> None:
        """Finish, while messages can still be sent."""

    def _report(self) -> None:
        # Apart, so that a fault in judging our health is reported like any other.
        found = [Health("", {})]
        if self.pausable:
            self.guarded("diagnostics", self._pause_input.poll)
        if not self.paused:
            self.guarded("diagnostics", lambda: found.append(self.health()))
        self.guarded("diagnostics", self._publish_health, *found[-1])

    def _publish_health(self, problem: str, values: dict[str, object]) -> None:
        if time.monotonic() - self._complained_at < _COMPLAINT_LASTS and self._complaint:
            problem = f"{self._complaint} {problem}".strip()
        elif problem != self._problem and time.monotonic() - self._started > _STARTING:
            if not problem:
                self.get_logger().info("All is well again.")
            if not problem or self._warn("health", problem):
                self._problem = problem
        if not self._diagnostics.get_subscription_count():
            return
        values = {**values, "rejected messages": self._rejected, "internal errors": self._faults}
        level = DiagnosticStatus.WARN if problem else DiagnosticStatus.OK
        if self._fault and time.monotonic() - self._faulted_at < _FAULT_LASTS:
            level, problem = DiagnosticStatus.ERROR, f"{self._fault} {problem}".strip()
        holds = ["paused"] * self._operator_pause + [self._state] * (self._state != "active")
        status = DiagnosticStatus(
            level=level,
            name=f"{self.get_namespace().rstrip('/')}/{self.get_name()}".lstrip("/"),
            message=scrubbed(problem) or ", ".join(holds) or "running",
            hardware_id="lp_attention",
            values=[KeyValue(key=key, value=scrubbed(str(value))) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _warn(self, source: str, text: str) -> bool:
        now = time.monotonic()
        if now - self._logged_at.get(source, -_REPEAT_AFTER) < _REPEAT_AFTER:
            return False
        self._logged_at[source] = now
        self.get_logger().warning(scrubbed(text))
        return True


def cause_of(error: Exception) -> str:
    """An error of rcl, on one line and without the places in its source."""
    return " ".join(re.sub(r", at \S+:\d+", "", str(error)).split())


@contextmanager
def _checking_names(name: str) -> Iterator[None]:
    try:
        yield
    except (NameValidationException, RuntimeError, ValueError) as error:
        raise InputError(f"{name!r}: {cause_of(error)}") from error
