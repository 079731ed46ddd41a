"""Subscriptions that hear every publisher, and the joining of messages with their metadata."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, Generic, TypeVar

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from lp_attention.ros.interface import COMPRESSED, IMAGE, Topic
from lp_attention.ros.messages import nanoseconds
from lp_attention.ros.runtime.in_place import in_place_image_type
from lp_attention.ros.runtime.routes import ROUTES

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:
    from rclpy.qos_event import SubscriptionEventCallbacks

Metadata = TypeVar("Metadata", bound=tuple[Any, ...])
_METADATA_KEPT = 32
_BUSY_POLLS, _IDLE_POLLS = 8, 3
"""Polls between looks at the graph: while messages come, and for a silent topic of no frames."""


def message_type(topic: Topic) -> Any:
    """The class of a topic's messages. Raises ImportError where its package is missing."""
    module, _, name = topic.type.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)


def installed(topic: Topic) -> bool:
    """Whether the package of an optional topic's type is there."""
    try:
        message_type(topic)
    except ImportError:
        return False
    return True


def qos(depth: int, *, reliable: bool = True, latched: bool = False) -> Any:
    """A profile that keeps the last `depth` messages."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Input:
    """A subscription that is reliable whenever all its publishers are.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses
    large frames. With `history`, it also takes what latching publishers sent earlier.
    With `in_place`, Images come as `ImageView`. With `lossy`, it is best-effort in any case.
    """

    def __init__(
        self,
        node: Any,
        topic: Topic,
        callback: Callable[[Any], None],
        *,
        depth: int,
        history: bool = False,
        raw: bool = False,
        in_place: bool = False,
        lossy: bool = False,
    ) -> None:
        self.name = node.resolve_topic_name(topic.name)
        self.wanted = True
        """Whether the node has a use for it now. `poll` acts on a change."""
        self.publishers = 0
        self.received = 0
        self._node, self._topic, self._callback = node, topic, callback
        self._depth, self._history, self._raw = depth, history or topic.latched, raw
        self._frames = topic.type in (IMAGE.type, COMPRESSED.type)
        self._in_place = in_place and topic.type == IMAGE.type
        self._lossy, self._mode = lossy, (not lossy, topic.latched)
        self._subscription: Any = None
        self._mismatched: set[str] = set()
        self._polls = self._received_by_poll = 0

    @property
    def reliable(self) -> bool:
        """Whether lost messages are sent again."""
        return self._mode[0]

    def poll(self) -> None:
        """Subscribe, unsubscribe, or follow a change among the publishers."""
        if not self.wanted:
            self.close()
            return
        self._polls += 1
        busy, self._received_by_poll = self.received > self._received_by_poll, self.received
        if busy and self._subscription and self.publishers and self._polls % _BUSY_POLLS:
            return
        if self._subscription and not self._frames and not busy and self._polls % _IDLE_POLLS:
            return
        node = self._node
        published = node.count_publishers(self.name)
        found = node.get_publishers_info_by_topic(self.name) if published else []
        self._mismatched = {each.topic_type for each in found} - {self._topic.type}
        offers = [each.qos_profile for each in found if each.topic_type == self._topic.type]
        self.publishers = len(offers)
        reliable = all(q.reliability != ReliabilityPolicy.BEST_EFFORT for q in offers)
        reliable &= not self._lossy
        latched = all(q.durability == DurabilityPolicy.TRANSIENT_LOCAL for q in offers)
        if offers and (mode := (reliable, latched and self._history)) != self._mode:
            self._mode = mode
            self.close()
        if (
            self._frames
            and not found
            and not self._subscription
            and ROUTES.worth_waiting_for_camera()
        ):
            return
        if self._frames and ROUTES.move_to_udp(self.name, [each.endpoint_gid for each in found]):
            self.close()
        if self._subscription is None:
            self._subscription = self._subscribe()

    def close(self) -> None:
        """Unsubscribe until the next `poll`."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def deepen(self, depth: int) -> None:
        """Queue at least this many messages from now on."""
        if depth > self._depth:
            self._depth = depth
            self.close()
            self.poll()

    def silence(self) -> str:
        """Why nothing may be arriving."""
        if self._mismatched:
            return f"{self.name} carries {', '.join(self._mismatched)}, not {self._topic.type}."
        if self.publishers:
            return f"{self.name} has a publisher, but nothing arrives."
        return f"Nobody publishes {self.name}."

    def _subscribe(self) -> Any:
        return self._node.create_subscription(
            in_place_image_type() if self._in_place else message_type(self._topic),
            self._topic.name,
            self._receive,
            qos(self._depth, reliable=self._mode[0], latched=self._mode[1]),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=self._raw,
        )

    def _receive(self, message: Any) -> None:
        """Take all that is queued. Humble's executor would take one message between two frames."""
        for taken in range(1, self._depth + 1):
            if self._subscription is None:
                return
            self.received += 1
            self._node.guarded(self.name, self._callback, message)
            if taken == self._depth or not (pair := self._take()):
                return
            message = pair[0]

    def _take(self) -> Any:
        """The next message and its metadata, taken as `rclpy.wait_for_message` takes one."""
        if (subscription := self._subscription) is None:
            return None
        with subscription.handle:
            return subscription.handle.take_message(subscription.msg_type, self._raw)


class Pairing(Generic[Metadata]):
    """Joins each message with the metadata that starts with its stamp. Either may come first."""

    def __init__(self, deliver: Callable[[Any, Metadata | None], None]) -> None:
        self._deliver = deliver
        self._metadata: dict[int, Metadata] = {}
        self.waiting: Any = None
        """The newest message, if its metadata has not come."""

    def add_metadata(self, metadata: Metadata) -> None:
        if self.waiting is not None and nanoseconds(self.waiting.header.stamp) == metadata[0]:
            self.release(metadata)
            return
        self._metadata[metadata[0]] = metadata
        if len(self._metadata) > _METADATA_KEPT:
            del self._metadata[next(iter(self._metadata))]

    def add(self, message: Any) -> None:
        try:
            self.release()
        finally:
            # If the last one is refused for lack of metadata, this one must still get its own.
            self.waiting = message
            if (
                metadata := self._metadata.pop(nanoseconds(message.header.stamp), None)
            ) is not None:
                self.release(metadata)

    def release(self, metadata: Metadata | None = None) -> None:
        """Deliver the waiting message, if there is one."""
        message, self.waiting = self.waiting, None
        if message is not None:
            self._deliver(message, metadata)
