"""Whether the moves seen between two places differ from those expected, by more than chance.

People repeat themselves, so moves come in lumps. Counts are divided by the size of a lump, and then
taken to follow Poisson's distribution around a mean that is itself a little uncertain (together, a
negative binomial).
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array
from scipy.special import betainc, betaincc, gammaincinv, kl_div

from mobility_core.analysis.behind import (
    LEAST_KEPT,
    Behind,
    blanked,
    whole,
)
from mobility_core.analysis.observed import moves_by_person
from mobility_core.analysis.uncertainty import LEVEL
from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset
from mobility_core.flows.trimming import WELL_OBSERVED, trimmed
from mobility_core.memo import memoized

MISFIT = 0.08  # the relative error of what is expected: distance alone varies within a ring
TINY = 1e-100


def tested(
    data: Dataset, moves: coo_array, expected: Floats, usual_lump: Floats, min_people: int
) -> pd.DataFrame:
    """A row for each row of `moves`, which has a column per person.

    An excess is judged by its own lumps, once the two most frequent travellers are cut to the
    third. A shortfall has few moves of its own, so it is judged by the `usual_lump` at its ends.
    `evidence` is a log-likelihood ratio, and `strength` the ratio by which to rank.
    """
    row, n_rows = moves.row, len(expected)
    behind = Behind(data, n_rows, row, moves.col, moves.data)
    seen, people = behind.trips, behind.people
    capped = trimmed(moves.data, row) if data.knows_people else moves.data

    is_excess, expected = seen > expected, expected.clip(min=TINY)
    counted = np.where(is_excess, np.bincount(row, capped, n_rows), seen)
    lump = np.where(is_excess, _lumps(data, row, capped, n_rows), usual_lump)
    lumps, due = counted / lump, expected / lump
    shape = MISFIT**-2
    odds = due / (due + shape)
    tail = np.where(is_excess, betainc(lumps, shape, odds), betaincc(lumps + 1, shape, odds))
    ratio = np.where(seen > 0, seen, expected.clip(max=0.5)) / expected
    table = {
        "transitions": whole(seen),
        "people": people,
        "expected": expected,
        "affinity": np.log(ratio),
        "lump": np.where(is_excess, _lumps(data, row, moves.data, n_rows), usual_lump),
        "capped": np.bincount(row, capped, n_rows),
        "capped_lump": lump,
        "p_value": np.where(np.where(is_excess, people, expected) >= min_people, 2 * tail, np.inf),
        "evidence": kl_div(lumps, due),
        "strength": np.where(is_excess, lumps / due, ratio),
    }
    return pd.DataFrame(table)


def figures(table: pd.DataFrame) -> pd.DataFrame:
    """What is shown of a `tested` table, with a range for seen over expected."""
    seen, due = (table[name] / table["lump"] for name in ("transitions", "expected"))
    return table[["transitions", "people", "expected", "affinity"]].assign(
        ratio=seen / due,
        low=gammaincinv(seen, (1 - LEVEL) / 2).fillna(0) / due,
        high=gammaincinv(seen + 1, (1 + LEVEL) / 2) / due,
    )


def shared_figures(table: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """`table`, with the `figures` of its `tests` cut down, or blank where they cannot be.

    `tests` has `ends_kept` too: the share of the moves that is kept, at the end that keeps less.
    """
    kept = (whole(tests["capped"]) / tests["transitions"]).fillna(1)
    cut = tests.assign(
        transitions=whole(tests["capped"]),
        expected=tests["expected"] * tests["ends_kept"],
        affinity=tests["affinity"] + np.log(kept / tests["ends_kept"]),
        lump=tests["capped_lump"],
    )
    table = table.assign(**figures(cut))
    is_few, is_rough = tests["people"] < WELL_OBSERVED, tests["ends_kept"] < LEAST_KEPT
    if "fitted" in table:
        is_firm = ~is_few & ~is_rough & (kept >= LEAST_KEPT)
        table["fitted"] = (table["fitted"] + np.log(kept)).where(is_firm)
    table = blanked(table, ["transitions", "people"], is_few)
    table = blanked(table, ["affinity", "ratio", "low", "high"], is_few | is_rough)
    return blanked(table, ["expected"], is_rough)


def by_end(data: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of the moves that leave each cell, and that reach it: their `lump`, and the share `kept`."""
    moves, n_cells = memoized(moves_by_person, data), len(data.cells)
    shape = n_cells, moves.person.max(initial=0) + 1

    def at(end: Ints) -> pd.DataFrame:
        own = csr_array((moves.count, (end, moves.person)), shape).tocoo()
        kept = Behind(data, n_cells, own.row, own.col, own.data).kept
        return pd.DataFrame({"lump": _lumps(data, own.row, own.data, n_cells), "kept": kept})

    return at(moves.origin), at(moves.destination)


def _lumps(data: Dataset, row: Ints, counts: Floats, n_rows: int) -> Floats:
    """For a move drawn from each row, the mean number of that row's moves that its maker made."""
    if not data.knows_people:
        return np.ones(n_rows)
    return (np.bincount(row, counts**2, n_rows) + TINY) / (np.bincount(row, counts, n_rows) + TINY)
