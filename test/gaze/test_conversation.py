"""Voices and priorities, with gaze behind the oracle."""

import math

import numpy as np
import pytest
from gaze_rig import Rig, person

from lp_attention import Attention, InputError, Settings
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.scene import polar

QUICK = HeadSettings(max_speed=3, max_acceleration=30)
NO_GLANCES = GazeSettings(glance_interval=0)


def room(*actors, mode="social", gaze=NO_GLANCES, **world):
    return Rig(*actors, mode=mode, head=QUICK, gaze=gaze, rate=10, **world)


def during(*spans):
    return lambda time: any(start <= time < end for start, end in spans)


def radio(left):
    return person(left, present=lambda t: False, talking=during((2, 1e3)))


def share(trace, actor, start, end=math.inf):
    return (trace.errors[(trace.times > start) & (trace.times < end), actor] < 6).mean()


@pytest.mark.parametrize(("rate", "noise"), [(5, 7), (50, 15)])
def test_the_speaker_keeps_the_gaze_through_pauses_coughs_and_one_word_replies(rate, noise):
    speaker = person(15, 2.5, talking=during((2, 4), (5, 7), (7.6, 10)))
    listener = person(-15, 1, talking=during((4.3, 4.6), (7.05, 7.55)))
    rig = room(speaker, listener, voice_rate=rate, voice_noise_deg=noise)
    assert share(rig.run(10), 0, 3.5) == 1
    assert [each.speaking for each in sorted(rig.gaze.people, key=lambda p: p.position[1])] == [
        0,
        1,
    ]


def test_speech_is_told_once_each_way_and_ends_before_the_visit():
    rig = room(person(10, talking=during((1, 3), (3.8, 5), (8, 1e3))))
    rig.run(10)
    told = [each.event for each in rig.agent.events + rig.gaze.finish(10)]
    assert [name for name in told if name not in ("facing", "attended")] == [
        *("arrived", "started_speaking", "stopped_speaking"),
        *("started_speaking", "stopped_speaking", "left"),
    ]


def test_a_long_speech_has_brief_glances_at_the_listener():
    trace = room(person(15, talking=during((2, 30))), person(-15), gaze=GazeSettings()).run(30)
    assert share(trace, 0, 3.5) > 0.9 and share(trace, 1, 3.5) > 0.015


@pytest.mark.parametrize("up", [0, 30])
@pytest.mark.parametrize("mode", ["social", "track"])
def test_a_voice_finds_someone_who_sits_or_stands_outside_the_view(mode, up):
    latecomer = person(65, up=up, present=during((1, 9)), talking=during((1, 9)))
    company = [person(-10)] if mode == "social" else []
    assert share(room(latecomer, *company, mode=mode).run(6), 0, 4) == 1


def test_a_radio_loses_its_pull_and_does_not_drown_a_speaker():
    speaker, listener = person(-15, 2.5, talking=during((12, 20))), person(10, 1)
    trace = room(radio(65), speaker, listener, voice_rate=20).run(30)
    turned = trace.joints[:, 0] > 45
    assert turned[trace.times < 5].any() and not turned[trace.times > 7].any()
    assert share(trace, 1, 14, 20) > 0.9


@pytest.mark.parametrize("first", ["track", "idle", "attend", "look_at", "ignored"])
def test_a_voice_does_not_turn_the_head_against(first):
    gaze = GazeSettings(glance_interval=0, ignored_directions="45 to 90" * (first == "ignored"))
    talker = person(65, talking=during((1, 9)))
    rig = room(person(0), talker, mode=first if first in ("track", "idle") else "social", gaze=gaze)
    rig.run(1)
    if first == "attend":
        rig.gaze.attend(1)
    if first == "look_at":
        rig.gaze.look_at(polar(0, 2), 1.0)
    assert np.abs(rig.run(4).joints).max() < 3


def test_scan_takes_no_notice_of_a_voice():
    rig = room(radio(-70), mode="scan")
    for time in np.arange(2, 6, 0.3):
        rig.run(time)
        assert rig.reason == "Looking for people."


def test_a_voice_is_placed_by_where_the_base_pointed():
    speaker, other = person(50, 2.5, talking=during((3, 9))), person(15, 1)
    rig = room(speaker, other, base=lambda t: (0, 0, min(0.3 * t, 0.6)))
    assert share(rig.run(7), 0, 4.5) == 1


def test_in_track_a_higher_priority_takes_the_gaze_and_0_gives_it_up():
    rig = room(person(15, 1), person(-10, 2.5), mode="track")
    rig.run(1)
    far = 3 - rig.gaze.attended_id
    rig.gaze.set_priority(far, 2)
    assert rig.run(3).errors[-1, 1] < 2
    rig.gaze.set_priority(far, 0)
    assert rig.run(5).errors[-1, 0] < 2


def test_someone_attended_is_let_go_in_an_ignored_direction():
    rig = room(person(15, 1), person(-10, 2.5))
    rig.run(1)
    rig.gaze.attend(min(rig.gaze.people, key=lambda each: each.position[0]).id)
    rig.run(2)
    rig.gaze.configure(QUICK, GazeSettings(glance_interval=0, ignored_directions="5 to 25"))
    assert share(rig.run(5), 1, 3) == 1


def test_track_leaves_a_lost_walker_soon_and_with_nobody_rests_forward():
    walker = person(5, 1.2, sway=15, present=lambda t: t < 4)
    trace = room(walker, person(-15, 2.5, present=lambda t: t < 7), mode="track").run(45)
    assert share(trace, 1, 5.2, 8) == 1
    assert (np.abs(trace.joints[trace.times > 20]).max(axis=1) < 3).mean() > 0.4


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "1", 10**400])
def test_what_is_no_number_is_refused_and_changes_nothing(value):
    rig = room(person(10))
    rig.run(1)
    for call in (rig.gaze.set_priority, rig.gaze.hear, lambda one, bad: rig.gaze.hear(bad, one)):
        with pytest.raises(InputError, match="must be a finite number"):
            call(1, value)
    assert share(rig.run(3), 0, 1) == 1 and rig.gaze.voice is None


def test_a_negative_weight_and_an_unknown_id_are_refused():
    with pytest.raises(InputError, match="at least 0"):
        Attention().set_priority(1, -1)
    with pytest.raises(InputError, match="Nobody here has the id 1"):
        Attention().set_priority(1, 2)
    with pytest.raises(InputError, match="near_weight"):
        Settings().updated({"gaze.near_weight": -1})


def test_the_python_api_marks_the_speaker(wall_with):
    attention, frame = Attention(), wall_with((400, 300, 100), (900, 300, 100))
    for index in range(30):
        attention.hear(-0.28, index / 15)
        people = attention.step(frame, index / 15).people
    assert [each.x > 640 for each in people if each.speaking] == [True]


@pytest.mark.parametrize("mode", ["social", "track"])
def test_a_poster_fades_beside_a_person_but_not_alone(mode):
    poster, visitor = person(15, 1, alive=False), person(-10, 2.5, present=during((12, 99)))
    trace = room(poster, visitor, mode=mode, bare=False).run(34)
    assert share(trace, 0, 1, 12) > 0.95 and share(trace, 0, 22) == 0


@pytest.mark.parametrize("mode", ["social", "track", "scan"])
def test_a_body_leads_to_its_face_above_the_view(mode):
    rig = room(person(15, 1, up=32), mode=mode, bare=False)
    assert rig.run(2).ids[-1, 0]


@pytest.mark.parametrize(("ignored", "looks"), [("", 1), ("0 to 30, 20 to 50", 0)])
def test_a_coat_on_a_hook_costs_one_look(ignored, looks):
    coat, gaze = person(15, 1, up=32, hidden=lambda t: True), {"ignored_directions": ignored}
    rig = room(person(0), coat, bare=False, gaze=GazeSettings(glance_interval=0, **gaze))
    assert np.count_nonzero(np.diff(rig.run(40).joints[:, 1] > 15)) == 2 * looks


def test_a_speaker_whose_face_is_covered_keeps_the_gaze():
    speaker = person(15, 2.5, talking=during((2, 9)), hidden=during((4, 8)))
    assert share(room(speaker, person(-15, 1)).run(9), 0, 3.5) == 1
