"""The constants of choosing where to look. Times are in seconds, and angles in radians."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Manners:
    """Each follows from how people behave, or from what a camera on a head needs."""

    # Scores, in the order in which one thing interrupts another. Waiting scores 0 to 1.
    hold: float = 1.0  # added until a turn is over, which so outlasts anyone's waiting
    glance: float = 2.0  # a body adds its probability to this
    begun: float = 3.0  # the least score of a look that is still too short to be of use
    check: float = 3.5  # on whether someone is still there: `left` is promised on time
    voice: float = 5.0  # from where nobody is known

    decision_period: float = 0.2  # when nothing happens: a person's reaction time
    shortest_look: float = 0.65  # for a late camera to confirm a face
    nod: float = 0.4  # the shortest look that a person notices
    check_margin: float = 0.45  # the head's lag and the camera's delay
    lost_time: float = 0.3  # in which a walker can stop, so that a prediction fails
    longest_cover: float = 1.6  # for which a passer-by or a hand hides a face
    reach_slack: float = math.radians(3)  # beyond a limit, at which someone still feels looked at
    nearest: float = 0.8  # metres: within an arm's length, being nearer means nothing more
    slight: float = 0.15  # what is left of the claim of what is probably no person
    longest_wait: float = 11.0  # before someone feels ignored; also the rest after a vain look
    even_odds: float = 0.5  # which a body must beat to be worth a turn
    place_life: float = 2.0  # for which someone stays about where they were sensed
    place_radius: float = math.radians(15)  # between a face and where a voice or a body puts it
    standing: float = math.radians(30)  # from a seated face up to a standing one, a metre away
    most_kept: int = 256  # of bearings and of vain looks, which bounds the work

    voice_spread: float = math.radians(10)  # the deviation of a small array's bearings
    voice_period: float = 0.2  # the most that one bearing stands for: arrays give 5 a second
    voice_window: float = 1.2  # about one phrase
    shortest_speech: float = 0.7  # a cough or one word is shorter
    echo_share: float = 1 / 3  # of the bearings: an echo wins fewer, since it is weaker
    incumbency: float = 0.25  # of a vote: a bearing between two people is likelier the speaker's
    longest_pause: float = 1.5  # within one person's speech
    long_speech: float = 10.0  # after which a listener looks round at the others

    columns: int = 48  # cells of the map in a full turn, each much smaller than a view
    horizon_width: float = 0.25  # above and below the horizon, within which most faces are
    off_horizon: float = 0.03  # how likely a face is elsewhere, by comparison
    never_seen: float = 120.0  # the age of an unseen direction: by then anyone may be there
    searched_share: float = 0.85  # of the frame's width and height, in which a face is whole
    pinned_share: float = 0.3  # the same with `gaze.pin_fovea`, in which the retina is sharp


MANNERS = Manners()
