"""The ties between places that the data support.

A fitted affinity is a guess for every pair, even on noise. A pair is a tie only if more people
travel it, or fewer, than distance and desirability can explain. Each person has one vote at each
cell that they left, shared among their moves from it, so that a habit counts once. A sum of such
votes varies no more than a Poisson count does, however alike one person's moves are.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import gammainc, gammaincc

from mobility_core.analysis.discoveries import discoveries
from mobility_core.analysis.factors import latent
from mobility_core.analysis.observed import observed_moves
from mobility_core.dataset import Dataset, Domain, Transitions
from mobility_core.dataset.cell_counts import WELL_OBSERVED
from mobility_core.models import Model
from mobility_core.models.latent.fitting import fit_latent
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.priors import Priors
from mobility_core.progress import silent

FALSE_TIES = 0.05  # the false discovery rate, at most
SLACK = 1.2  # a smaller factor is no tie: distance alone varies that much within a ring
_PAIR = ["origin", "destination"]


def affinity_pairs(model: Model, data: Dataset, min_people: int = WELL_OBSERVED) -> pd.DataFrame:
    """Pairs of places that more people travel, or fewer, than distance and desirability explain.

    A row per such tie, strongest first. On noise, the table is empty. `model` is a latent model.

    origin, destination  the cells, each with its `_place` and `_country`
    transitions, people  as seen; at least `min_people` were seen or expected
    expected             the transitions that distance and desirability alone would give
    affinity             the log of seen over expected, with each person counted once
    fitted               the model's own, as in `affinities`, which is smoothed over many pairs
    """
    factors = latent(model).factors
    pairs = _surprising_pairs(data, min_people).merge(observed_moves(data), how="left", on=_PAIR)
    pairs = pairs.fillna(0).astype({"transitions": int, "people": int})
    cells = data.cells.to_frame()
    for end in _PAIR:
        pairs = pairs.join(cells[["place", "country"]].add_prefix(f"{end}_"), on=end)
    pairs["fitted"] = (factors.u[pairs["origin"]] * factors.v[pairs["destination"]]).sum(axis=1)
    agreed = pairs["affinity"] * (pairs["transitions"] - pairs["expected"]) > 0
    enough = (pairs["people"] >= min_people) | (pairs["affinity"] < 0)
    return pairs[agreed & enough].sort_values("affinity", ascending=False, ignore_index=True)


def extremes(pairs: pd.DataFrame, top: int = 10) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables from that of `affinity_pairs`: its `top` strongest ties, and most avoided."""
    return pairs[pairs["affinity"] > 0][:top], pairs[pairs["affinity"] < 0][::-1][:top]


def _surprising_pairs(data: Dataset, min_people: int) -> pd.DataFrame:
    """Pairs with too many votes or too few, with their `affinity` and `expected` moves."""
    moves, votes = _moves_and_votes(data, min_people)
    if not len(votes):
        none = pd.DataFrame(columns=[*_PAIR, "expected", "affinity"], dtype=float)
        return none.astype(dict.fromkeys(_PAIR, int))
    pairs = _against_no_ties(data.domain, moves, votes, min_people)
    seen, due = pairs.pop("votes").to_numpy(), pairs.pop("due").to_numpy()
    too_many = np.where(seen > 0, gammainc(seen, due * SLACK), 1)
    too_few = gammaincc(seen + 1, due / SLACK)
    found = discoveries(2 * np.minimum(too_many, too_few), due / votes.count.sum(), FALSE_TIES)
    # A pair that nobody travels looks like one that a single person does.
    seen = np.where(seen < due, seen.clip(min=1), seen)
    return pairs.assign(affinity=np.log(seen / due))[found]


def _moves_and_votes(data: Dataset, min_people: int) -> tuple[Transitions, Transitions]:
    """The moves from each cell that enough people left: counted as trips, and as votes."""
    own_moves = "sum(count) OVER (PARTITION BY origin, person)"
    votes, person = (f"count / {own_moves}", "person") if data.checkins.has_people else ("n", "0")
    columns = data.query(
        f"""WITH counted AS (
                SELECT origin, cell AS destination, {data.domain.intervals.sql} AS interval,
                       {person} AS person, sum(weight) AS count, {data.people_sql()} AS n
                FROM visits WHERE linked AND origin != cell GROUP BY ALL
            ), voted AS (SELECT *, {votes} AS votes FROM counted)
            SELECT origin, destination, interval, sum(count) AS count, 0 AS person,
                   sum(votes)::DOUBLE AS votes
            FROM voted GROUP BY origin, destination, interval ORDER BY ALL"""
    ).fetchnumpy()
    count = np.asarray(columns.pop("votes"))
    moves = Transitions(**{name: np.asarray(values) for name, values in columns.items()})
    enough = np.bincount(moves.origin, count)[moves.origin].round() >= min_people
    return moves[enough], replace(moves, count=count)[enough]


def _against_no_ties(
    domain: Domain, moves: Transitions, votes: Transitions, min_people: int
) -> pd.DataFrame:
    """Fit distance and desirability to the votes, and set each pair's `votes` beside those `due`.

    Pairs that nobody travelled are left out, unless `min_people` were due.
    """
    likelihood = Likelihood(domain, votes)
    factors = fit_latent(likelihood, Priors(), silent)
    cost, pull = np.exp(factors.rho[0]), np.exp(factors.alpha)
    shape = len(domain.cells), len(domain.intervals)
    departures = np.stack(
        [csr_array((m.count, (m.origin, m.interval)), shape).toarray() for m in (votes, moves)], 1
    )
    tables = []
    for origin in likelihood.normaliser.sources:
        ring = domain.rings.around(origin[None])[0]
        elsewhere = pull * (np.arange(len(pull)) != origin)
        z = cost @ np.bincount(ring, elsewhere, len(domain.rings))
        due, expected = (departures[origin] / z @ cost)[:, ring] * elsewhere
        seen = likelihood.pairs[[origin]].toarray()[0]
        cell = np.flatnonzero((seen > 0) | (due >= max(min_people, 1)))
        tables.append(
            np.c_[np.full(len(cell), origin), cell, seen[cell], due[cell], expected[cell]]
        )
    pairs = pd.DataFrame(np.concatenate(tables), columns=[*_PAIR, "votes", "due", "expected"])
    return pairs.astype(dict.fromkeys(_PAIR, int))
