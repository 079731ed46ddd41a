"""The named scenarios, with gaze behind the oracle."""

import numpy as np
import pytest

from lp_attention.evaluation.gaze.footage import footage_scenario
from lp_attention.evaluation.gaze.scenarios import SCENARIOS
from lp_attention.evaluation.gaze.trials import Props, best_gain, run_baseline, run_ours


def figures(name, scenes=3, props=None, **changes):
    scenario = SCENARIOS[name]._replace(**changes)
    runs = [scenario.measure(run_ours(scenario, seed, props)) for seed in range(scenes)]
    return {key: np.array([run[key] for run in runs]) for key in runs[0]}


def test_a_face_that_appears_is_reached_quickly_and_without_overshoot():
    run = figures("appear", 7)
    assert np.median(run["settling_s"]) < 0.65
    assert run["overshoot_deg"].max() < 1.5


def test_a_camera_that_is_250_ms_late_causes_no_oscillation():
    run = figures("appear_late")
    assert run["overshoot_deg"].max() < 1.5
    assert run["late_swing_deg"].max() < 0.6


def test_the_head_rests_on_a_still_person():
    run = figures("still", 2)
    assert run["commands"].max() == 0
    assert run["error_deg"].max() < 1


def test_pursuit_has_under_half_the_error_of_a_proportional_controller():
    sway = SCENARIOS["sway"]
    baseline = sway.measure(run_baseline(sway, 0, best_gain(SCENARIOS["appear"])))
    assert figures("sway", 2)["error_rms_deg"].max() < min(1.2, baseline["error_rms_deg"] / 2)


def test_a_person_who_walks_away_is_held():
    run = figures("walk")
    assert run["held_share"].min() > 0.95
    assert not run["id_changes"].any()


def test_three_people_all_get_turns_though_one_starts_out_of_view():
    run = figures("three", 2, duration=30)
    assert run["all_looked_at_s"].max() < 10
    assert run["longest_ignored_s"].max() < 10
    assert not run["id_changes_a_minute"].any()


def test_gaze_holds_while_the_base_turns():
    run = figures("turning_base")
    assert run["worst_error_deg"].max() < 4
    assert not run["id_changes"].any()


def test_an_id_outlasts_a_second_behind_a_screen():
    assert figures("hidden")["same_id"].all()


def test_an_empty_room_is_searched_as_far_as_the_head_reaches():
    assert figures("empty", 1)["seen_share"] == 1


@pytest.mark.parametrize(
    ("name", "figure", "most"), [("appear", "settling_s", 0.8), ("sway", "error_rms_deg", 2)]
)
def test_the_real_detector_does_as_well_on_rendered_frames(name, figure, most):
    pytest.importorskip("skimage")
    assert figures(name, 1, Props.shipped())[figure] < most


def test_a_real_person_who_turns_away_is_followed(shared_data):
    scenario = footage_scenario(shared_data / "footage" / "home_3_adl_15.mp4")
    run = scenario.measure(run_ours(scenario, 0, Props()))
    assert run["on_person_share"] > 0.7 and not run["id_changes"]
