"""A simulated head with gaze behind the oracle, and an independent check of commands."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.settings import COMMANDS, HeadSettings
from lp_attention.sim.loop import GazeAgent, Trace, run
from lp_attention.sim.scene import Actor, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

JOINTS = ("head_pan_joint", "head_tilt_joint")
KINDS = {
    **{kind: HeadSettings(kind) for kind in COMMANDS if kind != "none"},
    "goal and speed": HeadSettings("action", waypoints=False, command_rate=4),
    "goal alone": HeadSettings("trajectory", waypoints=False),
}


class Rig:
    """`head` is what gaze is told; `real` is the truth, if that differs."""

    def __init__(self, *actors, mode="track", head=None, real=None, gaze=None, bare=True, **world):
        head, scene = head or HeadSettings(), Scene(actors)
        if "base" in world:
            scene = Scene(actors, base=world.pop("base"))
        start, camera = world.pop("start", None), world.pop("camera", None)
        self.sim = Simulator(
            SimSettings(**world), real or head, scene=scene, start=start, camera=camera
        )
        self.gaze = Gaze(head=head, settings=gaze or GazeSettings(), mode=mode)
        self.agent, self.trace = GazeAgent(self.sim, self.gaze, bare=bare), Trace()

    def run(self, until):
        return run(self.sim, self.agent, until, self.trace)

    @property
    def error(self):
        return np.degrees(self.sim.errors()[0])

    @property
    def reason(self):
        return self.gaze.status(self.sim.time).reason

    @property
    def fault(self):
        return self.gaze.status(self.sim.time).fault

    def retell_joints(self, tell):
        """Have `tell(pan, tilt, now)` give the messages, each as names, positions and a stamp."""

        def feel():
            for message in tell(*self.sim.head.position, self.sim.time):
                self.gaze.add_joints(*message, self.sim.time)

        self.agent.feel = feel

    def setpoints(self):
        """The times and positions of a streamed head's commands."""
        times, commands = zip(*self.trace.commands)
        return np.array(times), np.array([command.positions[0] for command in commands])

    def commands_after(self, time):
        return [command for sent, command in self.trace.commands if sent > time]


def person(left, distance=1.5, up=0.0, sway=0.0, **when):
    return Actor(standing(left, distance, up, sway_deg=sway), **when)


def join_peaks(position, velocity, command):
    """The greatest speed and acceleration of a controller's cubic to a command's first point."""
    ends, rates = [position, command.positions[0]], [velocity, command.velocities[0]]
    join = CubicHermiteSpline([0, command.times[0]], ends, rates)
    return [np.abs(join(np.linspace(0, command.times[0], 30), order)).max() for order in (1, 2)]


def assert_within_limits(command, head):
    """At its points, and wherever a controller's lines or cubics go between them."""
    times, positions, velocities = map(np.array, command)
    low, high = np.transpose([head.pan_limits, head.tilt_limits])
    assert np.isfinite(np.column_stack([times, positions, velocities])).all()
    assert times[0] > 0 and (np.diff(times) > 0).all()
    assert (velocities[-1] == 0).all()
    assert ((low <= positions) & (positions <= high)).all()
    if len(times) > 1:
        curve, fine = (
            CubicHermiteSpline(times, positions, velocities),
            np.linspace(times[0], times[-1], 200),
        )
        assert ((low - 1e-9 <= curve(fine)) & (curve(fine) <= high + 1e-9)).all()
        assert np.abs(curve(fine, 1)).max() <= head.max_speed
        assert np.abs(curve(fine, 2)).max() <= head.max_acceleration
