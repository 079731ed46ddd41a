import json

import pytest

from lp_attention.cli.main import main


def test_the_table_plot_and_figures_are_written(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    assert (
        main(["scenarios", "appear", "--oracle", "--scenes", "2", "--output", str(tmp_path)]) == 0
    )
    assert capsys.readouterr().out == (tmp_path / "gaze.md").read_text()
    runs = json.loads((tmp_path / "gaze.json").read_text())["appear"]
    (baseline,) = runs["baseline_by_gain"].values()
    assert len(runs["ours"]) == len(baseline) == 2
    assert all(0.2 < run["settling_s"] < 2 for run in baseline)
    assert (tmp_path / "gaze.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_scenario_is_refused_with_the_choices(capsys):
    assert main(["scenarios", "dance"]) != 0
    assert "turning_base" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [("0", "2 to 60 minutes"), ("2 appear", "no NAME"), ("2 --output out", "--output")],
)
def test_a_reception_refuses_what_it_cannot_do(words, cause, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["scenarios", "--oracle", "--scenes", "1", "--reception", *words.split()]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
