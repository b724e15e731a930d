"""Which places and areas changed their share between two slices, with people as the evidence.

Each visitor of an area casts one vote: the part of their check-ins there that fell in slice B.
If nothing changed, an area's votes average those of visitors drawn at random, however unequal
the slices are, and however often anybody checks in. Single cells are tested, and neighbourhoods of
many sizes, as in Kulldorff's spatial scan.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import betainc, logit, rel_entr

from mobility_core.analysis.areas import (
    adjacency,
    best_first,
    contiguous_parts,
    neighbourhoods,
    smooth_labels,
)
from mobility_core.analysis.discoveries import discoveries
from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.cells import Cells

# Half of it is the false discovery rate among cells, and half the chance of any false area.
FALSE_DISCOVERIES = 0.01
LEAST_ODDS_RATIO = 1.3  # among thousands of people, less could be the error of `_usual_votes`
COHESION, COST_OF_A_CELL = 0.7, 0.5  # in log-likelihood, while an area's edge is drawn


def find_changes(visits: pd.DataFrame, cells: Cells) -> Iterator[tuple[Ints, int]]:
    """Areas that do not overlap, the surest first: their cells, and 1 for a rise or -1 for a fall.

    `visits` has a row per `person` and `cell`, with their counts `a` and `b`, and the number of
    `people` that the row stands for.
    """
    sizes = [2**power for power in range(2, 15) if 2**power <= len(cells) / 4]
    layers, passed = [], []
    for size in (1, *sizes):
        layer = neighbourhoods(cells, size)
        tests = _tests(by_area(visits, layer))
        risk = FALSE_DISCOVERIES / 2 / max(len(tests), 1)
        if size == 1:
            found = discoveries(tests["p_value"], 1 / max(len(tests), 1), FALSE_DISCOVERIES / 2)
        else:
            found = tests["p_value"] < risk / len(sizes)
        passed.append(tests[found & (tests["shift"].abs() > np.log(LEAST_ODDS_RATIO))])
        layers.append(layer[passed[-1].index.to_numpy(int)])
    tests, taken = pd.concat(passed), np.zeros(len(cells), bool)
    if tests.empty:
        return
    vote = visits["b"] / (visits["a"] + visits["b"])
    successes, failures = (
        np.bincount(visits["cell"], visits["people"] * each, len(cells))
        for each in (vote, 1 - vote)
    )
    adjacent = adjacency(cells.vectors)
    for row, area in best_first(vstack(layers, "csr"), tests["evidence"].to_numpy(), taken):
        if len(area) > 1:
            area = _redrawn(area, np.c_[successes, failures], adjacent, taken)
        taken[area] = True
        yield area, int(np.sign(tests["shift"].iloc[row]))


def by_area(visits: pd.DataFrame, areas: csr_array) -> pd.DataFrame:
    """`visits` with a row per person and area. `cell` is now a row of `areas`."""
    shape = areas.shape[1], visits["person"].to_numpy().max(initial=0) + 1
    counts = (visits["a"] + 1j * visits["b"]).to_numpy(complex)  # both slices in one product
    sums = (areas @ csr_array((counts, (visits["cell"], visits["person"])), shape)).tocoo()
    people = np.zeros(shape[1])
    np.maximum.at(people, visits["person"], visits["people"])
    columns = {"person": sums.col, "cell": sums.row, "a": sums.data.real, "b": sums.data.imag}
    return pd.DataFrame(columns | {"people": people[sums.col]})


def _redrawn(area: Ints, votes: Floats, adjacent: csr_array, taken: Bools) -> Ints:
    """Redraw a round neighbourhood's edge to follow the change, which may have any shape."""
    inside = np.isin(np.arange(len(taken)), area)
    for _ in range(2):
        own, others = (votes[each].sum(axis=0) + 0.5 for each in (inside, ~inside))
        gain = votes @ np.log(own / own.sum() / (others / others.sum())) - COST_OF_A_CELL
        both = np.c_[np.zeros(len(gain)), np.where(taken, -np.inf, gain)]
        labels = smooth_labels(inside.astype(int), both, adjacent, COHESION, 20)
        parts = contiguous_parts(labels, adjacent)
        kept = np.bincount(parts[area], labels[area] * votes[area].sum(axis=1))
        if 2 * kept.max() < votes[area].sum():  # too little is left of what passed the test
            break
        inside = parts == kept.argmax()
    return np.flatnonzero(inside)


def _tests(visits: pd.DataFrame) -> pd.DataFrame:
    """For each `cell` with enough people: a `p_value`, the `shift` in log-odds, and `evidence`."""
    visits = visits[visits.groupby("cell")["people"].transform("sum") >= MIN_PEOPLE]
    people, count = visits["people"], visits["a"] + visits["b"]
    vote = visits["b"] / count
    if vote.nunique() < 2:
        return pd.DataFrame(columns=["p_value", "shift", "evidence"], dtype=float)
    usual = _usual_votes(visits.assign(vote=vote))
    expected = visits["cell"].map(usual)

    # This is a quasi-binomial test. A vote of 0 or 1 is one Bernoulli trial, and votes that vary
    # less are worth more trials. A few votes can agree by luck, so their variance has two floors:
    # the binomial variance of their check-ins, and that of other votes on as many check-ins.
    own = people * (vote - expected) ** 2 / (expected * (1 - expected))
    alike = np.ceil(np.log2(count / people))
    typical = own.groupby(alike).transform("sum") / people.groupby(alike).transform("sum")
    least = people * np.maximum(typical, people / count)
    votes = pd.DataFrame({"people": people, "b": people * vote, "own": own, "least": least})
    cells = votes.groupby(visits["cell"]).sum()
    dispersion = (cells[["own", "least"]].max(axis=1) / cells["people"]).clip(upper=1)

    trials, successes = cells["people"] / dispersion, cells["b"] / dispersion
    failures = (trials - successes).clip(lower=0)
    at_least, at_most = (
        betainc(successes, failures + 1, usual),
        betainc(failures, successes + 1, 1 - usual),
    )
    table = {
        "p_value": 2 * np.fmin(at_least, at_most),  # SciPy may leave "at least none" undefined
        "shift": logit((successes / trials).clip(upper=1)) - logit(usual),
        "evidence": rel_entr(successes, trials * usual) + rel_entr(failures, trials * (1 - usual)),
    }
    return pd.DataFrame(table)


def _usual_votes(visits: pd.DataFrame) -> pd.Series:
    """Each cell's mean vote, were its visitors drawn at random.

    Quiet places are visited mostly by frequent travellers, and busy ones by everybody. So the draw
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
