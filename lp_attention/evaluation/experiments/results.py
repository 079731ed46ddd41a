"""What an experiment gives: tables of means over splits, and figures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats


class Table(NamedTuple):
    """`values` is (splits, rows, columns). `columns` maps each heading to its format."""

    title: str
    corner: str
    rows: Sequence[str]
    columns: dict[str, str]
    values: Floats

    def mean(self, row: str, column: str) -> float:
        """One figure, averaged over the splits."""
        return float(self.column(column)[list(self.rows).index(row)])

    def column(self, name: str) -> Floats:
        """A column, averaged over the splits."""
        return self.values[..., list(self.columns).index(name)].mean(axis=0)

    def markdown(self) -> str:
        """The means as a table that is also readable as plain text."""
        lines = [[self.corner, *self.columns]] + [
            [name, *map(format, means, self.columns.values())]
            for name, means in zip(self.rows, np.mean(self.values, axis=0))
        ]
        widths = [max(3, *map(len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        body = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
        return "\n".join([f"### {self.title}", "", *body, ""])


class Results(NamedTuple):
    """Tables by name, and a function that draws on a matplotlib figure."""

    tables: dict[str, Table]
    draw: Callable[[Any], None] | None = None
