"""Whether a place's share changed between two slices, with people as the evidence.

Each visitor of a place casts one vote: the part of their check-ins there that fell in slice B.
If nothing changed, a place's votes average those of visitors drawn at random, however unequal
the slices are, and however often anybody checks in.
"""

import numpy as np
import pandas as pd
from scipy.special import betainc, logit

from mobility_core.analysis.discoveries import discoveries
from mobility_core.dataset.cell_counts import WELL_OBSERVED

FALSE_DISCOVERIES = 0.01  # the expected share of the listed changes that are chance
LEAST_ODDS_RATIO = 1.3  # among thousands of people, less could be the error of `_usual_votes`


def directions(visits: pd.DataFrame) -> pd.Series:
    """By cell: 1 if its share rose from A to B, -1 if it fell, and 0 if chance could explain it.

    `visits` has a row per `person` and `cell`, with their counts `a` and `b`, and the number of
    `people` that the row stands for. Cells with too few people to test are left out.
    """
    visits = visits[visits.groupby("cell")["people"].transform("sum") >= WELL_OBSERVED]
    people, count = visits["people"], visits["a"] + visits["b"]
    vote = visits["b"] / count
    if vote.nunique() < 2:
        return pd.Series(dtype=float)
    usual = _usual_votes(visits.assign(vote=vote))
    expected = visits["cell"].map(usual)

    # A vote varies most when it is all or nothing, like a coin; steadier ones are worth several
    # coins. A few can agree by luck, so they are taken to vary no less than the mean of that many
    # coins, nor than other votes that rest on about as many check-ins.
    own = people * (vote - expected) ** 2 / (expected * (1 - expected))
    alike = np.ceil(np.log2(count / people))
    typical = own.groupby(alike).transform("sum") / people.groupby(alike).transform("sum")
    least = people * np.maximum(typical, people / count)
    votes = pd.DataFrame({"people": people, "b": people * vote, "own": own, "least": least})
    cells = votes.groupby(visits["cell"]).sum()
    spread = (cells[["own", "least"]].max(axis=1) / cells["people"]).clip(upper=1)

    coins, heads = cells["people"] / spread, cells["b"] / spread
    tails = (coins - heads).clip(lower=0)
    at_least, at_most = betainc(heads, tails + 1, usual), betainc(tails, heads + 1, 1 - usual)
    p_values = 2 * np.fmin(at_least, at_most)  # SciPy may leave "at least none" undefined
    shift = logit((heads / coins).clip(upper=1)) - logit(usual)
    found = discoveries(p_values.to_numpy(), 1 / len(p_values), FALSE_DISCOVERIES)
    return np.sign(shift) * (found & (shift.abs() > np.log(LEAST_ODDS_RATIO)))


def _usual_votes(visits: pd.DataFrame) -> pd.Series:
    """Each cell's mean vote, were its visitors drawn at random.

    Quiet places are visited mostly by the much travelled, and busy ones by everybody. So the draw
    keeps each person's number of places and each place's number of visitors (a Rasch model).
    """
    persons = visits.groupby("person").agg(
        places=("cell", "size"), people=("people", "max"), vote=("vote", "mean")
    )
    groups = persons.assign(vote=persons["vote"] * persons["people"]).groupby("places").sum()
    places, people = groups.index.to_numpy(), groups["people"].to_numpy()
    by_cell = visits.groupby("cell")["people"].sum()
    visitors, size, n_cells = np.unique(by_cell, return_inverse=True, return_counts=True)

    odds = np.outer(places, visitors) / by_cell.sum()  # of a visit, (groups, sizes of cell)
    for _ in range(50):
        odds *= (places / (odds / (1 + odds) @ n_cells))[:, None]
        odds *= visitors / (people @ (odds / (1 + odds)))
    chance = odds / (1 + odds)
    return pd.Series((groups["vote"].to_numpy() @ chance / (people @ chance))[size], by_cell.index)
