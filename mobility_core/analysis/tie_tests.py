"""Whether the moves seen between two places differ from those expected, by more than chance.

People repeat their moves, so counts are overdispersed. Each count is divided by its dispersion, as
in a quasi-Poisson model. The expected count is itself a little uncertain, so the effective count is
then tested against a negative binomial distribution.
"""

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincc, gammaincinv, kl_div

from mobility_core.analysis.contributions import LEAST_KEPT, Contributions, suppressed
from mobility_core.analysis.uncertainty import LEVEL
from mobility_core.arrays import Floats, whole
from mobility_core.flows.trimming import MIN_PEOPLE

MISFIT = 0.08  # the relative error of what is expected: distance alone varies within a ring
TINY = 1e-100


def tested(
    moves: Contributions, expected: Floats, usual_dispersion: Floats, min_people: int
) -> pd.DataFrame:
    """A row for each row of `moves`.

    An excess uses its own dispersion, after its two most frequent travellers are winsorized. A
    shortfall has too few moves for that, so it uses the `usual_dispersion` of the places at its
    ends. `evidence` is a log-likelihood ratio, and `strength` the ratio by which to rank.
    """
    seen, people, capped = moves.trips, moves.people, moves.capped
    is_excess, expected = seen > expected, expected.clip(min=TINY)
    counted = np.where(is_excess, capped.trips, seen)
    dispersion = np.where(is_excess, capped.dispersion, usual_dispersion)
    effective, due = counted / dispersion, expected / dispersion
    shape = MISFIT**-2
    odds = due / (due + shape)
    tail = np.where(
        is_excess, betainc(effective, shape, odds), betaincc(effective + 1, shape, odds)
    )
    ratio = np.where(seen > 0, seen, expected.clip(max=0.5)) / expected
    table = {
        "transitions": whole(seen),
        "people": people,
        "expected": expected,
        "affinity": np.log(ratio),
        "dispersion": np.where(is_excess, moves.dispersion, usual_dispersion),
        "capped": whole(capped.trips),
        "capped_dispersion": dispersion,
        "p_value": np.where(np.where(is_excess, people, expected) >= min_people, 2 * tail, np.inf),
        "evidence": kl_div(effective, due),
        "strength": np.where(is_excess, effective / due, ratio),
    }
    return pd.DataFrame(table)


def figures(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that users see of a `tested` table, with a range for seen over expected."""
    seen, due = (table[name] / table["dispersion"] for name in ("transitions", "expected"))
    return table[["transitions", "people", "expected", "affinity"]].assign(
        ratio=seen / due,
        low=gammaincinv(seen, (1 - LEVEL) / 2).fillna(0) / due,
        high=gammaincinv(seen + 1, (1 + LEVEL) / 2) / due,
    )


def shared_figures(table: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """`table`, with the `figures` of its `tests` winsorized, or suppressed where that is rough.

    `tests` has `ends_kept` too: the share of the moves that is kept, at the end that keeps less.
    """
    kept = (tests["capped"] / tests["transitions"]).fillna(1)
    cut = tests.assign(
        transitions=tests["capped"],
        expected=tests["expected"] * tests["ends_kept"],
        affinity=tests["affinity"] + np.log(kept / tests["ends_kept"]),
        dispersion=tests["capped_dispersion"],
    )
    table = table.assign(**figures(cut))
    is_few, is_rough = tests["people"] < MIN_PEOPLE, tests["ends_kept"] < LEAST_KEPT
    if "fitted" in table:
        is_firm = ~is_few & ~is_rough & (kept >= LEAST_KEPT)
        table["fitted"] = (table["fitted"] + np.log(kept)).where(is_firm)
    table = suppressed(table, ["transitions", "people"], is_few)
    table = suppressed(table, ["affinity", "ratio", "low", "high"], is_few | is_rough)
    return suppressed(table, ["expected"], is_rough)
