"""A simulated head with gaze behind the oracle, and an independent check of commands."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.loop import GazeAgent, Trace, run
from lp_attention.sim.scene import Actor, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

JOINTS = ("head_pan_joint", "head_tilt_joint")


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

    def commands_after(self, time):
        return [command for sent, command in self.trace.commands if sent > time]


def person(left, distance=1.5, up=0.0, sway=0.0, **when):
    return Actor(standing(left, distance, up, sway_deg=sway), **when)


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
