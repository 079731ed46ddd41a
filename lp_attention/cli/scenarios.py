"""`lp_attention scenarios`: gaze in the simulator, beside YuNet with a proportional controller."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing
from lp_attention.evaluation.gaze.footage import footage_scenario
from lp_attention.evaluation.gaze.reception import reception
from lp_attention.evaluation.gaze.report import Comparison, Outcome, plot, table
from lp_attention.evaluation.gaze.scenarios import SCENARIOS
from lp_attention.evaluation.gaze.trials import Props, best_gain, run_baseline, run_ours
from lp_attention.training.faces.teacher import Teacher

_YUNET = Path("peers", "yunet_s_320_320.onnx")
_YUNET_SCORE = 0.6
_FEWEST_MINUTES, _MOST_MINUTES = 2, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SCENARIOS)}")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="holds scenes/dev, rooms, footage and peers; without it, the demo's photos alone",
    )
    source.add_argument(
        "--oracle", action="store_true", help="draw no frames: both get true positions with noise"
    )
    parser.add_argument(
        "--footage",
        type=Path,
        action="append",
        default=[],
        metavar="VIDEO",
        help="play this clip of one person before the head; its labels are the CSV beside it",
    )
    parser.add_argument(
        "--reception",
        type=int,
        metavar="MINUTES",
        help="in place of the table, run a greeter among visitors, and print each scene's figures",
    )
    parser.add_argument("--scenes", type=int, default=30, metavar="N", help="of each (default 30)")
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="write gaze.md, gaze.json and gaze.png here"
    )


def run(args: argparse.Namespace) -> int:
    """Print the table, and write it with the plots and each scene's figures if asked."""
    if unknown := [name for name in args.names if name not in SCENARIOS]:
        raise InputError(f"No scenario is called {unknown[0]}. Use {', '.join(SCENARIOS)}.")
    if args.scenes < 1:
        raise InputError(f"--scenes must be at least 1, not {args.scenes}.")
    if args.footage and args.oracle:
        raise InputError("--footage needs frames, which --oracle does not draw.")
    if args.reception is not None:
        _check_reception(args)
    chosen = {name: SCENARIOS[name] for name in args.names or ([] if args.footage else SCENARIOS)}
    chosen |= {path.stem: footage_scenario(path) for path in args.footage}
    if args.output:
        import matplotlib  # noqa: F401  (its absence is better found before the run)

        args.output.mkdir(parents=True, exist_ok=True)
    seen = None
    if args.data:
        yunet = Teacher(args.data / _YUNET, _YUNET_SCORE)
        seen = Props.held_out(args.data, yunet, {each.cast for each in chosen.values()}), yunet
    props = seen[0] if seen else None if args.oracle else Props.shipped()

    if args.reception:
        for seed in range(args.scenes):
            print(json.dumps(reception(args.reception, seed, props)).replace("Infinity", "null"))
        return 0
    comparisons = []
    for name, scenario in chosen.items():
        print(f"{name}: {args.scenes} scenes", file=sys.stderr, flush=True)
        each = Comparison(name)
        if seen or args.oracle:
            each.baseline = {best_gain(SCENARIOS[other]): Outcome() for other in scenario.tuned_on}
        for seed in range(args.scenes):
            each.ours.add(scenario, run_ours(scenario, seed, props))
            for gain, outcome in each.baseline.items():
                outcome.add(scenario, run_baseline(scenario, seed, gain, seen))
        comparisons.append(each)
    print(table(comparisons))
    if args.output:
        _write(comparisons, args.output)
    return 0


def _check_reception(args: argparse.Namespace) -> None:
    if not _FEWEST_MINUTES <= args.reception <= _MOST_MINUTES:
        raise InputError(
            f"--reception takes {_FEWEST_MINUTES} to {_MOST_MINUTES} minutes, not {args.reception}."
        )
    if args.names or args.footage or args.output:
        raise InputError("--reception makes no table, so it takes no NAME, --footage or --output.")


def _write(comparisons: list[Comparison], folder: Path) -> None:
    scenes = {
        each.name: {
            "ours": each.ours.figures,
            "baseline_by_gain": {gain: runs.figures for gain, runs in each.baseline.items()},
        }
        for each in comparisons
    }
    # JSON has no infinity, which stands for "never".
    figures = json.dumps(scenes, indent=1).replace("Infinity", "null").replace("NaN", "null")
    for name, text in (("gaze.md", table(comparisons)), ("gaze.json", figures)):
        with replacing(folder / name) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
    plot(comparisons, folder / "gaze.png")
