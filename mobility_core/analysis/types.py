"""The cluster model's traveller types, described."""

import numpy as np
import pandas as pd

from mobility_core.analysis.factors import cutter, distance_cost
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Domain, Queries
from mobility_core.dataset.declarations import PERSONAL, declare
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models import Model, entry_of
from mobility_core.models.latent.cluster import Cluster

MOSTLY = 0.8


def traveller_types(model: Model, data: Dataset) -> pd.DataFrame:
    """A row per `type` of traveller that a fitted `cluster` model found in `data`.

    members, share    how many of the people are of that type, and what share
    staying           the chance that a transition stays in its cell
    median_move_km    the median length of the other transitions
    mostly_within_km  the distance within which 80% of those end
    description       the same in a sentence

    Each type is judged on the data's own origins and time intervals.
    """
    shares, domain = _cluster(model).type_shares, model.domain
    costs, capped = distance_cost(model, data), cutter(_cluster(model), data)
    members = np.rint(shares * data.summary()["users"]).astype(int)

    def described(costs: pd.DataFrame) -> pd.DataFrame:
        return _described(domain, shares, costs).assign(members=members)

    return declare(described(costs), lambda _: described(capped(costs))[members >= MIN_PEOPLE])


def _described(domain: Domain, shares: Floats, costs: pd.DataFrame) -> pd.DataFrame:
    by_interval = costs.groupby("interval")["support"].sum()
    weight = costs["implied"] * costs["interval"].map(by_interval / by_interval.sum())
    lengths = weight.groupby([costs["type"], costs["ring"]]).sum().unstack()
    # Rings that hold no cell have no row, but the next one starts only where they end.
    lengths = lengths.reindex(columns=range(lengths.columns.max() + 1), fill_value=0)
    edges_km = domain.rings.edges_km[lengths.columns]
    edges_km[0] = domain.rings.middles_km[1] / 2
    rows, unit = [], domain.unit
    for (kind, by_ring), share in zip(lengths.iterrows(), shares, strict=True):
        staying, moving = by_ring.iloc[0], by_ring.cumsum().to_numpy() - by_ring.iloc[0]
        median, mostly = np.exp(
            np.interp([0.5 * moving[-1], MOSTLY * moving[-1]], moving, np.log(edges_km))
        )
        description = (
            f"Stays put {staying:.0%} of the time; moves about {_rough(median)} {unit}, and "
            f"mostly within {_rough(mostly)} {unit}; {share:.0%} of people"
        )
        rows.append((kind, share, staying, median, mostly, description))
    columns = ["type", "share", "staying", "median_move_km", "mostly_within_km", "description"]
    return pd.DataFrame(rows, columns=columns)


def memberships(model: Model, data: Dataset) -> pd.DataFrame:
    """A row per user and a column per type of a `cluster` model: the chance of being of it."""
    model.domain.check_places(data.cells)
    sequences = data.sequences
    last = sequences.latest
    chances = _cluster(model).membership(Queries.after(sequences, last))
    users = pd.Index(sequences.users[sequences.person[last]], name="user")
    types = pd.RangeIndex(1, chances.shape[1] + 1, name="type")
    return declare(pd.DataFrame(chances, users, types), PERSONAL)


def _rough(km: float) -> str:
    return f"{float(f'{km:.2g}'):,g}"


def _cluster(model: Model) -> Cluster:
    if not isinstance(model, Cluster):
        raise InputError(f"{entry_of(model).name} has no traveller types. Fit cluster.")
    return model
