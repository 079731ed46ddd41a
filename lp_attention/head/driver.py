"""Moving the head only while that is safe, and saying why when it is not."""

from __future__ import annotations

import math

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, clamp
from lp_attention.head.body import Body
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim, Steering
from lp_attention.head.supervisor import Supervisor
from lp_attention.head.trajectory import Command, Limits, State


class Driver:
    """Steering, under the supervision of the joint states."""

    def __init__(self, head: HeadSettings, body: Body) -> None:
        self.steering = Steering(head)
        self.supervisor = Supervisor(head)
        self._head, self._body = head, body
        self._watched = -math.inf

    def narrow(self, pan: Pair | None, tilt: Pair | None, speed: float | None) -> None:
        """Keep within these limits as well as those of the settings."""
        head, ranges = self._head, []
        for name, ours, theirs in (("pan", head.pan_limits, pan), ("tilt", head.tilt_limits, tilt)):
            low, high = theirs or ours
            if not low <= high:
                raise InputError(f"The robot's {name} limits {[low, high]} are not a range.")
            # Where the two ranges do not meet, the robot's own is the one that is physical.
            ranges.append((clamp(ours[0], low, high), clamp(ours[1], low, high)))
        fastest = min(head.max_speed, max(speed, 0.01)) if speed and speed > 0 else head.max_speed
        self.steering.limits = Limits((ranges[0], ranges[1]), fastest, head.max_acceleration)

    def obstacle(self, now: float) -> str:
        """Why the head must not be moved now, or nothing."""
        head, body = self._head, self._body
        if head.feedback and not now - body.heard <= head.joint_timeout:
            joints = (head.pan_joint, body.pan), (head.tilt_joint, body.tilt)
            stale = [name for name, j in joints if not now - j.heard <= head.joint_timeout]
            if body.known:
                return f"Joint states for {' and '.join(stale)} stopped, so the head is held."
            return (
                f"No joint states for {' and '.join(stale)}, so the head is held. Check "
                "head.pan_joint and head.tilt_joint, or set head.feedback to false."
            )
        if now < self.supervisor.yielded_until:
            return "Someone else is moving the head, so it is left alone for a while."
        return ""

    def trouble(self, now: float) -> str:
        """What is wrong with the head, or nothing."""
        if self.supervisor.stuck and not self.obstacle(now):
            return (
                "The head does not follow its commands. Check that its controller is active, "
                "and head.command and the command topic."
            )
        return self.obstacle(now)

    def watch(self, now: float) -> None:
        """Compare the joints with the path. A head without feedback is taken to be on it."""
        head, steering = self._head, self.steering
        if not head.feedback:
            path = steering.path
            joints = path.at(now).position if path else steering.limits.clip(head.forward)
            self._body.assume(joints, now)
        elif now - self._body.heard <= head.joint_timeout:
            jumped = max(self._body.pan.jumped, self._body.tilt.jumped) >= self._watched
            if jumped or now - self._watched > head.joint_timeout:
                self.supervisor.forget()
                if not steering.moving(now):
                    steering.release()
            self._watched = now
            if not self.supervisor.check(self._body.joints(now, 0.0), steering.path, now):
                steering.release()
            self._tell_joints()

    def drive(self, aim: Aim | None, now: float) -> Command | None:
        """Steer towards `aim`, or brake if there is none or the head must not move."""
        if aim is None or self.obstacle(now):
            return self.brake(now)
        if self._body.pan.in_doubt or self._body.tilt.in_doubt:
            # If the head has jumped, a movement from where it was would break the speed limit.
            return None
        return self._noted(self.steering.steer(aim, self._measured(now), now))

    def brake(self, now: float) -> Command | None:
        """Stop the movement that is under way, if any."""
        if not self.steering.moving(now):
            return None
        return self._noted(self.steering.brake(self._measured(now), now))

    def give_way(self, now: float) -> None:
        """Leave the head to someone else. Braking would overrule their command."""
        self.supervisor.give_way(now)
        if self._head.yield_time:
            self.steering.release()

    def _measured(self, now: float) -> State:
        body, path = self._body, self.steering.path
        if now - body.heard > self._head.joint_timeout and path is not None:
            return path.at(now)
        return State(body.joints(now), (body.pan.rate, body.tilt.rate))

    def _tell_joints(self) -> None:
        corners = self.supervisor.corners
        for axis, joint in enumerate((self._body.pan, self._body.tilt)):
            joint.corridor = [corner[axis] for corner in corners]

    def _noted(self, command: Command | None) -> Command | None:
        if command is not None and self.steering.path is not None:
            self.supervisor.note(self.steering.path)
            self._tell_joints()
        return command
