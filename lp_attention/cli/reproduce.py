"""`lp_attention reproduce`: the papers' experiments, as tables and figures."""

from __future__ import annotations

import argparse
import importlib
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from lp_attention.cli.main import complain
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing
from lp_attention.evaluation.experiments.results import Results

EXPERIMENTS = {
    "multiple-models": ("orl", "rooms"),
    "eigendetection": ("eyes", "rooms"),
    "eye-finding": ("eyes", "rooms"),
    "any-object": ("rooms",),
    "lenses": ("eyes", "rooms", "camera_info"),
    "paper-head": ("orl", "eyes"),
}
"""Each is a module of `experiments`, here with the folders that it reads."""
_PAPERS = ["multiple-models", "eigendetection"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, required=True, metavar="DIR", help="holds orl, eyes and rooms"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("out/reproduce"),
        metavar="DIR",
        help="where tables and figures go (default: %(default)s)",
    )
    parser.add_argument(
        "--experiments",
        nargs="+",
        choices=EXPERIMENTS,
        default=_PAPERS,
        metavar="NAME",
        help=f"any of {', '.join(EXPERIMENTS)} (default: the first two, which are the papers')",
    )
    parser.add_argument(
        "--splits", type=int, default=10, metavar="N", help="seeded splits (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.splits <= 1000:
        raise InputError(f"--splits must be from 1 to 1000, not {args.splits}.")
    lacking = {
        name: [folder for folder in EXPERIMENTS[name] if not (args.data / folder).is_dir()]
        for name in args.experiments
    }
    if all(lacking.values()):
        needs = "; ".join(f"{name} needs {' and '.join(EXPERIMENTS[name])}" for name in lacking)
        raise InputError(f"{args.data} has no experiment's folders: {needs}. See docs/papers.md.")
    args.output.mkdir(parents=True, exist_ok=True)
    status = 0
    for name, folders in lacking.items():
        if folders:
            _note(f"{name}: skipped, as {args.data} has no {' and no '.join(folders)}")
            continue
        _note(f"{name}: running {args.splits} splits")
        module = importlib.import_module(
            f"lp_attention.evaluation.experiments.{name.replace('-', '_')}"
        )
        started = time.monotonic()
        try:
            results = module.run(args.data, args.splits)
        except InputError as error:
            status = complain(str(error))
            continue
        written = _publish(results, args.output / name, args.splits)
        _note(f"{name}: took {time.monotonic() - started:.0f} s; wrote {' and '.join(written)}")
    return status


def _publish(results: Results, stem: Path, splits: int) -> list[str]:
    heading = f"## {stem.name}: means over {splits} seeded splits\n"
    text = "\n".join([heading, *(table.markdown() for table in results.tables.values())])
    print(text, flush=True)
    tables, figures = stem.with_suffix(".md"), stem.with_suffix(".png")
    with replacing(tables) as draft:
        draft.write_text(text, encoding="utf-8")
    if results.draw is None:
        return [str(tables)]
    if not find_spec("matplotlib"):
        _note(f"{stem.name}: its figures need matplotlib. Run pip install matplotlib.")
        return [str(tables)]
    from matplotlib.figure import Figure

    figure = Figure(constrained_layout=True)
    results.draw(figure)
    with replacing(figures) as draft:
        figure.savefig(draft, dpi=80)
    return [str(tables), str(figures)]


def _note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
