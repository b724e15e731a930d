"""The latent factors as tables, in units that a reader can use."""

import math

import numpy as np
import pandas as pd

from mobility_core.analysis.observed import popularity
from mobility_core.arrays import renumber
from mobility_core.dataset import Dataset
from mobility_core.errors import InputError
from mobility_core.models import Model, entry_of
from mobility_core.models.latent.latent import Latent


def desirability(model: Model, data: Dataset) -> pd.DataFrame:
    """The cells, with `checkins`, `people`, the fitted `alpha`, and `desirability`.

    `desirability` is exp(alpha) as a multiple of the median cell's, made to resist prolific
    people: nobody counts for more arrivals at a cell than its third most frequent visitor made
    (one arrival, if it has fewer visitors). exp(alpha) is close to proportional to a cell's
    arrivals, so it is scaled by the share of them that remains. Stays do not remain, unless the
    model has no stay terms to tell them from moves.
    """
    arrived = "linked AND origin != cell" if latent(model).is_per_source else "linked"
    counts = data.query(
        f"""WITH own AS (SELECT cell, count(*) AS n FROM visits WHERE {arrived}
                             GROUP BY cell, person),
                caps AS (SELECT cell, coalesce(max(n, 3)[3], 1) AS cap FROM own GROUP BY cell)
           SELECT cell, sum(least(n, cap)) AS kept, sum(n) AS arrivals
           FROM own JOIN caps USING (cell) GROUP BY cell"""
    ).df()
    alpha = latent(model).baseline.factors.alpha
    kept, arrivals = (
        np.bincount(counts["cell"], counts[name], len(alpha)) for name in ("kept", "arrivals")
    )
    pull = np.exp(alpha) * kept.clip(min=1) / (arrivals + latent(model).absorbed_stays).clip(min=1)
    return popularity(data).assign(alpha=alpha, desirability=pull / np.median(pull))


def distance_cost(model: Model, data: Dataset) -> pd.DataFrame:
    """A row per traveller `type`, `interval` and distance `ring`, with its `distance_km`.

    With the user's own costs, that column is in their unit, `model.domain.unit`.

    rho       the fitted cost, relative to staying put (ring 0)
    implied   the share of transitions that would end in the ring, were the data's all of this type
    observed  the share that did, over all types
    support   the number of transitions behind `observed`, and `people` who made them
    """
    baseline, rings = latent(model).baseline, model.domain.rings
    factors = baseline.factors
    moves = data.transitions(by_person=True)
    n_types, n_intervals, _ = factors.rho.shape
    sources, source = renumber(moves.origin)
    departures = np.zeros((len(sources), n_intervals))
    np.add.at(departures, (source, moves.interval), moves.count)
    shape = (n_intervals, len(rings))
    length = np.ravel_multi_index(
        (moves.interval, rings.between(moves.origin, moves.destination)), shape
    )
    people = support = np.bincount(length, moves.count, math.prod(shape)).reshape(shape)
    if data.checkins.has_people:
        once_each = np.unique(moves.person.astype(np.int64) * support.size + length)
        people = np.bincount(once_each % support.size, minlength=support.size)

    pull, cost = baseline.pull(sources).by_ring, np.exp(factors.rho)
    per_z = departures[:, None] / np.tensordot(pull, cost, (1, 2))
    expected = np.tensordot(per_z, pull, (0, 0)) * cost
    total = np.maximum(support.sum(axis=1, keepdims=True), 1)

    kind, interval, ring = np.indices(factors.rho.shape).reshape(3, -1)
    table = {
        "type": kind + 1,
        "interval": interval,
        "elapsed": np.array(model.domain.intervals.labels)[interval],
        "ring": ring,
        "distance_km": rings.middles_km[ring],
        "rho": factors.rho.ravel(),
        "implied": (expected / total).ravel(),
        "observed": np.tile((support / total).ravel(), n_types),
        "support": np.tile(support.ravel(), n_types),
        "people": np.tile(people.ravel(), n_types),
    }
    # On a regular grid, some of the inner rings hold no cell at all.
    return pd.DataFrame(table)[rings.sizes(sources).sum(axis=0)[ring] > 0].reset_index(drop=True)


def affinities(model: Model, cell: int) -> pd.DataFrame:
    """The cells, with each one's affinity `to` the chosen cell and `from` it.

    That is the log of the model's chance over the chance that distance and desirability alone
    give, so 0.7 is about twice as likely. The ratio averages 1 at every distance.
    """
    own, table = latent(model), model.domain.cells.to_frame()
    everywhere = own.domain.ask(table.index)
    table["to"] = own.toward(everywhere, cell) - own.baseline.toward(everywhere, cell)
    table["from"] = own.terms(own.domain.ask(cell))["affinity"][0].astype(float)
    table.attrs["source"] = int(cell)
    return table


def latent(model: Model) -> Latent:
    if not isinstance(model, Latent):
        raise InputError(f"{entry_of(model).name} has no latent factors. Fit latent or affinity.")
    return model
