"""Closing the loop around the simulator without ROS, and recording what happens."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Indices, Mask
from lp_attention.core.geometry import Pair
from lp_attention.gaze.gaze import Gaze
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.people.events import Event
from lp_attention.sim.oracle import Oracle
from lp_attention.sim.scene import Actor
from lp_attention.sim.simulator import Shot, Simulator

TICK = 1 / 60
"""Seconds between joint states, and between calls for a command."""

Report = tuple[int, float, float]
"""A reported face's id and centre."""


class Agent(Protocol):
    """Whatever looks at the frames and moves the head."""

    def see(self, shot: Shot) -> list[Report]:
        """Take in a frame as it arrives."""

    def feel(self) -> None:
        """Take in the joints and the odometry."""

    def act(self) -> Command | None:
        """Move the head, and return the command that was sent, if any."""


class GazeAgent:
    """`Gaze` behind the real retina and detector, if given an `Attention`, or else an oracle.

    A `bare` oracle gives only what any face detector could: no camera, hints or picture shift.
    """

    def __init__(
        self,
        simulator: Simulator,
        mind: Attention | Gaze,
        *,
        bare: bool = False,
        oracle: Oracle | None = None,
    ) -> None:
        self.gaze = mind.gaze if isinstance(mind, Attention) else mind
        self.send: Callable[[Command], None] = self._deliver
        self._simulator, self._mind, self._bare = simulator, mind, bare
        self.oracle = oracle or Oracle(simulator)
        self.events: list[Event] = []

    def see(self, shot: Shot) -> list[Report]:
        simulator, gaze = self._simulator, self.gaze
        camera, now = None if self._bare else simulator.camera, simulator.time
        if isinstance(self._mind, Attention):
            frame = simulator.render(shot)
            self.events += self._mind.step(frame, shot.stamp, camera=camera, now=now).events
        elif self._bare:
            self.events += gaze.observe(self.oracle.everything(shot), None, shot.stamp, now)
        else:
            findings = self.oracle.search(shot, gaze.plan(camera, shot.stamp, now))
            self.events += gaze.observe(findings, camera, shot.stamp, now)
        return [(face.id, face.u, face.v) for face in gaze.faces(camera, shot.stamp)]

    def feel(self) -> None:
        simulator, head = self._simulator, self.gaze.head.settings
        now = simulator.time
        self.gaze.add_joints((head.pan_joint, head.tilt_joint), simulator.head.position, now, now)
        self.gaze.add_odometry(*simulator.odometry, now, now)
        for bearing, stamp in simulator.microphone.listen(now):
            self.gaze.hear(bearing, stamp)

    def act(self) -> Command | None:
        command = self.gaze.command(self._simulator.time)
        if command is not None:
            self.send(command)
        return command

    def _deliver(self, command: Command) -> None:
        """Give the simulated head what a node would give a real one."""
        head, plant = self.gaze.head, self._simulator.head
        if head.settings.streamed:
            plant.move_to(command.positions[-1])
        elif head.settings.takes_speeds:
            plant.move_at(command.positions[-1], head.speeds(command))
        else:
            plant.follow(command)


@dataclass
class Trace:
    """What happened, tick by tick and frame by frame. Angles are in degrees."""

    ticks: list[tuple[float, Pair, list[Pair]]] = field(default_factory=list)
    frames: list[tuple[float, list[int], list[float]]] = field(default_factory=list)
    commands: list[tuple[float, Command]] = field(default_factory=list)
    actors: Sequence[Actor] = ()

    @property
    def times(self) -> Floats:
        """The time of each tick."""
        return np.array([tick[0] for tick in self.ticks])

    @property
    def joints(self) -> Floats:
        """Pan and tilt, (ticks, 2)."""
        return np.degrees([tick[1] for tick in self.ticks])

    @property
    def offsets(self) -> Floats:
        """How far right of and below the optical axis each actor's eyes are, (ticks, actors, 2)."""
        return np.degrees([tick[2] for tick in self.ticks]).reshape(
            len(self.ticks), len(self.ticks[0][2]), 2
        )

    @property
    def errors(self) -> Floats:
        """The angle from the optical axis to each actor's eyes, (ticks, actors)."""
        return np.linalg.norm(self.offsets, axis=2)

    @property
    def bearings(self) -> Floats:
        """Roughly the pan that would face each actor, (ticks, actors)."""
        return self.joints[:, :1] - self.offsets[:, :, 0]

    @property
    def present(self) -> Mask:
        """Who is there, (ticks, actors)."""
        return np.array([[a.present(tick[0]) for a in self.actors] for tick in self.ticks])

    @property
    def talking(self) -> Mask:
        """Who talks, (ticks, actors)."""
        talks = [actor.talking or (lambda _: False) for actor in self.actors]
        return np.array([[each(tick[0]) for each in talks] for tick in self.ticks])

    @property
    def frame_times(self) -> Floats:
        """When each frame was taken."""
        return np.array([frame[0] for frame in self.frames])

    @property
    def ids(self) -> Indices:
        """The id reported on each actor, or 0, (frames, actors)."""
        return np.array([frame[1] for frame in self.frames], int)

    @property
    def false_faces(self) -> Floats:
        """The angle from the optical axis to each frame's nearest report of no face, or inf."""
        return np.degrees([min(frame[2], default=math.inf) for frame in self.frames])


def run(simulator: Simulator, agent: Agent, until: float, trace: Trace | None = None) -> Trace:
    """Run on to the time `until`. Pass the last trace to add to it."""
    trace = trace or Trace()
    trace.actors = simulator.scene.actors
    for tick in range(round(simulator.time / TICK) + 1, round(until / TICK) + 1):
        shots = simulator.advance(tick * TICK)
        agent.feel()
        for shot in shots:
            trace.frames.append(_score(simulator, shot, agent.see(shot)))
        if (command := agent.act()) is not None:
            trace.commands.append((simulator.time, command))
        trace.ticks.append((simulator.time, simulator.head.position, simulator.offsets()))
    return trace


def matching_head(simulator: Simulator) -> HeadSettings:
    """Settings that let gaze use all of a simulated head's speed and acceleration."""
    settings = simulator.settings
    return HeadSettings(max_speed=settings.max_speed, max_acceleration=settings.max_acceleration)


def _score(
    simulator: Simulator, shot: Shot, reports: list[Report]
) -> tuple[float, list[int], list[float]]:
    ids, left = [0] * len(simulator.scene.actors), list(reports)
    for face in simulator.truth(shot) if left else ():
        near = [r for r in left if math.hypot(r[1] - face.u, r[2] - face.v) < 0.5 * face.height]
        if near:
            ids[face.actor] = near[0][0]
            left.remove(near[0])
    camera = simulator.camera
    false = [math.atan2(math.hypot(u - camera.cx, v - camera.cy), camera.fx) for _, u, v in left]
    return shot.taken, ids, false
