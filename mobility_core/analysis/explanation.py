"""Why a model sends people where it does, and where it is wrong."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from mobility_core.analysis.contributions import LEAST_KEPT, check_fitted_on
from mobility_core.analysis.factors import desirability
from mobility_core.analysis.observed import observed_from, observed_to
from mobility_core.analysis.prediction import (
    Query,
    as_flows,
    asked,
    interval_of,
    refusal,
    where_next,
    with_chances,
)
from mobility_core.analysis.search import Place, cell_of
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries
from mobility_core.dataset.cell_counts import column
from mobility_core.dataset.declarations import declare, derived, shareable
from mobility_core.dataset.flows import FEW
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.memo import memoized
from mobility_core.models import Model, entry_of
from mobility_core.models.flows import smooths
from mobility_core.models.latent.latent import Latent

AGREED = 0.05  # the most by which a page and its download may differ in a chance of staying


@runtime_checkable
class Additive(Protocol):
    """A model whose log-probabilities are a sum of named terms, which `explain` can list."""

    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities."""


def explain(
    model: Model,
    query: Query,
    cell: Place,
    data: Dataset | None = None,
    moving: bool = False,
    after: str | None = None,
) -> pd.DataFrame:
    """The chance of `cell` as a product: a row per `term`, with its `factor` and `log_factor`.

    `query` and `after` are as in `where_next`: `explain(model, "Paris", "London", after="1d")`.
    The first factor is the chance of any one cell, and `probability` is the product so far, up to
    1. It ends at `where_next`'s `probability` or, with `moving`, at its `if_moving`.

    A latent model's desirability is a multiple of the median cell's, and its affinity is that of
    `affinities`. `competition` allows for the pull of the other cells in reach. Given the model's
    `data`, desirability is the figure of `desirability`, and `regulars` is what the cell's most
    frequent visitors add to it.
    """
    if data is not None:
        model.domain.check_places(data.cells)
    model, query = asked(model, query, after)
    if not isinstance(model, Additive):
        raise InputError(f"{entry_of(model).name} is not a sum of named terms, so cannot say why.")
    [source], cell = query.sources, cell_of(model.domain.cells, cell)
    if moving and cell == source:
        raise InputError("That is where the move starts. Choose another destination.")
    regions = model.domain.regions
    if regions[cell] != regions[source]:
        raise InputError(f"Trips are kept within each {model.domain.within}, so none goes there.")
    anywhere = np.where(regions == regions[source], 0, -np.inf)
    anywhere[source] = -np.inf if moving else 0
    terms = {"any cell": anywhere} | {name: term[0] for name, term in model.terms(query).items()}
    so_far = log_softmax(np.cumsum(list(terms.values()), axis=0), axis=1)[:, cell]
    steps = dict(zip(terms, np.diff(so_far, prepend=0), strict=True))

    if isinstance(model, Latent):
        # So far each factor is net of its effect on the other cells. Those effects become one term.
        own = _pull(model, cell, data) | {"affinity": float(terms["affinity"][cell])}
        net = steps.pop("desirability") + steps.pop("affinity")
        steps |= {"competition": net - sum(own.values())} | own

    def shared(data: Dataset) -> pd.DataFrame:
        # The last factor absorbs the term `regulars`, and any difference from the protected flows.
        check_fitted_on(model.domain, data)
        whole = explain(model, query, cell, data, moving).set_index("term")
        logs = whole["log_factor"].drop("regulars", errors="ignore")
        chances = shareable(where_next(model, query), data)
        logs.iloc[-1] += (
            np.log(chances["if_moving" if moving else "probability"][cell]) - logs.sum()
        )
        return _product(logs)

    # If a pair's fit rests mostly on its heaviest travellers, every factor would reveal them.
    counts, interval = model.domain.cell_counts, column(interval_of(model, query))
    common = counts.protected[interval]
    kept = common.trips[(common.origin == source) & (common.destination == cell)].sum()
    fitted = counts.departures[source, interval] * np.exp(sum(t[cell] for t in terms.values()))
    is_firm = kept > max(LEAST_KEPT * (fitted - MIN_PEOPLE), 0)
    rule = refusal(model, query) or (shared if is_firm else f"These factors rest on {FEW}.")
    return declare(_product(pd.Series(steps)), rule)


def _product(logs: pd.Series) -> pd.DataFrame:
    so_far = np.minimum(np.exp(logs.cumsum()), 1)
    table = {"log_factor": logs, "factor": np.exp(logs), "probability": so_far}
    return pd.DataFrame(table).reset_index(names="term")


def _pull(model: Latent, cell: int, data: Dataset | None) -> dict[str, float]:
    if data is None:
        alpha = model.baseline.factors.alpha
        return {"desirability": alpha[cell] - np.log(np.median(np.exp(alpha)))}
    pulls = memoized(desirability, model, data)
    shown = np.log(pulls["desirability"])
    discounted = pulls["alpha"] - shown  # least in the cells that have no regulars
    return {"desirability": shown[cell], "regulars": discounted[cell] - discounted.min()}


def departures_from(
    model: Model, data: Dataset, source: Place, interval: str | int | None = None
) -> pd.DataFrame:
    """A row per cell: the model's `probability` of going there next from the cell `source`.

    `if_moving` is the same given a move. `transitions` and `people` are what was observed in the
    rows that are not held out, `expected` is the number that the model expects, and `residual`
    observed over expected. An `interval` such as "2h" keeps the transitions whose gap lies in the
    same time bin as that.

    The model's chance of staying can rest on one or two people. If it is more than 5 points from
    the chance in the exported flows, this table gives the exported one, so that the two agree.
    """
    model.domain.check_places(data.cells)
    source, interval = cell_of(data.cells, source), model.domain.interval_of(interval)
    query, departures = model.domain.ask(source, interval), model.domain.cell_counts.departures
    table = where_next(model, query)
    staying = model.domain.cell_counts.staying(source, interval) if smooths(model) else np.nan
    if abs(table["probability"][source] - staying) > AGREED:
        table["probability"] = (table["if_moving"] * (1 - staying)).fillna(staying)
    table["expected"] = table["probability"] * departures[source, column(interval)]
    return derived(
        _with_residuals, as_flows(table, model, query), observed_from(data, source, interval)
    )


def arrivals_at(
    model: Model, data: Dataset, destination: Place, interval: str | int | None = None
) -> pd.DataFrame:
    """A row per cell: its share (`probability`) of the model's arrivals at the cell `destination`.

    The other columns, and `interval`, are as in `departures_from`.
    """
    domain = model.domain
    domain.check_places(data.cells)
    destination, interval = cell_of(data.cells, destination), domain.interval_of(interval)
    departures = domain.cell_counts.departures[:, column(interval)]
    sources = np.flatnonzero(departures * (domain.regions == domain.regions[destination]))
    expected = np.zeros(len(departures))
    if len(sources):
        chances = np.exp(model.toward(domain.ask(sources, interval), destination), dtype=float)
        expected[sources] = departures[sources] * chances
    table = with_chances(domain.cells, destination, expected / (expected.sum() or 1))
    query = domain.ask(destination, interval)
    table = as_flows(table.assign(expected=expected), model, query, inward=True)
    return derived(_with_residuals, table, observed_to(data, destination, interval))


def _with_residuals(table: pd.DataFrame, seen: pd.DataFrame) -> pd.DataFrame:
    # One trip is added to both, so that a single chance visit is not a thousandfold surprise.
    return table.join(seen).assign(residual=(seen["transitions"] + 1) / (table["expected"] + 1))
