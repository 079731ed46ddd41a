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
