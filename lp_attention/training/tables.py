"""Reading a CSV file of labels as people and spreadsheets save it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lp_attention.core.errors import InputError

_SEPARATORS = ",;\t"
_LARGEST = 1e6
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    """One line of a table. `place` names the file and the line, for an error."""

    text: str
    numbers: tuple[float, ...]
    place: str


def read_table(path: Path, columns: Sequence[str], *, text: str = "image") -> Iterator[Row]:
    """A column of text and some of numbers. Others, and empty rows, are passed over."""
    wanted = [text, *columns]
    # Names that are not UTF-8 then match the files that have them.
    with path.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        skipped = 0
        for line in file:
            separator = max(_SEPARATORS, key=line.count)
            names = [name.strip(' "\r\n\t').lower() for name in line.split(separator)]
            if set(wanted) <= set(names):
                break
            skipped += 1
        else:
            raise InputError(
                f"{path}: no line names the columns {', '.join(wanted)}. Save it as CSV in UTF-8."
            )
        reader = csv.reader(chain([line], file), delimiter=separator, skipinitialspace=True)
        try:
            names = [name.strip().lower() for name in next(reader)]
            if repeated := [name for name in wanted if names.count(name) != 1]:
                raise InputError(f"{path}: there must be exactly one column {repeated[0]}.")
            for cells in reader:
                place = f"{path}, line {skipped + reader.line_num}"
                if "".join(cells).strip():
                    yield _row([cell.strip() for cell in cells], names, wanted, place)
        except csv.Error as error:
            raise InputError(f"{path}, line {skipped + reader.line_num}: {error}.") from error


def _row(cells: list[str], names: list[str], wanted: list[str], place: str) -> Row:
    if any(cells[len(names) :]):
        raise InputError(f"{place}: it has {len(cells)} cells for {len(names)} columns.")
    row, (text, *columns) = dict(zip(names, cells)), wanted
    if not row.get(text):
        raise InputError(f"{place}: it names no {text}.")
    return Row(row[text], tuple(_number(row.get(c, ""), c, place) for c in columns), place)


def _number(text: str, column: str, place: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise InputError(f"{place}: {column} is {text!r}, which is ambiguous. Use a decimal point.")
    try:
        if abs(number := float(text.replace(",", "."))) < _LARGEST:
            return number
    except ValueError:
        pass
    raise InputError(f"{place}: {column} must be a number, not {text!r}.")
