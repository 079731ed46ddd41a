"""The constants of head control, which suit every head and so are not settings."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class ClockTuning:
    """Judging a stream's stamps. Times are in seconds."""

    restart: float = 0.5
    """Time that goes back by more than this has started again."""
    oldest_frame: float = 2.5
    """A message that seems older is on another clock."""
    oldest_reading: float = 0.3
    """The same for joint states and odometry, if their age is also steady."""
    earliest: float = 0.05
    """How far a believed stamp may lie in the future."""
    steady_spread: float = 0.02
    """Ages this close together count as equal."""
    steady_time: float = 0.6
    """An age that stays equal for this long is a clock's offset, not a backlog."""
    drift: float = 1e-3
    """Seconds a second by which two clocks may drift apart."""
    gaps_kept: int = 16
    """Calls whose rhythm the next is judged by."""
    jitter: float = 1e-3
    """How far from that rhythm a call may be."""
    longest_stall: float = 5.0
    """A longer gap between two calls is more likely a step of the clock."""


@dataclass(frozen=True)
class FeedbackTuning:
    """Reading joint states and odometry."""

    rate_span: float = 0.05
    """Seconds over which a velocity is measured."""
    longest_extrapolation: float = 0.1
    """Seconds for which a signal is continued after its last reading."""
    sparse_period: float = 0.06
    """Seconds. Between readings further apart, the commanded path gives the joint's motion."""
    sparse_error: float = 0.25
    """The share of the motion between two such readings that may be wrong."""
    noise: float = 0.03
    """Radians by which consecutive readings may differ, however little time lies between."""
    negligible: float = 3e-4
    """Radians or metres of change that count as none."""
    readings_to_believe: int = 3
    """Readings in a row that prove a jump, or values that are out of range."""
    silence: float = 0.3
    """Seconds without a reading in which the head's driver may have restarted."""
    silent_periods: float = 4.0
    """The same in periods of the joint states. The longer of the two applies."""
    resting_span: float = 0.2
    resting: float = 0.003
    """A joint that moves less than these radians in these seconds has reached its setpoint."""
    flicker: float = 0.012
    """Radians by which the readings of a still joint may differ: two counts of a coarse encoder."""
    longest_lag: float = 0.3
    """Seconds at top speed by which a head whose readings are overdue may trail its model."""
    odometry_timeout: float = 0.5
    """Seconds after which a base without odometry is taken to stand still."""
    mean_rate_span: float = 0.4
    """Seconds over which the camera's usual turning rate is measured."""
    steady_timing_error: float = 0.008
    """Seconds: times the turning rate, this gives the error of the camera's bearing."""
    unsteady_timing_error: float = 0.05
    """Seconds: the same for the rate's difference from its usual value."""
    open_loop_factor: float = 3.0
    """How much larger both errors are for a head without feedback."""


@dataclass(frozen=True)
class SupervisionTuning:
    """Comparing the joints with the commands."""

    margin: float = 0.05
    """Radians beyond the commanded range at which someone else must be moving the head."""
    overshoot: float = 0.2
    """The share of a movement's length that is added to the margin."""
    latest_arrival: float = 1.0
    """Seconds for which a head may still follow a path that has ended or was replaced."""
    least_progress: float = 0.8
    """The share of the commanded motion that a head makes while its joint states are missing."""
    stall_error: float = 0.08
    """Radians from its path at which a joint must move."""
    stall_time: float = 1.0
    """Seconds that it may stand still there."""
    progress: float = 0.02
    """Radians that count as moving."""
    tries: int = 4
    """Stalls in a row after which the head is stopped."""
    retry_wait: float = 0.3
    """Seconds between a stall and the next try."""
    brake_overrun: float = 0.01
    """Radians past its stopping place which show that a brake did not arrive."""
    brake_interval: float = 0.1
    """Seconds between repeats of such a brake."""
    blind_brakes: int = 3
    """How often a brake is sent when no joint states can confirm it."""
    still_speed: float = 0.008
    """Radians a second below which a joint is at rest."""


@dataclass(frozen=True)
class PathTuning:
    """Shaping movements and commands."""

    shortest_step: float = 0.02
    """Seconds between control points."""
    most_steps: int = 200
    """Control points in a movement. A slow head gets longer steps."""
    shortest_move: float = 0.16
    """Seconds."""
    widest_swing: float = 0.05
    """Radians that a new movement may swing wider than a stop would."""
    fastest_pursuit: float = 0.8
    """The share of the speed limit at which a target is followed. The rest is for catching up."""
    quick_acceleration: float = 0.87
    """The share of the acceleration limit at which a quick turn starts, to allow for the join."""
    overdrive: float = 0.3
    """The most of the lag's distance at top speed by which a quick turn aims past its goal."""
    overshoot: float = math.radians(1.2)
    """Radians that it aims past at first. Then that follows from how far the joints went past."""
    shortest_join: float = 0.055
    """Seconds before a command's first point, so that it lies ahead when the command arrives."""
    limit_margin: float = 0.001
    """Radians inside a limit at which a movement ends."""
    stream_period: float = 0.02
    """Seconds between streamed setpoints. No step exceeds this much travel at the speed limit."""
    stream_stall: float = 0.11
    """Seconds without a setpoint after which a streamed head has come to rest."""


@dataclass(frozen=True)
class GateTuning:
    """The last check of a command."""

    join_acceleration: float = 0.9
    join_speed: float = 0.97
    """The shares of the limits for a join, whose start is only measured."""
    stretches: int = 50
    """How often a goal's time is made a tenth longer, in search of a safe one."""
    time_grain: float = 0.04
    """Seconds between the moments that are checked, when a command's age is in doubt."""
    most_moments: int = 24
    """How many such moments are checked."""
    most_starts: int = 120
    """A head that may be in more states than this is left to finish its movement."""
    reading_error: float = 0.0015
    """Radians by which a resting joint's reading may be off: a step of a 12-bit encoder."""
    most_sag: float = 0.14
    """Radians from its setpoint at which a sound joint may rest."""
    lead: float = 0.3
    """Radians by which a streamed setpoint may lead a joint that stands still."""
    lead_time: float = 0.5
    """Seconds of the joint's own motion that are added to that."""


@dataclass(frozen=True)
class SteeringTuning:
    """Deciding when to send a new movement."""

    precision: float = math.radians(0.3)
    """Radians of error that are never corrected."""
    settling: float = 0.3
    """Seconds after its path ends in which a head is still arriving."""
    slowest_pursuit: float = math.radians(1.0)
    """Radians a second below which a target counts as still."""
    brisk_pursuit: float = math.radians(3.0)
    """Radians a second at which a resting head sets off without waiting for the dead zone."""
    off_path: float = 0.03
    """Radians from its last goal at which a resting head's next path starts from the joints."""
    slope_span: float = 0.1
    """Seconds over which a target's velocity is taken."""
    look_ahead: float = 0.12
    """Seconds ahead at which the path is compared with the target."""
    saccade: float = math.radians(8)
    """Radians above which a movement is a saccade."""
    coast_margin: float = 0.06
    """Seconds for which a pursuit goes on after the next command is due."""
    lag_memory: float = 1.5
    """Seconds of movement over which the lag is averaged."""
    first_lag_weight: float = 0.1
    """Seconds of movement that `head.lag` counts for."""
    lag_range: tuple[float, float] = (-0.4, 0.6)
    """Seconds. A driver that heads straight for the last point runs ahead: its lag is negative."""
    brisk_for_lag: float = 0.2
    """Radians a second below which a movement says less about the lag."""
    slowest_goal: float = 0.05
    """Radians a second. A FLIR PTU refuses less, and Stretch takes zero for no limit."""
    limit_slack: float = 0.1
    """Radians beyond a pan limit at which the head turns the other way round, if it can."""


@dataclass(frozen=True)
class RestartTuning:
    """Pursuit with a controller that starts each command from the measured state.

    Its servos then have no error to act on, so each command slows the head, the more so the
    longer their lag. Such a head gets fewer and longer commands, which aim further ahead.
    """

    quick_lag: float = 0.1
    """Seconds of lag up to which a head needs no push for being behind."""
    slow_lag: float = 0.3
    """Seconds of lag from which it gets the full push: twice its error."""
    extra_lead: float = 0.15
    """The share of the lag by which the path runs further ahead."""
    coast: float = 2.5
    """Lags for which a pursuit goes on after the next command is due."""
    shortest_pace: float = 0.2
    """Seconds in which a driver that takes speeds is asked to make up its error, at the least."""
    widest_catch_up: float = 0.35
    """Radians from the target beyond which a movement gets no push."""
    overshoot: float = 0.01
    """Radians past the goal at which a path is replaced during its join."""
    overshoot_rate: float = 0.25
    """Radians a second: times the lag, this is added to that."""


@dataclass(frozen=True)
class ServoTuning:
    """Joints that do not go exactly where they are sent."""

    precision: float = math.radians(0.75)
    """Radians to within which such a joint is corrected: most of a hobby servo's step."""
    noise: float = math.radians(0.25)
    """Radians that are added to that once it rests, so that the detector's noise leaves it so."""
    coarser: float = math.radians(0.15)
    """Radians that are added for each further correction that goes too far."""
    notable: float = math.radians(0.8)
    """Radians from its setpoint, or to each side of a still face, at which a joint is not exact."""
    steady: float = 0.01
    """Radians within which a setpoint counts as held."""
    slow: float = 0.03
    """Radians behind its setpoint within which a joint's error is not put down to its lag."""
    offset_time: float = 1.0
    """Seconds over which the error of such a joint is averaged, unless it rests."""
    settling: float = 0.55
    """Seconds from a setpoint's last change until the picture shows where the camera stopped."""
    slack: float = math.radians(5)
    most_slack: float = math.radians(15)
    """Radians that a joint may be sent without turning the camera: at first, and at most."""
    gain_error: float = 0.25
    """The share of a longer movement that may be wrong."""
    window: float = 1.2
    """Seconds for which a joint's travel may still show as a movement of the face."""
    face_window: float = 0.8
    """Seconds over which the face's movement is set against that travel. The picture is late."""
    tracker_gain: float = 1.2
    """How much further than the joint a still face may seem to go, as the tracker overshoots."""
    hunting_turns: int = 4
    hunting_time: float = 4.0
    """So many short pursuits in alternate directions, within these seconds, suggest slack."""
    least_unfollowed: float = 0.3
    """The picture must also have missed this share of the joint's turns."""
    slack_memory: float = 8.0
    """Seconds for which more of it is then allowed for."""


SERVO = ServoTuning()
CLOCK, FEEDBACK, SUPERVISION = ClockTuning(), FeedbackTuning(), SupervisionTuning()
PATH, GATE, STEERING, RESTART = PathTuning(), GateTuning(), SteeringTuning(), RestartTuning()
