"""Events, `attend`, and the settings that say who counts, with gaze behind the oracle."""

import math

import numpy as np
import pytest
from gaze_rig import Rig, person

from lp_attention import Attention, InputError, Settings
from lp_attention.detection.candidates import Candidate, Findings
from lp_attention.evaluation.gaze.reception import greet, score
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.faults import Fault
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.scene import BLANK, polar
from lp_attention.sim.visitors import plan_stays, visitors


def told(rig, *kinds):
    return [(each.event, each.id) for each in rig.agent.events if each.event in kinds]


def when(rig, kind):
    return next(each.stamp for each in rig.agent.events if each.event == kind) + 0.1


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize("mode", ["social", "track", "idle"])
def test_a_visit_has_one_arrival_and_one_departure_through_five_seconds_of_hiding(mode, bare):
    visitor = person(20, present=lambda t: t < 12, hidden=lambda t: 3 < t < 8)
    rig = Rig(visitor, mode=mode, bare=bare, rate=15, gaze=GazeSettings(glance_interval=0))
    rig.run(18.5)
    assert told(rig, "arrived", "attended", "left")[:2] == [("arrived", 1), ("attended", 1)]
    assert told(rig, "arrived", "left") == [("arrived", 1), ("left", 1)]
    assert 17 < when(rig, "left") < 18 and not rig.gaze.people


def test_someone_who_turns_away_keeps_the_visit_and_the_gaze():
    rig = Rig(person(10, turned_away=lambda t: 2 < t < 10), bare=False, rate=15)
    trace = rig.run(12)
    assert [name for name, _ in told(rig, "arrived", "left", "facing", "turned_away")] == [
        *("arrived", "facing", "turned_away", "facing")
    ]
    assert trace.errors[trace.times > 1.5].max() < 2


@pytest.mark.parametrize(("mode", "longest"), [("social", 15), ("scan", 15), ("track", 16)])
def test_a_bystander_who_goes_unseen_is_reported_soon(mode, longest):
    rig = Rig(person(25, 1), person(-30, 2.5, present=lambda t: t < 4), mode="idle", rate=15)
    rig.run(1)
    rig.gaze.mode = mode
    rig.run(4 + longest)
    assert len(told(rig, "arrived")) == 2 and len(told(rig, "left")) == 1


def test_someone_who_was_hidden_when_the_head_was_called_away_has_not_left():
    visitor = person(30, hidden=lambda t: 3 < t < 5.5)
    rig = Rig(visitor, mode="social", bare=False, rate=15, gaze=GazeSettings(glance_interval=0))
    rig.run(5)
    rig.gaze.look_at(polar(-60, 2), 5)
    rig.run(8)
    rig.gaze.look_at(polar(-60, 2), 8)
    rig.run(18)
    assert told(rig, "arrived", "left") == [("arrived", 1)] and rig.gaze.attended_id == 1


def test_a_newcomer_in_the_same_clothes_does_not_take_over_a_visit(monkeypatch):
    monkeypatch.setattr("lp_attention.sim.oracle._colours", lambda actor: bytes(range(60, 78)))
    first, second = person(15, 2, present=lambda t: t < 2), person(-18, 2, present=lambda t: t > 4)
    rig = Rig(first, second, mode="idle", bare=False, rate=15)
    rig.run(9)
    assert told(rig, "arrived", "left") == [("arrived", 1), ("arrived", 2), ("left", 1)]


def test_when_frames_stop_nobody_is_in_view_and_then_everyone_has_left():
    rig = Rig(person(10))
    rig.run(1)
    assert not rig.gaze.expire(3.0) and not rig.gaze.people[0].in_view
    assert [each[:2] for each in rig.gaze.expire(7.0)] == [("left", 1)]
    assert not rig.gaze.people and not rig.gaze.expire(8.0)


@pytest.mark.parametrize("gap", [6.0, 13.0, 3600.0])
@pytest.mark.parametrize("clocked", [False, True])
def test_time_without_frames_counts_as_time_unseen(wall_with, gap, clocked):
    attention, frame, events = Attention(), wall_with((400, 300, 100)), []
    for stamp in [start + index / 15 for start in (0, 1 + gap) for index in range(15)]:
        events += attention.step(frame, stamp, now=stamp if clocked else None).events
    visits = [event[:2] for event in events if event.event in ("arrived", "left")]
    assert visits == [("arrived", 1), ("left", 1), ("arrived", 2)]


@pytest.mark.parametrize("late", [0.06, 0.12, 0.2])
@pytest.mark.parametrize("seed", range(2))
def test_frames_that_are_stamped_on_arrival_make_no_more_visitors(late, seed):
    people = person(0), person(30, 2), person(-35, 1.2)
    rig = Rig(*people, mode="social", bare=False, camera_delay=late, stamp_offset=-late, seed=seed)
    rig.run(15)
    assert [name for name, _ in told(rig, "arrived", "left")] == ["arrived"] * 3


def test_at_the_end_everyone_who_has_arrived_leaves():
    rig = Rig(person(10), person(-10), mode="idle")
    rig.run(1)
    assert sorted(event[:2] for event in rig.gaze.finish(1.0)) == [("left", 1), ("left", 2)]


def test_a_greeter_greets_each_visitor_once():
    stays = plan_stays(np.random.default_rng(0), 3, 125)
    rig = Rig(*visitors(stays, [BLANK]), mode="social", bare=False, rate=10)
    figures = score(stays, *greet(rig.sim, rig.agent, 135))
    # One may be hidden or turned away whenever the head glances there.
    assert figures["visits"] > 4 and figures["never_greeted"] <= 1
    assert figures["greeted_once_share"] == pytest.approx(1 - figures["never_greeted"] / len(stays))
    assert figures["attended_left_s"] < 6 and figures["bystander_left_s"] < 15
    assert not figures["left_too_soon"]


def test_the_python_api_gives_events_and_takes_attend(wall_with):
    attention, frame = Attention(), wall_with((400, 300, 100), (900, 300, 60))
    results = [attention.step(frame, index / 30) for index in range(45)]
    events = [event for result in results for event in result.events]
    assert (
        sorted(e.id for e in events if e.event == "arrived")
        == sorted(f.id for f in results[-1].faces)
        == [1, 2]
    )
    other = 3 - attention.gaze.attended.id
    attention.attend(other)
    assert attention.step(frame, 1.5).events == [("attended", other, 1.5)]
    with pytest.raises(InputError, match="The ids are: 1, 2"):
        attention.attend(7)


@pytest.mark.parametrize("mode", ["social", "track", "scan"])
def test_attend_holds_the_head_until_the_person_has_left(mode):
    rig = Rig(person(10, 1), person(-20, 2.5, present=lambda t: t < 12), mode=mode, rate=15)
    rig.run(0.5)
    rig.gaze.attend(max(rig.gaze.people, key=lambda each: each.position[0]).id)
    trace = rig.run(12)
    assert trace.errors[trace.times > 2, 1].max() < 2
    assert rig.run(21).errors[-200:, 0].min() < 3 or mode == "scan"
    assert len(told(rig, "left")) == 1


def test_attend_0_gives_the_gaze_back_and_idle_does_not_move():
    rig = Rig(person(20), person(-20), mode="idle")
    rig.run(0.5)
    rig.gaze.attend(1)
    assert not rig.run(2).commands
    rig.gaze.mode = "social"
    rig.run(6)
    assert rig.gaze.attended.id == 1
    rig.gaze.attend(0)
    assert rig.run(8).errors[-120:].min(axis=0).max() < 3


def test_idle_attends_to_someone_in_view():
    rig = Rig(person(30), person(-40, present=lambda t: t > 3))
    rig.run(2)
    rig.gaze.mode = "idle"
    rig.gaze.look_at(polar(-40, 2), 2.0)
    rig.run(8)
    assert rig.gaze.attended.id == 2 and rig.gaze.attended.in_view


@pytest.mark.parametrize(
    "setting",
    [
        {"distance_range": (1.5, 9)},
        {"ignored_directions": "5 to 25"},
        {"ignored_directions": "170 190; 5° to 25°, -10 to 10;"},
    ],
)
def test_who_counts_can_be_changed_while_running(setting):
    rig = Rig(person(15, 1), person(-10, 2.5), rate=15)
    rig.run(2)
    rig.gaze.configure(rig.gaze.head.settings, GazeSettings(**setting))
    trace = rig.run(8.5)
    assert not trace.ids[trace.frame_times > 2, 0].any() and trace.errors[-1, 1] < 2
    assert len(rig.gaze.people) == len(told(rig, "left")) == 1


def test_a_least_score_hides_weak_faces():
    gaze, found = Gaze(settings=GazeSettings(min_score=0.9)), [(300, 0.8), (900, 0.99)]
    for frame in range(45):
        faces = Findings([Candidate(u, 300, 80, 100, value) for u, value in found])
        gaze.observe(faces, gaze.camera, frame / 30)
    assert [round(face.u) for face in gaze.faces(gaze.camera, 44 / 30)] == [900]
    assert len(gaze.people) == 1


@pytest.mark.parametrize("text", ["20", "40 to 20", "left", "1 2 3", "20-40"])
def test_unreadable_directions_are_refused(text):
    with pytest.raises(InputError, match=r"gaze\.ignored_directions"):
        Settings().updated({"gaze.ignored_directions": text})


def test_social_prefers_those_who_face_the_robot():
    away = person(12, 1.2, turned_away=lambda t: t > 1)
    rig = Rig(away, person(-12, 2), mode="social", bare=False, gaze=GazeSettings(glance_interval=0))
    back, face = (rig.run(20).errors < 3).mean(axis=0)
    assert face > 2 * back > 0


@pytest.mark.parametrize("interval", [4, 8])
def test_glances_come_at_their_interval(interval):
    narrow = HeadSettings(pan_limits=(-0.6, 0.6), tilt_limits=(-0.2, 0.2))
    rig = Rig(
        person(0), mode="social", head=narrow, gaze=GazeSettings(glance_interval=interval), rate=15
    )
    trace = rig.run(32)
    on_person = trace.errors[:, 0] < 3
    comes, goes = (trace.times[1:][np.diff(on_person.astype(int)) == step] for step in (1, -1))
    stays = goes[1:] - comes[: len(goes) - 1]
    assert goes[0] < interval + 1 and stays[-2:] == pytest.approx(interval, abs=1)


def test_a_point_out_of_reach_is_reported():
    rig = Rig(mode="idle")
    rig.run(0.2)
    rig.gaze.look_at(polar(170, 2), 0.2)
    rig.run(3)
    assert rig.fault is Fault.OUT_OF_REACH and "96° beyond" in rig.reason


def test_another_detectors_pixels_come_back_as_they_went_in():
    gaze, faces = Gaze(), [(325, 240, 40), (100, 20, 60)]
    for frame in range(10):
        found = [
            Candidate(u, v, size, size, 0.99, x=(u - 320) / 250, y=(v - 240) / 250, z=2.0)
            for u, v, size in faces
        ]
        gaze.observe(Findings(found), None, frame / 30)
    assert np.array([each[:3] for each in gaze.faces(None, 9 / 30)]) == pytest.approx(
        np.array(faces), abs=0.1
    )


@pytest.mark.parametrize("as_metres", [True, False])
def test_depth_gives_the_range_and_drops_a_face_of_impossible_size(wall_with, as_metres):
    attention, frame = Attention(), wall_with((400, 300, 100), (900, 300, 100), (640, 560, 100))
    depth = np.zeros((360, 640), np.uint16)
    depth[:220, :320], depth[:220, 320:] = 1250, 400
    depth = np.where(depth, depth / 1e3, math.nan).astype(np.float32) if as_metres else depth
    faces = [attention.step(frame, index / 30, depth=depth) for index in range(30)][-1].faces
    assert sorted(round(face.x + face.width / 2, -2) for face in faces) == [400, 600]
    measured = max(attention.gaze.people, key=lambda each: each.position[1])
    assert measured.position[0] == pytest.approx(1.25, abs=0.02)
    with pytest.raises(InputError, match="uint16 millimetres"):
        attention.step(frame, 1.0, depth=frame)
