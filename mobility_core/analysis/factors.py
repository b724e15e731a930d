"""The latent factors as tables, in units that a reader can use."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from mobility_core.analysis.contributions import (
    LEAST_KEPT,
    Contributions,
    check_fitted_on,
    pooled,
    suppressed,
)
from mobility_core.analysis.observed import move_contributions, popularity
from mobility_core.analysis.search import Place, cell_of
from mobility_core.arrays import Floats, renumber
from mobility_core.dataset import Dataset, Queries
from mobility_core.dataset.declarations import declare, shareable
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models import Model, entry_of
from mobility_core.models.latent.latent import Latent


def desirability(model: Model, data: Dataset) -> pd.DataFrame:
    """The cells, with `checkins`, `people`, the fitted `alpha`, and `desirability`.

    `desirability` is exp(alpha) as a multiple of the median cell's, made to resist prolific
    people: nobody counts for more arrivals at a cell than its third most frequent visitor made
    (or than is typical, if it has fewer). exp(alpha) is close to proportional to a cell's
    arrivals, so it is scaled by the share of them that remains. Stays do not remain, unless the
    model has no stay terms to tell them from moves.
    """
    model.domain.check_places(data.cells)
    arrived = "linked AND origin != cell" if latent(model).is_per_source else "linked"
    alpha, arrivals = latent(model).baseline.factors.alpha, Contributions.cells(data, arrived)
    all_trips = arrivals.trips + latent(model).absorbed_stays
    pull = np.exp(alpha) * arrivals.capped.trips.clip(min=1) / all_trips.clip(min=1)
    visits, pull = popularity(data), pd.Series(pull / np.median(pull))
    table = visits.assign(alpha=alpha, desirability=pull)
    # The shared form leaves alpha out, since one prolific person can determine it.
    return declare(table, lambda _: shareable(visits, data).join(pull.rename("desirability")))


def distance_cost(model: Model, data: Dataset) -> pd.DataFrame:
    """A row per traveller `type`, `interval` and distance `ring`, with its `distance_km`.

    With the user's own costs, that column is in their unit, `model.domain.unit`.

    rho       the fitted cost, relative to staying put (ring 0)
    implied   the share of transitions that would end in the ring, were the data's all of this type
    observed  the share that did, over all types
    support   the number of transitions behind `observed`, and `people` who made them
    """
    model.domain.check_places(data.cells)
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
    lengths = Contributions.of(data, math.prod(shape), length, moves)
    support = lengths.trips.reshape(shape)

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
        "people": np.tile(lengths.people, n_types),
    }
    # On a regular grid, some of the inner rings hold no cell at all.
    costs = pd.DataFrame(table)[rings.sizes(sources).sum(axis=0)[ring] > 0].reset_index(drop=True)
    capped = cutter(latent(model), data)
    is_few_of_type = np.rint(latent(model).type_shares * data.checkins.n_users) < MIN_PEOPLE

    def shared(_: Dataset) -> pd.DataFrame:
        cut = capped(costs)
        is_rough = cut.pop("kept") < LEAST_KEPT
        is_few = cut["people"] < MIN_PEOPLE
        cut = suppressed(cut, ["rho", "implied"], is_few | is_rough)
        cut = suppressed(cut, ["observed", "support", "people"], is_few)
        return cut if n_types == 1 else cut[~is_few_of_type[cut["type"] - 1]]

    return declare(costs, shared)


def cutter(model: Latent, data: Dataset) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """A function that winsorizes a `distance_cost` table, and adds the share of trips `kept`."""
    rings, shape, types = model.domain.rings, model.factors.rho.shape, None
    if shape[0] > 1:
        types = model.membership(Queries.after(data.sequences, data.sequences.latest)).argmax(1)

    def kept(costs: pd.DataFrame, by_type: bool) -> Floats:
        moves, kind = data.transitions(by_person=True), 0
        if by_type and types is not None:
            kind = types[np.searchsorted(np.unique(data.sequences.person), moves.person)]
        ring = rings.between(moves.origin, moves.destination)
        row = np.ravel_multi_index((kind, moves.interval, ring), shape)
        shares = Contributions.of(data, math.prod(shape), row, moves).kept.reshape(shape)
        return shares[costs["type"] - 1 if by_type else 0, costs["interval"], costs["ring"]]

    def capped(costs: pd.DataFrame) -> pd.DataFrame:
        cut = costs.assign(kept=kept(costs, True), support=costs["support"] * kept(costs, False))
        cut["implied"] *= cut["kept"]
        curves = cut.groupby(["type", "interval"])
        return cut.assign(
            rho=cut["rho"] + np.log(cut["kept"] / curves["kept"].transform("first")),
            implied=cut["implied"] / curves["implied"].transform("sum"),
            observed=cut["support"] / curves["support"].transform("sum"),
        )

    return capped


def affinities(model: Model, cell: Place) -> pd.DataFrame:
    """The cells, with each one's affinity `to` the chosen cell and `from` it.

    That is the log of the model's chance over the chance that distance and desirability alone
    give, so 0.7 is about twice as likely. The ratio averages 1 at every distance.
    """
    own, table = latent(model), model.domain.cells.to_frame()
    cell, everywhere = cell_of(own.domain.cells, cell), own.domain.ask(table.index)
    table["to"] = own.toward(everywhere, cell) - own.baseline.toward(everywhere, cell)
    table["from"] = own.terms(own.domain.ask(cell))["affinity"][0].astype(float)
    domain = own.domain

    def shared(data: Dataset) -> pd.DataFrame:
        check_fitted_on(domain, data)
        cut = table.copy()
        for way in ("to", "from"):
            pairs = move_contributions(data, cell, way)
            is_firm = (pairs.people >= MIN_PEOPLE) & (pairs.kept >= LEAST_KEPT)
            cut[way] = (cut[way] + np.log(pairs.kept)).where(is_firm)
        return pooled(cut, data.visitors)

    return declare(table, shared)


def latent(model: Model) -> Latent:
    if not isinstance(model, Latent):
        raise InputError(f"{entry_of(model).name} has no latent factors. Fit latent or affinity.")
    return model
