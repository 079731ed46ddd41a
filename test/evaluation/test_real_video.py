import itertools

import numpy as np
import pytest

from lp_attention import Attention, Face
from lp_attention.evaluation.detection.contestants import decoded_ahead
from lp_attention.evaluation.detection.video import Label, Report, score_clip


def test_a_clip_is_scored_by_faces_people_false_reports_and_ids():
    def at(key, x):
        return Face(key, x - 20, 80, 40, 40, 0.9)

    labels = {i: [Label((100, 100, 40, 40), 1, "face" if i < 2 else "head")] for i in range(4)}
    reports = [
        Report([at(1, 100)], [at(1, 100)], 1.0),
        Report([at(2, 300)], [at(2, 300)], 1.0),
        Report([], [at(1, 105)], 1.0),
        Report([], [at(3, 100)], 5.0),
    ]
    expected = {"faces": 0.5, "people": 0.75, "false": 25, "ids": 2 / 3, "cpu_ms": 2}
    row = score_clip(reports, labels).row()
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_the_print_on_a_shirt_is_no_person(shared_data):
    attention, frames = Attention(), decoded_ahead(shared_data / "footage" / "sign_again.mkv")
    results = [attention.step(frame, stamp) for stamp, frame in frames]
    assert {person.id for result in results for person in result.people} == {1}


def ids_of(*parts):
    """The ids in each of some lists of frames, which are played one after the other."""
    attention, stamps = Attention(), itertools.count(0, 1 / 30)
    return [
        {person.id for frame in part for person in attention.step(frame, next(stamps)).people}
        for part in parts
    ]


def frames_of(path):
    return [frame for _, frame in decoded_ahead(path)]


@pytest.mark.parametrize("order", [("thanks", "book"), ("book", "thanks"), ("book", "again")])
def test_someone_in_other_clothes_does_not_get_the_id_of_who_stood_there(shared_data, order):
    one, other = (frames_of(shared_data / "footage" / f"sign_{name}.mkv") for name in order)
    assert ids_of(one + [np.full_like(one[0], 128)] * 30, other) == [{1}, {2}]


def test_someone_who_squats_and_stands_again_and_again_has_one_id(shared_data):
    frames = frames_of(shared_data / "footage" / "home_3_adl_07.mp4")
    assert ids_of((frames + frames[::-1]) * 2) == [{1}]
