"""The sim_head node: the simulator on the node's clock."""

from __future__ import annotations

import math
import time
from typing import Any

import cv2
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import Float64MultiArray, Header
from std_srvs.srv import SetBool

from lp_attention.ros import interface
from lp_attention.ros.heads.model import HeadModel
from lp_attention.ros.heads.sim_controller import SimController
from lp_attention.ros.messages import (
    bearing_message,
    camera_info_message,
    image_message,
    time_message,
)
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.inputs import installed, message_type
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.sim.head import SimulatedHead
from lp_attention.sim.simulator import Shot, Simulator

OPTICAL_FRAME = "head_camera_optical_frame"
_LEAST_TICK_RATE = 60


class SimHeadNode(BaseNode):
    """It stands for hardware, so it goes on while the pipeline is paused."""

    interface = interface.SIM_HEAD
    pausable = False

    def __init__(self) -> None:
        super().__init__()
        settings = self.settings
        self._sim = Simulator(settings.sim, settings.head)
        # The first frame takes long to draw, which must not hold up joint states once they flow.
        self._sim.render(Shot(0.0, 0.0, self._sim.pose(0.0), (0.0, 0.0)))
        self._compressed = settings.image_transport == "compressed"
        self._images = self.advertise(
            interface.COMPRESSED if self._compressed else interface.IMAGE, 2
        )
        self._infos = self.advertise(interface.CAMERA_INFO)
        self._info = camera_info_message(self._sim.camera)
        self._joints = self.advertise(interface.JOINT_STATES)
        self._errors = self.advertise(interface.AIM_ERRORS)
        self._voice = self.advertise(interface.VOICE) if settings.sim.talk_time else None
        self._odometry = None
        if settings.sim.base_turn_rate and installed(interface.ODOMETRY):
            self._odometry = self.advertise(interface.ODOMETRY)
        self._model = HeadModel(self, settings.sim.roll_deg)
        self._controller = SimController(self, self._present_head)
        self._meter = Meter()
        self._camera_on = True
        self.create_service(SetBool, interface.CAMERA_ON.name, self._on_camera_switch)
        self._epoch: float | None = None
        # A whole number of ticks a frame, so that frames leave evenly.
        self._period = 1 / settings.sim.rate / math.ceil(_LEAST_TICK_RATE / settings.sim.rate)
        self.every(self._period, self._tick)

    def health(self) -> Health:
        values = {**self._meter.read(), "commands": self._controller.commands}
        return Health("", values)

    def _elapsed(self) -> float:
        now = self.now()
        if self._epoch is None:
            # Frames fall due between ticks, where a timer's jitter cannot move them to the next.
            self._epoch = now - (self.settings.sim.camera_delay + self._period / 2)
        return max(now - self._epoch, self._sim.time)

    def _present_head(self) -> SimulatedHead:
        self._sim.head.advance(self._elapsed())
        return self._sim.head

    def _stamp(self, elapsed: float) -> Any:
        return time_message(max((self._epoch or 0.0) + elapsed, 0.0))

    def _tick(self) -> None:
        sim, head = self._sim, self.settings.head
        shots = sim.advance(self._elapsed())
        stamp = self._stamp(sim.time)
        if head.feedback:
            position, velocity = (
                list(map(float, x)) for x in (sim.head.position, sim.head.velocity)
            )
            names = [head.pan_joint, head.tilt_joint]
            self._joints.publish(
                JointState(
                    header=Header(stamp=stamp), name=names, position=position, velocity=velocity
                )
            )
        if self._odometry:
            self._publish_odometry(self._odometry, stamp)
        for bearing, heard in sim.microphone.listen(sim.time):
            if self._voice:
                base = Header(stamp=self._stamp(heard), frame_id=head.base_frame)
                self._voice.publish(bearing_message(bearing, base))
        if not shots:
            return
        self._model.publish(sim.head.position, OPTICAL_FRAME, stamp)
        if self._errors.get_subscription_count():
            self._errors.publish(Float64MultiArray(data=list(map(math.degrees, sim.errors()))))
        if self._camera_on:
            self._publish_frame(shots[-1])

    def _on_camera_switch(self, request: Any, response: Any) -> Any:
        self._camera_on, response.success = request.data, True
        return response

    def _publish_frame(self, shot: Shot) -> None:
        began = time.monotonic()
        self._info.header = header = Header(stamp=self._stamp(shot.stamp), frame_id=OPTICAL_FRAME)
        self._infos.publish(self._info)
        if not self._images.get_subscription_count():
            return
        frame = self._sim.render(shot)
        if self._compressed:
            image = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
            image.data.frombytes(cv2.imencode(".jpg", frame)[1].tobytes())
        else:
            image = image_message(frame, header)
        self._images.publish(image)
        self._meter.add(shot.stamp, began)

    def _publish_odometry(self, publisher: Any, stamp: Any) -> None:
        x, y, yaw = map(float, self._sim.odometry)
        message = message_type(interface.ODOMETRY)(header=Header(stamp=stamp, frame_id="odom"))
        message.child_frame_id, pose = self.settings.head.base_frame, message.pose.pose
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        publisher.publish(message)


def make_nodes() -> list[BaseNode]:
    """The nodes of the `sim_head` executable."""
    return [SimHeadNode()]
