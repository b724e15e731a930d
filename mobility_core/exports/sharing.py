"""What may be shared of a table, a report or a model: nothing that rests on few people."""

import numpy as np
import pandas as pd

from mobility_core.arrays import Bools
from mobility_core.dataset import Dataset
from mobility_core.dataset.cell_counts import WELL_OBSERVED
from mobility_core.errors import InputError

FEW = f"fewer than {WELL_OBSERVED} people"
TABLE_RULE = f"Figures that rest on {FEW} are left out, or pooled in a last row."

# Tables are judged by the names of their columns.
CHANCES = {"probability", "if_moving", "predicted", "expected", "a", "b"}  # to or from one cell
PAIR = {"origin", "origin_place"}
ADDITIVE = [*sorted(CHANCES), "before", "after", "change"]
OBSERVED = ["checkins", "transitions", "people", "observed", "residual", "support"]
DERIVED = ["rho", "implied", "affinity", "ratio", "low", "high"]


def model_refusal(everything: bool) -> str | None:
    """Why a fitted model's own file may not be handed out, or None if it may."""
    return None if everything else "A model holds every visited place, however few its visitors."


def report_note(data: Dataset, everything: bool) -> str:
    """What a report that shows only `shareable` tables, or else everything, leaves out."""
    if everything:
        return "Nothing is left out, so some figures may single people out."
    thin = np.count_nonzero(data.domain.cell_counts.visitors < WELL_OBSERVED)
    cells = f", and so are the {thin:,} places with so few visitors" * bool(thin)
    return f"Figures that rest on {FEW} are left out{cells}."


def refusal(table: pd.DataFrame, data: Dataset) -> str | None:
    """Why no part of a table from `analysis` may be shared, or None if `shareable` can make it so.

    A table of chances must show who is behind each row. It has a column of `people` or `members`,
    or its `attrs` give the `source` cell, and any `elapsed_s` and `destination`. `personal` there
    marks the answer for one person's history.
    """
    if table.attrs.get("personal") or "user" in [*table.columns, *table.index.names]:
        return "This table describes single people."
    columns = {*table.columns}
    if table.empty or columns & {"members", *PAIR} or not columns & {"to", "from", *CHANCES}:
        return None
    if "people" not in table and "source" not in table.attrs:
        return "This table does not say how many people are behind it."
    if "to" not in table and not _travelled(table, data).any():
        return f"Each figure here rests on {FEW}."
    return None


def shareable(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """A table from `analysis`, less whatever rests on fewer than five people.

    Rows about a group or a pair of places with so few go, and other such figures are blanked.
    Cells with so few visitors, or so few travellers to or from the cell that the table is about,
    become one last row, in which chances and expected trips are added up. Raises `InputError`
    if nothing can be shared, as with a person's predictions.
    """
    if reason := refusal(table, data):
        raise InputError(f"{reason} It cannot be made safe to share.")
    # One person can raise alpha at will, and an area's cells include those with few visitors.
    table = table.drop(columns=["alpha", "cells"], errors="ignore")
    if "members" in table:
        table = table[table["members"] >= WELL_OBSERVED]
    for side in "ab" if "members_a" in table else "":  # two slices, of which one may be thin
        own = [side, f"count_{side}", f"members_{side}"]
        figures = table.columns.intersection([*own, "ratio", "effect_size"])
        few = table[f"members_{side}"] < WELL_OBSERVED
        table = table.assign(**{name: table[name].mask(few) for name in figures})
    if "people" in table:
        table = _without_few_people(table)
    if "cell" not in table:
        return table
    thin = data.domain.cell_counts.visitors[table.index] < WELL_OBSERVED
    if "category_people" in table:  # with those that have none, which would tell the others apart
        thin |= table.pop("category_people").to_numpy() < WELL_OBSERVED
    if "to" in table:
        table = _without_rare_ties(table, data)
    elif "members" not in table and CHANCES & {*table.columns}:
        thin |= ~_travelled(table, data)
    if not thin.any():
        return table
    sums = table.loc[thin, table.columns.intersection(ADDITIVE)].sum().to_dict()
    place = f"{np.count_nonzero(thin):,} places with {FEW}"
    other = pd.DataFrame([{"cell": other_id(data.cells.ids), "place": place, **sums}], index=[-1])
    return pd.concat([table[~thin], other])


def other_id(ids: pd.Index) -> str:
    """The id of the pooled cells, which no zone of the user's has."""
    name = "other"
    while name in ids:
        name += "_"
    return name


def _without_few_people(table: pd.DataFrame) -> pd.DataFrame:
    few = table["people"] < WELL_OBSERVED
    if PAIR & {*table.columns}:
        # Such a row says that somebody went, unless it is there because many were expected to.
        shunned = (table.get("affinity", 0) < 0) & (table.get("expected", 0) >= WELL_OBSERVED)
        table, few = table[~few | shunned], few[~few | shunned]
    observed, fitted = (table.columns.intersection(each) for each in (OBSERVED, DERIVED))
    table[observed] = table[observed].convert_dtypes().mask(few)
    table[fitted] = table[fitted].mask(few)
    return table


def _without_rare_ties(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    common, cell = data.domain.cell_counts.common_pairs(None), table.attrs["source"]
    for way, pairs in (("from", common), ("to", common.T.tocsr())):
        columns = table.columns.intersection([way, f"{way}_steady"])
        rare = pd.Series(~pairs[[cell]].toarray()[0, table.index], table.index)
        table[columns] = table[columns].convert_dtypes().mask(rare)
    return table


def _travelled(table: pd.DataFrame, data: Dataset) -> Bools:
    """Whether enough people travelled each pair that a table of chances is about."""
    if "people" in table:
        return table["people"].fillna(0).to_numpy(float) >= WELL_OBSERVED
    about = table.attrs
    elapsed_s = about.get("elapsed_s", np.nan)
    interval = None if np.isnan(elapsed_s) else int(data.domain.intervals.of(elapsed_s))
    common = data.domain.cell_counts.common_pairs(interval)[[about["source"]]].toarray()[0]
    return common[about.get("destination", table.index)]
