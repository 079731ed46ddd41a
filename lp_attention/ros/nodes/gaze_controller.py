"""The gaze_controller node: candidates and joint states in; the fovea and head commands out."""

from __future__ import annotations

import math
import time
from typing import Any

from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Findings
from lp_attention.gaze.gaze import Gaze
from lp_attention.head.faults import Fault
from lp_attention.media.replay import yaw_of
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look
from lp_attention.ros import interface
from lp_attention.ros.frames import Transforms
from lp_attention.ros.gaze_outputs import GazeOutputs
from lp_attention.ros.heads.link import HeadLink
from lp_attention.ros.messages import rotations, seconds
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.inputs import Pairing, installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings
from lp_attention.wire.clouds import read_candidates
from lp_attention.wire.metadata import Context

_ASSUMED_SIZE = 1280, 720
_NOTES_LAPSE = 0.5
"""After this many seconds with no candidates/info, a cloud does not wait for one."""
_TF_PATIENCE = 2.0
_DISCOVERY = 3.0


class GazeNode(BaseNode):
    """With `in_process`, `plan` and `observe` are called directly, and candidates are not read."""

    interface = interface.GAZE_CONTROLLER

    def __init__(self, defaults: NodeSettings | None = None, *, in_process: bool = False) -> None:
        super().__init__(defaults)
        settings = self.settings
        assumed = Calibration(settings.camera).camera(*_ASSUMED_SIZE)
        self._gaze = Gaze(
            settings.retina, settings.head, settings.gaze, mode=settings.mode, camera=assumed
        )
        self._in_process, self._meter, self._optical = in_process, Meter(), ""
        self._planned: Look | None = None
        self._outputs = GazeOutputs(self, self._gaze)
        self._link = HeadLink(self, self._gaze.head, self._gaze.command)
        rotations()
        self._transforms = Transforms(self)
        self._request: tuple[Any, float] | None = None
        self._look_at = self.listen(interface.LOOK_AT, self._on_look_at)
        self._motion = [self._link.joints]
        if installed(interface.ODOMETRY):
            self._motion.append(self.listen_in_batches(interface.ODOMETRY, self._on_odometry))
        if not in_process:
            self._pairing, self._noted_at = Pairing[Context](self._on_pair), -math.inf
            self.listen(interface.CONTEXT, self._on_context, depth=10)
            self._clouds = self.listen(interface.CANDIDATES, self._on_cloud)
        self._pause = self.advertise(interface.PAUSED)
        self._holds_pause, self._announce_at = False, time.monotonic() + _DISCOVERY
        self.create_service(Trigger, interface.HOME.name, self._on_home)
        self.create_service(Trigger, interface.PAUSE.name, lambda _, r: self._on_pause(True, r))
        self.create_service(Trigger, interface.RESUME.name, lambda _, r: self._on_pause(False, r))

    def plan(self, camera: Camera, header: Any) -> Look:
        """The look for a frame that has just arrived."""
        self._read_motion()
        self._planned = self._gaze.plan(camera, seconds(header.stamp), self.now())
        return self._planned

    def observe(self, findings: Findings, camera: Camera | None, header: Any) -> None:
        """Take in a frame's candidates, and publish all that follows from them."""
        began, now, stamp, gaze = time.monotonic(), self.now(), seconds(header.stamp), self._gaze
        self._optical = header.frame_id
        gaze.observe(findings, camera, stamp, now)
        look = self._planned or gaze.plan_next(camera)
        planning = camera is not None and not self._in_process
        self._outputs.publish_look(look, gaze.camera, header, plan=planning)
        self._link.steer(now)
        self._outputs.publish_memory(camera, header)
        self._meter.add(stamp, began)

    def adjust(self, settings: NodeSettings, changed: set[str]) -> None:
        self._gaze.configure(settings.head, settings.gaze)
        if "mode" in changed:
            self._gaze.mode = settings.mode

    def set_paused(self, paused: bool) -> None:
        if self._holds_pause and not paused:
            # Only our own `resume` ends our own pause. The other nodes have heard this too.
            self._pause.publish(Bool(data=True))
            return
        if paused:
            self._announce_at = math.inf
        if paused and not self.paused:
            self._gaze.cancel_request()
            self._link.brake()
            self._request = None
        super().set_paused(paused)

    def poll(self) -> None:
        super().poll()
        if time.monotonic() > self._announce_at:
            # Nodes that outlived a paused gaze_controller have no other way to hear that it is
            # gone. If it is still there, its pause has reached us by now.
            self._announce_at = math.inf
            self._pause.publish(Bool(data=False))
        if self._request:
            self.guarded(self._look_at.name, self._try_look_at, *self._request)

    def stop(self) -> None:
        self._link.finish()

    def health(self) -> Health:
        self._read_motion()
        gaze, joints = self._gaze, self._link.joints
        status, attended = gaze.status(self.now()), gaze.attended
        problems = [] if status.ok else [status.reason]
        if (
            status.fault in (Fault.NO_JOINT_STATES, Fault.JOINT_STATES_STOPPED)
            and not joints.publishers
        ):
            problems.append(joints.silence())
        if self._meter.silent and not self._in_process:
            problems.append(self._clouds.silence())
        if self.get_parameter("use_sim_time").value and not self.now():
            problems.insert(0, "use_sim_time is set, but nothing has come on /clock.")
        values = {
            **self._meter.read(),
            "mode": gaze.mode,
            "activity": status.reason,
            "people": len(gaze.people),
            "attended": attended.id if attended else 0,
            "commands": self._link.commands,
            "stamp offset (s)": round(status.stamp_offset, 3),
            "head lag (s)": round(status.lag, 3),
        }
        return Health(" ".join([*problems, self._link.problem()]).strip(), values)

    def _on_context(self, message: Any) -> None:
        note, self._noted_at = Context.read(message.data), time.monotonic()
        self._pairing.add_note(note)

    def _on_cloud(self, cloud: Any) -> None:
        self._pairing.add(cloud)
        if time.monotonic() - self._noted_at > _NOTES_LAPSE:
            self._pairing.release()

    def _on_pair(self, cloud: Any, note: Context | None) -> None:
        self._read_motion()
        findings = Findings(read_candidates(cloud), note.shift if note else None)
        self.observe(findings, note.camera if note else None, cloud.header)

    def _read_motion(self) -> None:
        for source in self._motion:
            source.drain()

    def _on_odometry(self, message: Any, age: float) -> None:
        pose, stamp = message.pose.pose, seconds(message.header.stamp)
        yaw = yaw_of(pose.orientation)
        self._gaze.add_odometry(pose.position.x, pose.position.y, yaw, stamp, self.now() - age)

    def _on_look_at(self, message: Any) -> None:
        self._try_look_at(message, time.monotonic())

    def _try_look_at(self, message: Any, since: float) -> None:
        """tf2 starts with the first point that needs it, so that one waits for its transform."""
        self._request, base = None, self.settings.head.base_frame
        try:
            frame, point = self._transforms.express(message, [base, self._optical])
        except InputError:
            if not self._transforms.listening or time.monotonic() - since > _TF_PATIENCE:
                raise
            self._request = message, since
            return
        self._read_motion()
        self._gaze.look_at(point, self.now(), optical=frame != base.lstrip("/"))
        self._link.steer(self.now())

    def _on_home(self, _: Any, response: Any) -> Any:
        response.success = not self.paused
        if self.paused:
            response.message = "The pipeline is paused. Resume it first."
        else:
            self._read_motion()
            self._gaze.home(self.now())
            self._link.steer(self.now())
            response.message = self._gaze.status(self.now()).reason
        return response

    def _on_pause(self, paused: bool, response: Any) -> Any:
        self._holds_pause = paused
        self.set_paused(paused)
        self._pause.publish(Bool(data=paused))
        response.success, response.message = True, "paused" if paused else "running"
        return response


def make_nodes() -> list[BaseNode]:
    """The nodes of the `gaze_controller` executable."""
    return [GazeNode()]
