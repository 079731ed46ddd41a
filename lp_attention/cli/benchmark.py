"""`lp_attention benchmark`: the detector's figures, as tables and pictures."""

from __future__ import annotations

import argparse
import itertools
import json
from pathlib import Path

from lp_attention.attention import Attention
from lp_attention.cli.options import add_settings_options, read_settings
from lp_attention.core.errors import InputError
from lp_attention.evaluation.detection import (
    accuracy,
    blind_spots,
    bodies,
    cost,
    figures,
    portraits,
    trials,
    video,
)
from lp_attention.evaluation.detection.footage import Footage

_PARTS = {
    "video": video.real_video,
    "trials": trials.staged_trials,
    "crowd": trials.large_crowd,
    "photo": accuracy.photo_recall,
    "glance": accuracy.glance_recall,
    "watch": accuracy.watch_recall,
    "rooms": accuracy.empty_rooms,
    "latency": accuracy.time_to_confirm,
    "smallest": accuracy.smallest_face,
    "cpu": cost.loads,
    "start": cost.start_up,
}
_ON_REQUEST = {
    "cameras": blind_spots.odd_cameras,
    "lying": blind_spots.lying_down,
    "pets": blind_spots.pets,
    "bodies": bodies.bodies,
    "pose": portraits.head_pose,
    "groups": portraits.groups,
}
"""The model card's figures. The last four need `pets`, `figures`, `pointing` and `fairface`."""
_FIGURES = {"watch": figures.plot_recall, "smallest": figures.plot_smallest}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        help="a folder with scenes/dev, rooms, footage and peers",
    )
    parser.add_argument(
        "--only", nargs="+", choices=_PARTS | _ON_REQUEST, default=_PARTS, help="these parts"
    )
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="use every Nth photo or clip"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--output", type=Path, default=Path("out/benchmark"), metavar="DIR")
    add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print each part's table, and write it as JSON beside its picture."""
    if args.every < 1:
        raise InputError(f"--every must be at least 1, not {args.every}.")
    attention = Attention(read_settings(args))
    for name in args.only:
        table = (_PARTS | _ON_REQUEST)[name](
            attention, Footage(args.data, args.every, args.seed), args.data
        )
        args.output.mkdir(parents=True, exist_ok=True)
        (args.output / f"{name}.json").write_text(json.dumps(table, indent=1), encoding="utf-8")
        if name in _FIGURES:
            _FIGURES[name](table, args.output / f"{name}.png")
        _show(name, table)
    return 0


def _show(name: str, table: accuracy.Table) -> None:
    for columns, rows in itertools.groupby(table.items(), key=lambda item: list(item[1])):
        print(f"\n| {name} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for label, row in rows:
            print(
                f"| {label} | {' | '.join(f'{round(x, 3):g}' for x in row.values())} |", flush=True
            )
