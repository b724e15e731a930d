"""Tables made fit to leave the program: safe to share, and inert in a spreadsheet."""

import numpy as np
import pandas as pd

from mobility_core.dataset import Dataset
from mobility_core.dataset.census import WELL_OBSERVED

OBSERVED = ["checkins", "transitions", "people", "observed", "residual", "support"]
ADDITIVE = [
    "probability",
    "if_moving",
    "predicted",
    "expected",
    "before",
    "after",
    "change",
    "a",
    "b",
]


def shareable(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """A table from `analysis`, less whatever rests on fewer than five people.

    Rows about so few `members` go, and observed figures with so few `people` are blanked.
    In a table of cells, those with so few visitors become one last row, in which chances and
    expected trips are added up.
    """
    if "members" in table:  # a row about a group of people describes them all
        table = table[table["members"] >= WELL_OBSERVED]
    table = table.copy()
    if "people" in table:
        observed = table.columns.intersection(OBSERVED)
        table[observed] = table[observed].convert_dtypes().mask(table["people"] < WELL_OBSERVED)
    if "cell" not in table:
        return table
    thin = data.domain.census.visitors[table.index] < WELL_OBSERVED
    if not thin.any():
        return table
    sums = table.loc[thin, table.columns.intersection(ADDITIVE)].sum().to_dict()
    place = f"{np.count_nonzero(thin):,} cells with fewer than {WELL_OBSERVED} visitors"
    other = pd.DataFrame([{"cell": other_id(data.cells.ids), "place": place, **sums}], index=[-1])
    return pd.concat([table[~thin], other])


def other_id(ids: pd.Index) -> str:
    """The id of the pooled cells, which no zone of the user's has."""
    name = "other"
    while name in ids:
        name += "_"
    return name


def as_text(values: pd.Series) -> pd.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula. -12 is left alone."""
    runs = values.str.match(r"\s*[=+\-@]|[\t\r]") & ~values.str.fullmatch(r"[+-]?\d+(\.\d+)?")
    return values.mask(runs.fillna(False).astype(bool), "'" + values)


def to_csv(table: pd.DataFrame) -> bytes:
    texts = table.select_dtypes(["object", "string", "category"]).astype("str")
    inert = table.assign(**{name: as_text(column) for name, column in texts.items()})
    return inert.to_csv(index=False).encode()
