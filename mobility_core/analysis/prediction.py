"""Where next, from a place or from a person's history."""

import warnings
from typing import TypeAlias

import numpy as np
import pandas as pd

from mobility_core.analysis.histories import on_cells, read_history
from mobility_core.analysis.search import Place, cell_of
from mobility_core.analysis.sets import likely_sets
from mobility_core.arrays import Floats, Ints
from mobility_core.checkins import CheckIns, ReadOptions
from mobility_core.checkins.sources.union import Source
from mobility_core.dataset import Dataset, Queries
from mobility_core.dataset.declarations import PERSONAL, declare
from mobility_core.dataset.flows import FEW
from mobility_core.dataset.views import STRANGER
from mobility_core.errors import InputError
from mobility_core.evaluation.guesses import likeliest
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models import Model, entry_of
from mobility_core.models.flows import model_flows, release_of
from mobility_core.space.cells import Cells

Query: TypeAlias = Place | CheckIns | pd.DataFrame | Queries


def asked(model: Model, query: Query, after: str | None) -> tuple[Model, Queries]:
    """The one query that the user means, and the model with any new venues of its history."""
    if isinstance(query, Queries):
        if after is not None:
            raise InputError("A `Queries` has its own elapsed time, so leave `after` out.")
        return model, query
    if not isinstance(query, CheckIns | pd.DataFrame):
        cell = cell_of(model.domain.cells, query)
        return model, Queries.from_cells(cell, model.domain.end_s, _elapsed_s(model, after))
    model, queries = _after_histories(model, query, after)
    if len(queries) > 1:
        raise InputError(
            f"This history has {len(queries):,} people. Keep one person's rows, or use `predict`."
        )
    return model, queries


def _elapsed_s(model: Model, after: str | None) -> float:
    elapsed_s, entry = model.domain.elapsed_s(after), entry_of(model)
    if after is not None and not entry.uses_elapsed:
        warnings.warn(f"{entry.name} does not use the time until the next check-in.", stacklevel=4)
    return elapsed_s


def _after_histories(
    model: Model, history: CheckIns | Source, after: str | None, options: ReadOptions | None = None
) -> tuple[Model, Queries]:
    """A query after each person's last check-in, and the model with any new venues."""
    elapsed_s, entry = _elapsed_s(model, after), entry_of(model)
    if not isinstance(history, CheckIns):
        history = read_history(model, history, options)
        for each in history.dropped:
            dropped = f"Dropped {each.rows:,} of {history.rows_read:,} rows: {each.reason}."
            warnings.warn(dropped, stacklevel=3)
    model, sequences = on_cells(model, history)
    if sequences.position.any() and not entry.uses_history:
        warnings.warn(
            f"{entry.name} ignores history, and predicts from each person's last place alone. "
            f"For a model that uses it, fit {'cluster' if model.domain.horizon_s else 'fusion'}.",
            stacklevel=3,
        )
    return model, Queries.after(sequences, sequences.latest, elapsed_s)


def where_next(model: Model, query: Query, after: str | None = None) -> pd.DataFrame:
    """A row per cell: the `probability` that the next check-in is there, and its `distance_km`.

    `query` is the place where somebody is now, or one person's history as in `predict`. `after` is
    the time until the next check-in, such as "2h", if it is known. `if_moving` is the probability
    given that the person leaves their cell, and is NaN for that cell.
    """
    model, query = asked(model, query, after)
    [source] = query.sources
    probability = np.exp(model.log_probabilities(query)[0], dtype=float)
    return as_flows(with_chances(model.domain.cells, source, probability), model, query)


def as_flows(
    table: pd.DataFrame, model: Model, query: Queries, inward: bool = False
) -> pd.DataFrame:
    """Declare it to be shared as a row of the protected flows, or a column if `inward`."""
    [cell], cells = query.sources, model.domain.cells

    def shared(_: Dataset) -> pd.DataFrame:
        flows, expected = model_flows(model, interval_of(model, query)), np.zeros(len(cells))
        listed = flows.places.index
        expected[listed] = (listed == cell) @ (flows.trips.T if inward else flows.trips)
        chances = with_chances(cells, cell, expected / (expected.sum() or 1))
        return chances.assign(expected=expected, place=flows.places["place"]).loc[listed, [*table]]

    return declare(table, refusal(model, query) or shared)


def interval_of(model: Model, query: Queries) -> int | None:
    [elapsed_s] = query.elapsed_s
    return None if np.isnan(elapsed_s) else int(model.domain.intervals.of(elapsed_s))


def refusal(model: Model, query: Queries) -> str | None:
    """Why this query's answer may not be shared, or None if the protected flows can replace it."""
    history = query.sequences
    if len(history) > 1 or history.users[history.person[0]] != STRANGER:
        return PERSONAL
    if model.domain.cell_counts.visitors[query.sources[0]] < MIN_PEOPLE:
        return f"Each figure here rests on {FEW}."
    try:
        release_of(model, None, everything=False)
    except InputError as error:
        return str(error)
    return None


def with_chances(cells: Cells, source: int, probability: Floats) -> pd.DataFrame:
    return cells.to_frame().assign(
        distance_km=cells.distance_km(source),
        probability=probability,
        if_moving=if_moving(probability, source),
    )


def new_places(model: Model, query: Query, after: str | None = None) -> pd.DataFrame:
    """The rows of `where_next` for the cells that the person has not been to, likeliest first.

    Their `probability` adds up to the chance that the next place is new. `if_new` is the
    probability given that it is.
    """
    model, query = asked(model, query, after)
    _, visited = query.sequences.visited(query.rows)
    table = where_next(model, query).drop(index=visited, columns="if_moving")
    table["if_new"] = table["probability"] / (table["probability"].sum() or 1)
    return declare(table.sort_values("probability", ascending=False, kind="stable"), PERSONAL)


def likely_cells(model: Model, query: Query, level: float = 0.8, after: str | None = None) -> Ints:
    """The fewest rows of `where_next`, by number, whose chances add up to about `level`."""
    model, query = asked(model, query, after)
    return np.flatnonzero(likely_sets(model.log_probabilities(query), level)[0])


def if_moving(weights: Floats, source: int) -> Floats:
    """Chances or counts by cell, rescaled to add up to 1 without `source`, which gets NaN."""
    away = np.where(np.arange(len(weights)) == source, np.nan, weights)
    return away / (np.nansum(away) or 1)


def predict(
    model: Model,
    history: CheckIns | Source,
    top: int = 10,
    after: str | None = None,
    only_new: bool = False,
    options: ReadOptions | None = None,
) -> pd.DataFrame:
    """Each person's `top` likeliest next cells, after their last check-in in `history`.

    `history` is a DataFrame, or anything else that `read_checkins` takes with these `options`, or
    its result. In place of positions it may have the ids of the model's places. A venue that is
    new since the fit becomes one more place for `fusion`. Any other check-in outside the model's
    cells counts at the nearest one, with a warning.

    The columns are `user, rank, cell, lat, lon, place, probability`. `after` is the time until the
    next check-in, such as "2h", if it is known. With `only_new`, the cells are those that the
    person has not been to. `chance_of_new` is then the probability of them all, and `if_new` is
    each one's share of that.
    """
    if top < 1:
        raise InputError(f"Ask for at least one prediction, not {top}.")
    model, queries = _after_histories(model, history, after, options)
    table, users = likeliest(model, queries, top, only_new), queries.sequences.users
    places = model.domain.cells.to_frame()[["cell", "lat", "lon", "place"]].iloc[table.pop("cell")]
    people = pd.DataFrame({"user": users[table.pop("query")], "rank": table.pop("rank")})
    return declare(pd.concat([people, places.reset_index(drop=True), table], axis=1), PERSONAL)
