import math

import numpy as np
import pytest
from gaze_rig import Rig, person

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Findings, Kind
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.camera import Camera
from lp_attention.sim.scene import Actor, polar


def test_track_stays_on_the_nearer_of_two_people():
    trace = Rig(person(15, 1.2), person(-15, 2.5)).run(12)
    assert trace.errors[trace.times > 1, 0].max() < 2


def test_social_greets_a_newcomer_and_then_shares_its_gaze():
    rig = Rig(person(0), person(-25, 2, present=lambda t: t > 3), mode="social")
    rig.run(4.3)
    assert rig.trace.errors[-1, 1] < 2
    looked = rig.run(30).errors < 3
    assert looked.mean(axis=0).min() > 0.15


def test_near_people_get_more_of_the_gaze():
    gaze = GazeSettings(glance_interval=0)
    trace = Rig(person(12, 0.9), person(-12, 3), mode="social", gaze=gaze).run(20)
    near, far = (trace.errors < 3).mean(axis=0)
    assert near > 0.6 and far > 0.05


def test_someone_alone_has_most_of_the_gaze_with_glances_away():
    errors = Rig(person(10), mode="social").run(50).errors[:, 0]
    assert (errors < 3).mean() > 0.65
    assert errors.max() > 40


def test_scan_passes_people_by_but_remembers_them():
    rig = Rig(person(20), mode="scan")
    trace = rig.run(10)
    assert np.ptp(trace.joints[:, 0]) > 80
    assert rig.gaze.attended is None
    assert [p.position for p in rig.gaze.people] == [pytest.approx(polar(20, 1.5), abs=0.15)]


def test_idle_brakes_a_saccade_and_keeps_detecting():
    rig = Rig(person(30))
    rig.run(0.3)
    rig.gaze.mode = "idle"
    trace = rig.run(4)
    assert len(rig.commands_after(0.3)) == 1
    assert 1 < trace.joints[-1, 0] < 22
    assert trace.ids[-1, 0]
    rig.gaze.mode = "track"
    rig.run(5.5)
    assert rig.error < 2


def test_an_unknown_mode_is_refused_with_the_choices():
    with pytest.raises(InputError, match="social, track, scan, idle"):
        Rig().gaze.mode = "stare"


@pytest.mark.parametrize("mode", ["track", "social", "idle"])
def test_look_at_overrides_the_mode_for_a_while(mode):
    rig = Rig(person(10), mode=mode)
    rig.run(1.5)
    rig.gaze.look_at(polar(-50, 2, 20), rig.sim.time)
    assert rig.run(5).joints[-1] == pytest.approx((-50, 20), abs=0.3)
    rig.run(7.7)
    assert rig.error > 55 if mode == "idle" else rig.error < 2


def test_look_at_takes_the_optical_frame_and_home_looks_forward():
    rig = Rig(mode="idle", start=(0.5, 0.0))
    rig.run(0.5)
    rig.gaze.look_at((1, 0, 1), rig.sim.time, optical=True)
    assert rig.run(2.5).joints[-1] == pytest.approx((math.degrees(0.5) - 45, 0), abs=0.3)
    rig.gaze.home(rig.sim.time)
    assert rig.run(4).joints[-1] == pytest.approx((0, 0), abs=0.3)


@pytest.mark.parametrize("point", [(0, 0, 0), (math.nan, 1, 1), (math.inf, 0, 0)])
def test_look_at_refuses_a_point_with_no_direction(point):
    with pytest.raises(InputError, match="finite point"):
        Rig().gaze.look_at(point, 0.0)


@pytest.mark.parametrize("bare", [True, False])
def test_someone_who_left_is_forgotten_and_the_search_goes_on(bare):
    rig = Rig(person(10, present=lambda t: t < 2), bare=bare)
    rig.run(2)
    assert len(rig.gaze.people) == 1
    trace = rig.run(8)
    assert np.isinf(trace.false_faces[trace.frame_times > 2.4]).all()
    assert not rig.gaze.people
    assert rig.commands_after(3)


def test_someone_out_of_reach_does_not_pin_the_head():
    rig = Rig(Actor(lambda t: polar(min(20 * t, 95), 2)))
    trace = rig.run(25)
    assert trace.joints[:, 0].max() == pytest.approx(math.degrees(1.3), abs=0.5)
    assert (trace.joints[trace.times > 5, 0] > 72).mean() < 0.3


def test_memory_holds_still_while_the_robot_drives_and_turns():
    rig = Rig(person(20, 3), mode="idle", base=lambda t: (0.3 * t, 0.1 * t, -0.5 * t))
    rig.run(4)
    (known,) = rig.gaze.people
    x, y, _ = np.subtract(polar(20, 3), (1.2, 0.4, 0))
    place = complex(x, y) * np.exp(2j)
    assert not known.in_view
    assert known.position == pytest.approx((place.real, place.imag, 0), abs=0.25)


def test_a_person_who_stops_short_is_not_overshot_for_long():
    trace = Rig(Actor(lambda t: polar(16 * min(t, 2), 1.5))).run(5)
    assert trace.errors[trace.times > 1].max() < 6
    assert trace.errors[trace.times > 3].max() < 1.6
    assert trace.commands[-1][0] < 3.7


FISHEYE = Camera(1280, 720, 520, 520, 650, 350, "equidistant", (-0.02, 0.01, 0, 0), math.pi / 2)


@pytest.mark.parametrize("camera", [None, FISHEYE])
def test_a_reversed_offset_head_centres_a_near_face_high_above_it(camera):
    head = HeadSettings(
        pan_sign=-1,
        tilt_sign=-1,
        tilt_limits=(-1.4, 1.4),
        tilt_offset=(0.05, 0, 0.1),
        camera_offset=(0.05, 0.04, 0.1),
    )
    rig = Rig(person(30, 1, 65), head=head, camera=camera, bare=False, start=(0.0, -1.0))
    rig.run(3)
    assert rig.error < 1.5


def test_a_field_of_view_that_is_a_quarter_off_still_converges():
    rig = Rig(person(25), bare=False)
    told, search = Camera.from_hfov(1280, 720, 85), rig.agent.oracle.search

    def see(shot):
        found = search(shot, rig.gaze.plan(told, shot.stamp, rig.sim.time))
        pixels_only = [c._replace(x=0, y=0, z=0) for c in found.candidates]
        rig.gaze.observe(found._replace(candidates=pixels_only), told, shot.stamp, rig.sim.time)
        return []

    rig.agent.see = see
    trace = rig.run(5)
    assert trace.errors[trace.times > 3].max() < 2
    assert len(rig.gaze.people) == 1


def test_with_a_pinned_fovea_the_head_turns_to_check_a_proposal_once():
    rig = Rig(person(25), gaze=GazeSettings(pin_fovea=True), bare=False)
    looks = []

    def only_proposals(shot, look):
        looks.append(look)
        found = rig.agent.oracle.everything(shot)
        weak = [c._replace(kind=Kind.PROPOSED, score=0.2) for c in found.candidates]
        return found._replace(candidates=weak)

    rig.agent.oracle.search = only_proposals
    trace = rig.run(10)
    assert {look[:2] for look in looks} == {(640, 360)}
    assert trace.errors[trace.times < 1.5].min() < 2
    assert (trace.errors[trace.times > 3] < 3).mean() < 0.1


def test_what_was_seen_is_marked_as_explored():
    rig = Rig(mode="idle")
    rig.run(1)
    directions, ages = rig.gaze.explored()
    off_axis = np.degrees(np.arccos(directions[:, 0]))
    assert (ages[off_axis < 15] < 0.5).all()
    assert np.isinf(ages[off_axis > 40]).all()


def scored(rig, score_of):
    """Give each verdict on a face the score that `score_of` has for its width."""
    search = rig.agent.oracle.search

    def rescored(shot, look):
        found = search(shot, look)
        candidates = [
            c._replace(score=score_of(c.width)) if c.score > 0.5 else c for c in found.candidates
        ]
        return found._replace(candidates=candidates)

    rig.agent.oracle.search = rescored
    return rig


@pytest.mark.parametrize(("sway", "least", "most"), [(0, 0.005, 0.12), (8, 0.5, 1)])
def test_a_doubtful_face_gets_only_brief_looks_unless_it_moves(sway, least, most):
    rig = scored(Rig(person(15, sway=sway), mode="social", bare=False), lambda width: 0.9)
    assert least < (rig.run(20).errors < 3).mean() < most


def test_track_leaves_a_doubtful_face_for_a_sure_one():
    rig = Rig(person(5, 1), person(-15, 2.5, present=lambda t: t > 2), bare=False)
    scored(rig, lambda width: 0.9 if width > 100 else 0.999)
    assert rig.run(2).errors[-1, 0] < 2
    assert rig.run(5).errors[-1, 1] < 2


def test_another_detectors_modest_scores_are_enough():
    rig = Rig(person(15), mode="social")
    everything = rig.agent.oracle.everything
    rig.agent.oracle.everything = lambda shot: Findings(
        [candidate._replace(score=0.8) for candidate in everything(shot).candidates]
    )
    trace = rig.run(4.5)
    assert trace.errors[trace.times > 1].max() < 2


def test_someone_who_squats_and_stands_quickly_is_not_overshot():
    squats = Actor(lambda t: polar(0, 2, 12 * math.cos(4 * max(t - 1, 0))))
    head = HeadSettings("position_array", max_speed=3, max_acceleration=20)
    trace = Rig(squats, head=head, bare=False).run(7)
    assert np.abs(trace.joints).max() < 20 and trace.errors[trace.times > 1].mean() < 10
