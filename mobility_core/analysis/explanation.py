"""Why a model sends people where it does, and where it is wrong."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from mobility_core.analysis.observed import observed_from, observed_to
from mobility_core.analysis.prediction import where_next, with_chances
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries
from mobility_core.dataset.census import column
from mobility_core.errors import InputError
from mobility_core.models import Model, entry_of


@runtime_checkable
class Additive(Protocol):
    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities."""


def explain(model: Model, query: Queries, cell: int) -> pd.DataFrame:
    """How the chance of `cell` builds up, from all cells being equally likely, a `term` at a time.

    Each term multiplies it by a `factor`, to give the `probability` so far. The `log_factor`
    column adds up to the model's log-probability.
    """
    if not isinstance(model, Additive):
        raise InputError(f"{entry_of(model).name} is not a sum of named terms, so cannot say why.")
    terms = {"any cell": np.zeros((1, len(model.domain.cells))), **model.terms(query)}
    so_far = log_softmax(np.vstack(list(terms.values())).cumsum(axis=0), axis=1)[:, cell]
    steps = np.diff(so_far, prepend=0)
    columns = {"log_factor": steps, "factor": np.exp(steps), "probability": np.exp(so_far)}
    return pd.DataFrame({"term": list(terms), **columns})


def departures_from(
    model: Model, data: Dataset, source: int, interval: int | None = None
) -> pd.DataFrame:
    """`where_next` for a bare source, beside the observed `transitions` and their `people`.

    `expected` is the number that the model expects, and `residual` observed over expected.
    """
    table = where_next(model, model.domain.ask(source, interval))
    table["expected"] = (
        table["probability"] * model.domain.census.departures[source, column(interval)]
    )
    return _with_residual(table.join(observed_from(data, source, interval)))


def arrivals_at(
    model: Model, data: Dataset, destination: int, interval: int | None = None
) -> pd.DataFrame:
    """The reverse of `departures_from`: `probability` is each cell's share of the arrivals."""
    domain = model.domain
    departures = domain.census.departures[:, column(interval)]
    sources, expected = np.flatnonzero(departures), np.zeros(len(departures))
    if len(sources):
        chances = np.exp(model.toward(domain.ask(sources, interval), destination), dtype=float)
        expected[sources] = departures[sources] * chances
    table = with_chances(domain.cells, destination, expected / (expected.sum() or 1))
    return _with_residual(
        table.assign(expected=expected).join(observed_to(data, destination, interval))
    )


def _with_residual(table: pd.DataFrame) -> pd.DataFrame:
    # One trip is added to both, so that a single chance visit is not a thousandfold surprise.
    return table.assign(residual=(table["transitions"] + 1) / (table["expected"] + 1))
