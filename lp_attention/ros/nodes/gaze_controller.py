"""The gaze_controller node: candidates and joint states in; the fovea and head commands out."""

from __future__ import annotations

import math
import time
from typing import Any

from lp_attention.detection.candidates import Findings
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.tuning import PICTURE
from lp_attention.head.faults import Fault
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look, glance
from lp_attention.ros import interface
from lp_attention.ros.cameras import Capture
from lp_attention.ros.gaze.candidates import CandidateInput
from lp_attention.ros.gaze.conversation import Conversation
from lp_attention.ros.gaze.depth import DepthInput
from lp_attention.ros.gaze.outputs import GazeOutputs
from lp_attention.ros.gaze.pause import Pause
from lp_attention.ros.gaze.requests import Requests
from lp_attention.ros.heads.link import HeadLink
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings

_ASSUMED_SIZE = 1280, 960
"""Of another detector's frames, until a camera_info comes. Too tall does less harm than too low."""


class GazeNode(BaseNode):
    """With `in_process`, `plan` and `observe` are called directly, and candidates are not read."""

    interface = interface.GAZE_CONTROLLER

    def __init__(self, defaults: NodeSettings | None = None, *, in_process: bool = False) -> None:
        super().__init__(defaults)
        settings = self.settings
        assumed = Calibration(settings.camera).camera(*_ASSUMED_SIZE)
        self._gaze = gaze = Gaze(
            settings.retina, settings.head, settings.gaze, mode=settings.mode, camera=assumed
        )
        self._meter, self._observed = Meter(), math.inf
        self._planned: Look | None = None
        self._outputs = GazeOutputs(self, gaze, in_process=in_process)
        self._link = HeadLink(self, gaze.head, gaze.command, odometry=True)
        self._requests, self._depth = Requests(self, gaze, self._link), DepthInput(self)
        self._conversation = Conversation(self, gaze, self._requests.transforms)
        self._candidates = None if in_process else CandidateInput(self, gaze, self.observe)
        self._pause = Pause(self)

    def plan(self, capture: Capture) -> Look:
        """The look for a frame that has just arrived."""
        raster, camera, header = capture
        if self.paused:
            return glance(camera, self.settings.retina)
        self._outputs.cropper.show(header, raster)
        self._link.read_motion()
        self._planned = self._gaze.plan(camera, seconds(header.stamp), self.now())
        return self._planned

    def observe(self, findings: Findings, camera: Camera | None, header: Any) -> None:
        """Take in a frame's candidates, and publish all that follows from them."""
        if self.paused:
            return
        began, gaze, outputs = time.monotonic(), self._gaze, self._outputs
        if self._candidates:
            self._link.read_motion()
        now, stamp = self.now(), seconds(header.stamp)
        self._requests.optical_frame, self._observed = header.frame_id, now
        events = gaze.observe(findings, camera, stamp, now, depth=self._depth.nearest(header))
        look = self._planned or gaze.plan_next(camera)
        outputs.publish_look(look, gaze.camera, header, plan=bool(camera and self._candidates))
        self._link.steer(now)
        outputs.publish_memory(camera, header, now)
        outputs.publish_events(events)
        self._conversation.publish(header)
        if self._requests.action:
            self._requests.action.update()
        self._meter.add(stamp, began)

    def adjust(self, settings: NodeSettings, changed: set[str]) -> None:
        self._gaze.configure(settings.head, settings.gaze)
        if "mode" in changed:
            self._gaze.mode = settings.mode

    def on_pause(self, paused: bool) -> None:
        self._pause.hear(paused)

    def set_paused(self, paused: bool) -> None:
        if paused:
            self._link.brake()
            self._outputs.publish_blind()
        super().set_paused(paused)

    def enter_state(self, state: str) -> None:
        super().enter_state(state)
        if state in ("unconfigured", "finalized"):
            self._end_visits()

    def poll(self) -> None:
        super().poll()
        self._pause.poll()
        if (now := self.now()) - self._observed > PICTURE.camera_timeout:
            self._outputs.publish_events(self._gaze.expire(now))
            self._outputs.publish_blind()

    def stop(self) -> None:
        self._requests.close()
        self._end_visits()
        self._link.finish()
        self._outputs.flush()

    def health(self) -> Health:
        self._link.read_motion()
        gaze, joints = self._gaze, self._link.joints
        status = gaze.status(self.now())
        problems = [] if status.ok else [status.reason]
        no_joints = status.fault in (Fault.NO_JOINT_STATES, Fault.JOINT_STATES_STOPPED)
        if no_joints and not joints.publishers:
            problems.append(joints.silence())
        if self._meter.silent and self._candidates:
            problems.append(self._candidates.clouds.silence())
        if self.get_parameter("use_sim_time").value and not self.now():
            problems.insert(0, "use_sim_time is set, but nothing has come on /clock.")
        values = {
            **self._meter.read(),
            "mode": gaze.mode,
            "activity": status.reason,
            "people": len(gaze.people),
            "attended": gaze.attended_id,
            "commands": self._link.commands,
            "stamp offset (s)": round(status.stamp_offset, 3),
            "focal length (px)": round(focal) if (focal := gaze.focal_length) else "not measured",
            "head lag (s)": round(status.lag, 3),
        }
        return Health(" ".join([*problems, self._link.problem()]).strip(), values)

    def _end_visits(self) -> None:
        self._outputs.publish_events(self._gaze.finish(self.now()))
        self._outputs.publish_blind()


def make_nodes() -> list[BaseNode]:
    """The nodes of the `gaze_controller` executable."""
    return [GazeNode()]
