import json

import numpy as np
import pytest

from lp_attention.cli.main import main
from lp_attention.evaluation.detection.scoring import Tally, Truth


def test_recall_stops_at_the_first_false_face_too_many():
    tally = Tally()
    truth = Truth(np.array([[50.0, 50, 30], [200, 50, 10]]), np.array([True, False]))
    for picture in range(10):
        rows = [(50, 50, 30, 30, picture / 10), (200, 50, 10, 10, 1.0)]
        if picture < 2:
            rows.append((400, 400, 30, 30, (0.95, 0.35)[picture]))
        tally.add(np.array(rows), truth)
    expected = {"faces": 10, "recall": 0.6, "far_recall": 0.6, "false_as_reported": 0.2}
    assert tally.summary() == pytest.approx(expected)


def test_the_command_measures_the_blind_spots(shared_data, tmp_path):
    words = ["benchmark", f"--data={shared_data}", "--every=60", f"--output={tmp_path}"]
    assert main([*words, "--only", "cameras", "lying"]) == 0
    cameras, lying = (
        json.loads((tmp_path / f"{n}.json").read_text()) for n in ("cameras", "lying")
    )
    assert cameras["plain"] == cameras["red and blue swapped"] == {"people": 1, "found": 1}
    assert lying["45°"]["held with one id"] > 0.9


def test_the_command_measures_the_loop_beside_its_peers(shared_data, tmp_path):
    pytest.importorskip("onnxruntime")
    words = ["benchmark", f"--data={shared_data}", "--every=100", f"--output={tmp_path}"]
    assert main([*words, "--only", "watch"]) == 0
    table = json.loads((tmp_path / "watch.json").read_text())
    assert table["lp_attention"]["faces"] == table["YuNet-640"]["faces"] > 0
    assert (tmp_path / "watch.png").stat().st_size > 0
