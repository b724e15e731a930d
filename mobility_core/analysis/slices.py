"""Two slices of the same data, side by side."""

import numpy as np
import pandas as pd

from mobility_core.analysis.changes import directions
from mobility_core.dataset import Dataset
from mobility_core.models import Model

Side = Dataset | tuple[Model, Dataset]


def contrast(first: Side, second: Side, source: int | None = None) -> pd.DataFrame:
    """A row per cell: its observed share in two slices of one data set, and whether it changed.

    a, b         the cell's share of each slice's check-ins or, with `source`, of moves from there
    ratio        b over a: 0 for a place that emptied, and infinite for one that was empty
    effect_size  to rank by: Cohen's h, unsigned, which weighs both the difference and the ratio
    members      the people behind those figures, in either slice; `members_a` and `_b` in each
    changed      whether the difference holds across people, allowing for the many places tested

    A slice may come paired with its model, as (model, data). Only the data is read.
    """
    slices = [side if isinstance(side, Dataset) else side[1] for side in (first, second)]
    slices[0].domain.check_places(slices[1].cells)
    both = [_visits(data, source, name) for data, name in zip(slices, "ab", strict=True)]
    visits = (
        pd.concat(both)
        .groupby(["person", "cell"], as_index=False)
        .agg({"a": "sum", "b": "sum", "people": "max"})
    )
    table = slices[0].cells.to_frame()
    counts = visits.groupby("cell").sum().reindex(table.index, fill_value=0)
    a, b = (counts[name] / (counts[name].sum() or 1) for name in "ab")
    people = [
        each.groupby("cell")["people"].sum().reindex(table.index, fill_value=0) for each in both
    ]
    direction = directions(visits).reindex(table.index, fill_value=0)
    return table.assign(
        a=a,
        b=b,
        ratio=(b / a).fillna(1),
        effect_size=2 * np.abs(np.arcsin(np.sqrt(b)) - np.arcsin(np.sqrt(a))),
        members=counts["people"],
        members_a=people[0],
        members_b=people[1],
        changed=direction * (b - a) > 0,  # most people may go one way, and the counts the other
    )


def _visits(data: Dataset, source: int | None, name: str) -> pd.DataFrame:
    moves = "linked AND origin = {0:d} AND cell != {0:d}"
    return data.query(
        f"""SELECT person, cell, sum(weight) AS {name}, {data.people_sql()} AS people FROM visits
            WHERE {data.selection.inside if source is None else moves.format(source)}
            GROUP BY person, cell"""
    ).df()


def travel_summary(data: Dataset) -> dict[str, float]:
    """How much and how far people were seen to travel, in a data set or a slice of one.

    The keys are `transitions`, `members` (the people who made them), `staying` (the share that
    stay in their cell) and `median_move_km` (of the others).
    """
    moves = data.transitions()
    km, away = (
        data.cells.distance_km(moves.origin, moves.destination),
        moves.origin != moves.destination,
    )
    median = np.nan
    if away.any():
        median = np.quantile(km[away], 0.5, weights=moves.count[away], method="inverted_cdf")
    [(people,)] = data.query(f"SELECT {data.people_sql('linked')} FROM visits").fetchall()
    return {
        "transitions": round(moves.count.sum()),
        "members": people,
        "staying": float(np.average(~away, weights=moves.count)),
        "median_move_km": float(median),
    }
