"""Two slices of the same data, side by side."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.analysis.area_names import name_areas
from mobility_core.analysis.changes import by_area, find_changes
from mobility_core.analysis.contributions import suppressed, winsorized_by_person
from mobility_core.analysis.search import Place, cell_of
from mobility_core.arrays import whole
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare, derived
from mobility_core.flows.trimming import MIN_PEOPLE


def contrast(first: Dataset, second: Dataset, source: Place | None = None) -> pd.DataFrame:
    """A row per cell: its observed share in two slices of one data set, and whether it changed.

    a, b         the cell's share of each slice's check-ins or, with `source`, of moves from there
    count_a, _b  the number of those
    ratio        b over a: 0 for a place that emptied, and infinite for one that was empty
    effect_size  Cohen's h, unsigned, which weighs both the difference and the ratio
    members      the people behind those figures, in either slice; `members_a` and `_b` in each
    changed      whether it is one of the `changed_areas` or lies in one, which `area` names
    """
    return cells_and_areas(first, second, source)[0]


def changed_areas(first: Dataset, second: Dataset, source: Place | None = None) -> pd.DataFrame:
    """A row per cell or area whose share differs between two slices by more than chance.

    The surest comes first, and no two overlap. A change must hold across people, allowing for the
    many areas tested, so on noise the table is empty. Each has its name as `place`, its `cells`
    from the one that changed most, and the figures of `contrast`.
    """
    return cells_and_areas(first, second, source)[1]


def cells_and_areas(
    first: Dataset, second: Dataset, source: Place | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of `contrast` and of `changed_areas`, for the work of one."""
    first.domain.check_places(second.cells)
    source = None if source is None else cell_of(first.cells, source)
    visits = (
        pd.concat([_visits(first, source, "a"), _visits(second, source, "b")])
        .groupby(["person", "cell"], as_index=False)
        .agg({"a": "sum", "b": "sum", "people": "max"})
    )
    table = _with_shares(first.cells.to_frame(), first, visits, visits)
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
    changes = pd.DataFrame({"changed": area.notna(), "area": area})
    about = pd.DataFrame({"place": names, "cells": areas})
    by_cell = derived(lambda cells: cells.join(changes), table)
    return by_cell, _with_shares(about, first, by_area(visits, rows), visits)


def _with_shares(
    about: pd.DataFrame, data: Dataset, own: pd.DataFrame, visits: pd.DataFrame
) -> pd.DataFrame:
    """`own` holds those of the `visits` that belong to each row of `about`."""

    def shared(_: Dataset) -> pd.DataFrame:
        table = _shares(_cut_down(data, own), _cut_down(data, visits.assign(cell=0)), len(about))
        for side in "ab":
            figures = [side, f"count_{side}", f"members_{side}", "ratio", "effect_size"]
            table = suppressed(table, figures, table[f"members_{side}"] < MIN_PEOPLE)
        # An area's cells include those with few visitors.
        table = about.drop(columns="cells", errors="ignore").join(table)
        return table[table["members"] >= MIN_PEOPLE]

    return declare(about.join(_shares(own, visits, len(about))), shared)


def _cut_down(data: Dataset, visits: pd.DataFrame) -> pd.DataFrame:
    visits = visits.copy()
    for side in "ab":
        own = visits.loc[visits[side] > 0, ["cell", "person", side]]
        visits.loc[own.index, side] = winsorized_by_person(
            data, *(own[name].to_numpy() for name in own)
        )
    return visits


def _shares(own: pd.DataFrame, visits: pd.DataFrame, n_rows: int) -> pd.DataFrame:
    own = own.join((own[["a", "b"]] > 0).mul(own["people"], axis=0).add_prefix("members_"))
    sums = own.groupby("cell").sum().reindex(range(n_rows), fill_value=0)
    a, b = (sums[name] / (visits[name].sum() or 1) for name in "ab")
    table = {
        "a": a,
        "b": b,
        "count_a": whole(sums["a"]),
        "count_b": whole(sums["b"]),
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


def travel_summary(*slices: Dataset) -> pd.DataFrame:
    """A row per data set or `slice` of one: how much and how far people were seen to travel.

    The columns are `transitions`, `members` (the people who made them), `staying` (the share that
    stay in their cell) and `median_move_km` (of the others).
    """

    def shared(_: Dataset) -> pd.DataFrame:
        table = pd.DataFrame([_travel(data, cut=True) for data in slices])
        return table[table["members"] >= MIN_PEOPLE]

    return declare(pd.DataFrame([_travel(data, cut=False) for data in slices]), shared)


def _travel(data: Dataset, cut: bool) -> dict[str, float | str]:
    moves = data.transitions(by_person=cut)
    away = moves.origin != moves.destination
    count = (
        winsorized_by_person(data, away.astype(int), moves.person, moves.count)
        if cut
        else moves.count
    )
    km, median = data.cells.distance_km(moves.origin, moves.destination), np.nan
    if away.any():
        median = np.quantile(km[away], 0.5, weights=count[away], method="inverted_cdf")
    [(people,)] = data.query(f"SELECT {data.people_sql('linked')} FROM visits").fetchall()
    return {
        "slice": data.slice or "all times",
        "transitions": round(count.sum()),
        "members": people,
        "staying": float(np.average(~away, weights=count)),
        "median_move_km": float(median),
    }
