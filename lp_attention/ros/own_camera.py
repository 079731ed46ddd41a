"""The camera of `camera.source`, which a node opens itself so that no frame need cross DDS."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import cv2
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from lp_attention.core.arrays import Pixels
from lp_attention.core.secrets import without_secrets
from lp_attention.media.live_camera import LiveCamera
from lp_attention.media.sources import connector
from lp_attention.ros.interface import COMPRESSED, Topic
from lp_attention.ros.messages import image_message, time_message
from lp_attention.ros.runtime.node import BaseNode


class OwnCamera:
    """Calls back with the newest frame and a header, on the node's thread.

    Frames go out on `topic` only while it has a subscriber, such as the view or the recorder.
    """

    def __init__(
        self, node: BaseNode, topic: Topic, callback: Callable[[Pixels, Any], None]
    ) -> None:
        self._node, self._callback, self._settings = node, callback, node.settings.source
        self.name = without_secrets(self._settings.source)
        self._publisher = node.advertise(topic, depth=2)
        self._compressed = topic.type == COMPRESSED.type
        self._camera: LiveCamera | None = None
        node.add_input(self)

    def poll(self) -> None:
        """Open the camera, unless it is open."""
        if self._camera is None:
            self._camera = LiveCamera(connector(self._settings), self._wake)
        # A frame that came before the executor did could not wake it.
        self._take()

    def close(self) -> None:
        """Release the camera until the next `poll`."""
        if self._camera is not None:
            self._camera.close()
            self._camera = None

    def silence(self) -> str:
        """Why nothing may be arriving."""
        return (self._camera and self._camera.problem) or f"{self.name} is being opened."

    def _wake(self) -> None:
        if executor := self._node.executor:
            executor.create_task(self._take)

    def _take(self) -> None:
        if shot := self._camera and self._node.executor and self._camera.take():
            stamp = max(0.0, self._node.now() - (time.monotonic() - shot.arrived))
            header = Header(stamp=time_message(stamp), frame_id=self._settings.frame_id)
            self._node.guarded(self.name, self._deliver, shot.pixels, header)

    def _deliver(self, pixels: Pixels, header: Any) -> None:
        self._callback(pixels, header)
        if not self._publisher.get_subscription_count():
            return
        if self._compressed:
            message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
            message.data.frombytes(cv2.imencode(".jpg", pixels)[1].tobytes())
        else:
            message = image_message(pixels, header)
        self._publisher.publish(message)
