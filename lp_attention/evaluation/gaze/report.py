"""The table and the plots of the gaze benchmark."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.files import replacing
from lp_attention.evaluation.gaze.scenario import Figures, Scenario
from lp_attention.sim.loop import Trace

_HIGHER_IS_BETTER = (
    "held_share",
    "on_person_share",
    "on_speaker_share",
    "on_latecomer_share",
    "on_near_share",
    "priority_3_gain",
    "within_5_s_share",
    "same_id",
    "seen_share",
    "no_false_dwell",
    "no_false_report",
)
_AVERAGED = (
    *(x for x in _HIGHER_IS_BETTER if x != "priority_3_gain"),
    "on_poster_share",
    "priority_0_share",
    "id_changes",
    "id_changes_a_minute",
)
_OURS_ONLY = ("commands", "id_changes")
"""The baseline keeps no ids, and sends a command for every frame."""


@dataclass
class Outcome:
    """One controller's runs of one scenario."""

    figures: list[Figures] = field(default_factory=list)
    first: Trace | None = None
    """The first seed's run, for plotting."""

    def add(self, scenario: Scenario, trace: Trace) -> None:
        """Take in a run of the scenario."""
        self.figures.append(scenario.measure(trace))
        self.first = self.first or trace

    def summary(self, figure: str) -> list[str]:
        """The typical value, the one that nine scenes in ten reach, and the worst."""
        values = np.sort([figures[figure] for figures in self.figures])
        values = values[~np.isnan(values)] if not np.isnan(values[0]) else values
        if figure in _HIGHER_IS_BETTER:
            values = values[::-1]
        typical: Callable[[Floats], float] = np.mean if figure in _AVERAGED else np.median  # type: ignore[assignment]
        most = values[int(np.ceil(0.9 * len(values))) - 1]
        return [
            f"{x:.3f}".rstrip("0").rstrip(".") if np.isfinite(x) else "never"
            for x in (typical(values), most, values[-1])
        ]


@dataclass
class Comparison:
    """Both controllers in one scenario."""

    name: str
    ours: Outcome = field(default_factory=Outcome)
    baseline: dict[float, Outcome] = field(default_factory=dict)
    """By gain."""


def table(comparisons: Sequence[Comparison]) -> str:
    """Markdown. Typical is the mean of shares and counts, and the median of all else."""
    rows = [
        "| Scenario | Figure | Typical | 9 in 10 | Worst | Baseline: typical, worst (gain) |",
        "|---" * 6 + "|",
    ]
    for each in comparisons:
        for index, figure in enumerate(each.ours.figures[0]):
            theirs = "; ".join(
                f"{', '.join(outcome.summary(figure)[::2])} ({gain:g})"
                for gain, outcome in each.baseline.items()
                if figure not in _OURS_ONLY
            )
            cells = ["" if index else each.name, figure, *each.ours.summary(figure), theirs]
            rows.append("| " + " | ".join(cells) + " |")
    return "\n".join(rows)


def plot(comparisons: Sequence[Comparison], path: Path) -> None:
    """A panel for each scenario's first scene: where the head pointed, and where people were."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    rows = (len(comparisons) + 1) // 2
    figure = Figure(figsize=(11, 2.2 * rows + 0.4), layout="constrained")
    legend: dict[object, Line2D] = {}
    for index, each in enumerate(comparisons):
        axes, trace = figure.add_subplot(rows, 2, index + 1), each.ours.first
        assert trace is not None
        axes.plot(trace.times, trace.bearings, color="0.75", linewidth=4, label="person")
        if theirs := next((outcome.first for outcome in each.baseline.values()), None):
            axes.plot(theirs.times, theirs.joints[:, 0], color="C1", linewidth=1, label="baseline")
        axes.plot(trace.times, trace.joints[:, 0], color="C0", linewidth=1.3, label="lp_attention")
        axes.set(title=each.name, xlabel="s", ylabel="pan, °")
        legend |= {line.get_label(): line for line in axes.lines}
    figure.axes[0].legend(list(legend.values()), list(map(str, legend)), fontsize="small")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=80)
