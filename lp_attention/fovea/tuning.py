"""The constants by which the fovea's work is shared out."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class FoveaTuning:
    """Work is counted in verdicts, not in time, so that a run does not depend on the machine."""

    # What a job costs. A search includes the verdicts on its best proposals.
    match_cost: float = 0.4
    window_cost: float = 1.5
    tile_cost: float = 4.0
    frame_period: float = 1 / 30
    """The seconds that `gaze.max_work` is for."""
    batch_period: float = 0.06
    """Seconds between frames that do routine work. A frame's first job of a kind costs about
    double, since the processor has to fetch the model, so jobs are done together."""

    # Measuring tracks.
    verify_active: float = 0.19
    verify_still: float = 0.9
    """Seconds between verdicts on someone who moves or where the picture changes, and on others."""
    match_stirred: float = 0.09
    """Seconds in which someone who sets off can get beyond a template's reach."""
    due_spread: float = 0.2
    """The error in face sizes at which a place is measured. A verdict corrects twice as much."""
    crossing: float = 0.7
    """Face sizes a second between two who touch, from which one may be passing the other."""
    eyes_every: float = 0.55
    bodies_every: float = 0.3
    """Seconds. Both are searched for only in frames that do routine work."""

    # Tiles.
    finest_pitch: float = 3.4
    """Pixels a cell. The bank finds faces well from 7 cells, which is then 24 pixels."""
    coarsest_tiles: int = 3
    """Tiles across the frame's longer side, at the coarsest of their scales."""
    most_tiles: int = 64
    overlap: int = 8
    """Cells that neighbouring tiles share, so that no small face is cut in half."""

    # Searches a second, each shared among the places that its sign points to.
    idle_rate: float = 1.5
    change_rate: float = 3.0
    window_rate: float = 7.0
    """Of tiles where something moves, and of windows on top of it."""
    explained: float = 0.3
    """The share of that for a movement that someone known may have made."""
    company_rate: float = 1.0
    crowd: int = 5
    """For each person who moves, times the number in view. A larger crowd gets no more in all."""
    newcomer_rate: float = 6.0
    people_memory: float = 3.0
    """For those who may follow a newcomer, and the seconds over which these two rates fade."""

    body: tuple[float, float] = (3.0, 8.0)
    reach: float = 4.5
    """Face sizes: a body's width and height, and how far its arms reach."""


TUNING = FoveaTuning()
