"""The benchmark's two pictures."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.footage import HD


def plot_recall(watch: Table, path: Path) -> None:
    """Recall against CPU, for all faces and for far ones."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    titles = {"recall": "All faces of 24 px or more", "far_recall": "Faces under 48 px"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), titles.items()):
        for family, style in (("YuNet", "o-"), ("Haar", "s-"), (OURS, "*")):
            rows = {name: row for name, row in watch.items() if name.startswith(family)}
            points = [(row["cpu_ms"], row[measure]) for row in rows.values()]
            if points:
                axes.plot(
                    *zip(*points), style, label=family, markersize=15 if family == OURS else 5
                )
            for name, point in zip(rows, points):
                width = name.partition("-")[2]
                axes.annotate(width, point, (4, -11), textcoords="offset points", fontsize=8)
        axes.set(title=title, xscale="log", xlabel="CPU per 720p frame (ms)", ylim=(-0.05, 1))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Recall at 0.1 false faces a clip")
    figure.axes[0].legend(loc="lower left")
    figure.savefig(path, dpi=100)


def plot_smallest(smallest: Table, path: Path) -> None:
    """The smallest face that one look finds, over the frame and against eccentricity."""
    columns = ("u", "v", "eccentricity", "size")
    u, v, eccentricity, size = (np.array([row[c] for row in smallest.values()]) for c in columns)
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    frame, curve = figure.subplots(1, 2, width_ratios=(3, 2))
    across, down = np.unique(u), np.unique(v)
    frame.pcolormesh(across, down, size.reshape(len(down), -1), norm=LogNorm(8, 600), cmap="YlGnBu")
    for x, y, side in zip(u, v, size):
        frame.text(x, y, f"{side:.0f}", ha="center", va="center")
    frame.set(xlim=(0, HD[0]), ylim=(HD[1], 0), aspect=1, title="Smallest face in one look (px)")
    curve.plot(eccentricity, size, "o", alpha=0.5)
    curve.set(xlabel="Distance from the fovea (px)", ylabel="Smallest face (px)", ylim=(0, None))
    curve.grid(alpha=0.3)
    figure.savefig(path, dpi=100)
