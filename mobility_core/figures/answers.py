"""The dashboard's main maps, each from one call."""

import numpy as np
import pandas as pd

from mobility_core import analysis
from mobility_core.dataset import Dataset
from mobility_core.figures import camera
from mobility_core.figures.colours import Scale, count, multiple, percent
from mobility_core.figures.maps import Arcs, Map
from mobility_core.figures.words import words_for
from mobility_core.memo import memoized
from mobility_core.models import Model
from mobility_core.space.cells import Cells

TOP = 10
MOST_FLOWS = 60


def where_next_map(model: Model, data: Dataset, place: str | int) -> Map:
    """Where the model sends those who leave a place, given by its name, id or number."""
    source = analysis.find_cell(data.cells, place) if isinstance(place, str) else place
    table = analysis.where_next(model, model.domain.ask(source))
    scale = Scale.spanning(f"Share of {words_for(data).movers}", table["if_moving"], percent)
    title = f"Where next from {table['place'][source]}"
    return star_map(data.cells, source, table["if_moving"], scale, title)


def star_map(
    cells: Cells,
    source: int,
    values: pd.Series,
    scale: Scale,
    title: str = "",
    weights: pd.Series | None = None,
    inward: bool = False,
    top: int = TOP,
) -> Map:
    """Arcs between one place and the `top` others, by their `weights` or else by their values."""
    weights = values if weights is None else weights
    far = weights[weights > 0].nlargest(top)
    near = np.full(len(far), source)
    arcs = Arcs(far.index, near, far) if inward else Arcs(near, far.index, far)
    return Map(cells, values, scale, title, source=source, ranked=far.index.tolist(), arcs=arcs)


def desirability_map(model: Model, data: Dataset) -> Map:
    """How strongly each place draws people, once distance is allowed for."""
    return ranking_map(data, analysis.desirability(model, data), "desirability")


def ranking_map(data: Dataset, table: pd.DataFrame, measure: str) -> Map:
    """Of `desirability` or `checkins`. Places with few `people` are faded, and ranked last."""
    thin, visits = table["people"] < analysis.WELL_OBSERVED, words_for(data).visits
    if measure == "desirability":
        title, scale = "The most desirable places", pull_scale(table[measure])
    else:
        title, scale = (
            "The busiest places",
            Scale.spanning(visits.capitalize(), table[measure], count),
        )
    top = (table if thin.all() else table[~thin]).nlargest(TOP, measure)
    return Map(data.cells, table[measure], scale, title, thin, ranked=top.index.tolist())


def pull_scale(desirability: pd.Series) -> Scale:
    def spell(ratio: float) -> str:
        return multiple(ratio).replace("the same", "typical")

    return Scale.spanning("Pull, against a typical place's", desirability, spell)


def flows_map(data: Dataset) -> Map:
    """The busiest flows that were seen, numbered as in `analysis.top_flows`."""
    flows = analysis.top_flows(data, MOST_FLOWS)
    return pairs_map(data, flows, flows["transitions"], "The busiest flows", TOP)


def pairs_map(
    data: Dataset, pairs: pd.DataFrame, weights: pd.Series, title: str, numbered: int | None = None
) -> Map:
    """An arc from each `origin` to its `destination`, over how busy each place is."""
    visits = memoized(analysis.popularity, data)["checkins"]
    scale = Scale.spanning(f"{words_for(data).visits.capitalize()} in each place", visits, count, 3)
    ends = np.r_[pairs["origin"], pairs["destination"]]
    arcs = Arcs(pairs["origin"], pairs["destination"], weights, numbered or len(pairs))
    bounds = camera.around(data.cells, ends, np.tile(weights, 2)) if len(pairs) else None
    return Map(data.cells, visits, scale, title, arcs=arcs, bounds=bounds)


def ties_map(
    data: Dataset, cell: int, ties: pd.DataFrame, guesses: pd.DataFrame | None, inward: bool
) -> Map:
    """One place's rows of `analysis.affinity_pairs`, by the other place, and then any `guesses`.

    Those are from `affinity_guesses`. Beside tested ties they are faint, and ranked last.
    """
    cells, way = data.cells, "to" if inward else "from"
    tested = np.exp(ties["affinity"]).reindex(range(len(cells)))
    strong, weak = analysis.extremes(ties)
    values, drawn_to = tested, strong.index[: TOP - min(len(weak), 3)]
    ranked = [*drawn_to, *weak.index]
    if guesses is not None:
        values = tested.fillna(guesses["factor"])
        ranked += (
            guesses[guesses["supported"] & tested.isna()].nlargest(TOP, "factor").index.tolist()
        )
    here = np.full(len(drawn_to), cell)
    origins, destinations = (drawn_to, here) if inward else (here, drawn_to)
    title = "Ties" if len(ties) or guesses is None else "The model's guess at ties"
    return Map(
        cells,
        values,
        Scale.around_one(
            "People, against those expected", np.clip([3, *values.iloc[ranked]], 0.11, 9)
        ),
        f"{title} {way} {cells.to_frame()['place'][cell]}",
        faded=tested.isna() & bool(len(ties)),
        source=cell,
        ranked=ranked[:TOP],
        bounds=camera.around(cells, [], always=[cell, *ranked[:TOP]]),
        arcs=Arcs(origins, destinations, strong["affinity"][drawn_to]),
    )
