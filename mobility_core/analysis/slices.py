"""Two slices of the same data, side by side."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.analysis.area_names import name_areas
from mobility_core.analysis.areas import neighbourhoods
from mobility_core.analysis.changes import by_area, find_changes
from mobility_core.dataset import Dataset
from mobility_core.models import Model

Side = Dataset | tuple[Model, Dataset]


def contrast(first: Side, second: Side, source: int | None = None) -> pd.DataFrame:
    """A row per cell: its observed share in two slices of one data set, and whether it changed.

    a, b         the cell's share of each slice's check-ins or, with `source`, of moves from there
    count_a, _b  the number of those
    ratio        b over a: 0 for a place that emptied, and infinite for one that was empty
    effect_size  Cohen's h, unsigned, which weighs both the difference and the ratio
    members      the people behind those figures, in either slice; `members_a` and `_b` in each
    changed      whether it is one of the `changed_areas` or lies in one, which `area` names

    A slice may come paired with its model, as (model, data). Only the data is read.
    """
    first, second = (side if isinstance(side, Dataset) else side[1] for side in (first, second))
    return cells_and_areas(first, second, source)[0]


def changed_areas(first: Dataset, second: Dataset, source: int | None = None) -> pd.DataFrame:
    """A row per cell or area whose share differs between two slices by more than chance.

    The surest comes first, and no two overlap. A change must hold across people, allowing for the
    many areas tested, so on noise the table is empty. Each has its name as `place`, its `cells`
    from the one that changed most, and the figures of `contrast`.
    """
    return cells_and_areas(first, second, source)[1]


def cells_and_areas(
    first: Dataset, second: Dataset, source: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of `contrast` and of `changed_areas`, for the work of one."""
    first.domain.check_places(second.cells)
    visits = (
        pd.concat([_visits(first, source, "a"), _visits(second, source, "b")])
        .groupby(["person", "cell"], as_index=False)
        .agg({"a": "sum", "b": "sum", "people": "max"})
    )
    table = first.cells.to_frame().join(_shares(visits, neighbourhoods(first.cells, 1)))
    rise = (table["b"] - table["a"]).to_numpy()
    areas = [
        cells[np.argsort(-sign * rise[cells], kind="stable")]
        for cells, sign in find_changes(visits, first.cells)
        if sign * rise[cells].sum() > 0  # most people may go one way, and the counts the other
    ]
    names = name_areas(first.cells, areas, table["members"].to_numpy())
    sizes, members = [len(each) for each in areas], np.concatenate([np.empty(0, int), *areas])
    area = pd.Series(np.repeat(names, sizes) if names else [], members, "str").reindex(table.index)
    shape = len(areas), len(table)
    rows = csr_array((np.ones(len(members)), members, np.cumsum([0, *sizes])), shape)
    return (
        table.assign(changed=area.notna(), area=area),
        pd.DataFrame({"place": names, "cells": areas}).join(_shares(visits, rows)),
    )


def _shares(visits: pd.DataFrame, areas: csr_array) -> pd.DataFrame:
    own = by_area(visits, areas)
    own[["members_a", "members_b"]] = (own[["a", "b"]] > 0).mul(own["people"], axis=0)
    sums = own.groupby("cell").sum().reindex(range(areas.shape[0]), fill_value=0)
    a, b = (sums[name] / (visits[name].sum() or 1) for name in "ab")
    table = {
        "a": a,
        "b": b,
        "count_a": np.ceil(sums["a"].round(6)).astype(int),
        "count_b": np.ceil(sums["b"].round(6)).astype(int),
        "ratio": (b / a).fillna(1),
        "effect_size": 2 * np.abs(np.arcsin(np.sqrt(b)) - np.arcsin(np.sqrt(a))),
        "members": sums["people"].astype(int),
    }
    return pd.DataFrame(table).join(sums[["members_a", "members_b"]].astype(int))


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
