"""The dashboard's main maps, each from one call."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mobility_core import analysis
from mobility_core.arrays import Ints
from mobility_core.dataset import Dataset
from mobility_core.figures import camera
from mobility_core.figures.colours import Groups, Scale, count, multiple, percent
from mobility_core.figures.display import Map
from mobility_core.figures.maps import Arcs
from mobility_core.figures.words import words_for
from mobility_core.memo import memoized
from mobility_core.models import Model
from mobility_core.space.cells import Cells

TOP = 10
MOST_FLOWS = 60
LEAST_GUESS = 1.2  # An untested tie is listed only with this many times the expected moves.
FEWEST_TIES = 5  # A shorter list of tested ties is filled up with untested ones.


def where_next_map(model: Model, data: Dataset, place: str | int) -> Map:
    """Where the model sends those who leave `place`, which is a name or an id, such as "Paris".

    An id is text, even if it consists of digits. An int is a cell number, as from `find_cell`.
    """
    model.domain.check_places(data.cells)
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
) -> Map:
    """Arcs between one place and the `TOP` others, ranked by `weights`, or else by `values`."""
    weights = values if weights is None else weights
    far = weights[weights > 0].nlargest(TOP)
    near = np.full(len(far), source)
    arcs = Arcs(far.index, near, far) if inward else Arcs(near, far.index, far)
    return Map(cells, values, scale, title, source=source, ranked=far.index.tolist(), arcs=arcs)


def desirability_map(model: Model, data: Dataset) -> Map:
    """How strongly each place draws people, once distance is allowed for."""
    return ranking_map(data, analysis.desirability(model, data), "desirability")


def ranking_map(data: Dataset, table: pd.DataFrame, measure: str) -> Map:
    """Map the column "desirability" or "checkins". Places with few `people` are faded."""
    thin, visits = table["people"] < analysis.MIN_PEOPLE, words_for(data).visits
    if measure == "desirability":
        title, scale = "The most desirable places", pull_scale(table[measure])
    else:
        title = "The busiest places"
        scale = Scale.spanning(visits.capitalize(), table[measure], count)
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
    """An arc from each `origin` to its `destination`, over places coloured by their visits."""
    visits = memoized(analysis.popularity, data)["checkins"]
    scale = Scale.spanning(f"{words_for(data).visits.capitalize()} in each place", visits, count, 3)
    ends = np.r_[pairs["origin"], pairs["destination"]]
    arcs = Arcs(pairs["origin"], pairs["destination"], weights, numbered or len(pairs))
    bounds = camera.around(data.cells, ends, np.tile(weights, 2)) if len(pairs) else None
    return Map(data.cells, visits, scale, title, arcs=arcs, bounds=bounds)


def ties_map(
    data: Dataset, cell: int, ties: pd.DataFrame, guesses: pd.DataFrame | None, inward: bool
) -> tuple[Map, pd.DataFrame]:
    """The map of one place's `analysis.ties`, and the rows that it ranks.

    `guesses` are untested ties, from `analysis.tie_guesses`. They are faded and ranked last.
    """
    cells, way = data.cells, "to" if inward else "from"
    tested = np.full(len(cells), np.nan)
    # Regions come first, so that the ties to single places within them are painted on top.
    for tie in ties.iloc[np.argsort(ties["kind"] != "region")].itertuples():
        tested[tie.cells] = np.exp(tie.affinity)
    strong, weak = analysis.extremes(ties)
    rows, values = pd.concat([strong[: TOP - min(len(weak), 3)], weak])[:TOP], tested
    if guesses is not None:
        values = np.where(np.isnan(tested), np.exp(guesses["fitted"]), tested)
        is_free = ~guesses.index.isin(ties["cells"][ties["kind"] != "region"].explode())
        is_likely = guesses[["fitted", "affinity"]].min(axis=1) > np.log(LEAST_GUESS)
        best = guesses[is_free & is_likely & (guesses["people"] >= analysis.MIN_PEOPLE)]
        best = best.nlargest(max(FEWEST_TIES - len(rows), 0), "low")
        values[best.index] = np.exp(best["affinity"])
        best = best.join(cells.to_frame()["place"]).assign(kind="guess")
        rows = pd.concat([rows, best.assign(cells=list(best.index.to_numpy()[:, None]))])
    rows = rows.set_axis(_marker_cells(rows["cells"]))

    arced = rows[(rows["affinity"] > 0) & (rows["kind"] != "guess")]
    here, there = np.full(len(arced), cell), arced.index
    origins, destinations = (there, here) if inward else (here, there)
    title = "Ties" if len(ties) or guesses is None else "The model's guess at ties"
    ratios = np.clip([3, *np.exp(rows["affinity"].astype(float))], 0.11, 9)
    drawn = Map(
        cells,
        values,
        Scale.around_one(f"{words_for(data).moves.capitalize()}, against those expected", ratios),
        f"{title} {way} {cells.to_frame()['place'][cell]}",
        faded=np.isnan(tested) & bool(len(ties)),
        source=cell,
        ranked=rows.index.tolist(),
        rank_names=rows["place"].tolist(),
        bounds=camera.around(cells, [], always=[cell, *rows.index]),
        arcs=Arcs(origins, destinations, arced["affinity"]),
    )
    return drawn, rows


def regions_map(regions: analysis.Regions) -> Map:
    """Each cell in the colour of its region. The regions are numbered at their middles."""
    cells, names = regions.data.cells, regions.names
    weights = np.sqrt(regions.data.domain.cell_counts.visitors) + 1e-9
    return Map(
        cells,
        regions.of_cell,
        Groups("Each colour is a region.", 0, len(names), lambda region: names[int(region)]),
        "The regions that people stay within",
        ranked=[camera.middle(cells, each, weights[each]) for each in regions.members],
        rank_names=names,
        bounds=camera.around_most(cells, weights, 0.95),
    )


def changes_map(data: Dataset, areas: pd.DataFrame, titles: tuple[str, str]) -> Map:
    """Colour each area from `analysis.changed_areas` by how much it changed."""
    cells, top = data.cells, areas[:TOP]
    ratios = np.full(len(cells), np.nan)
    for area in areas.itertuples():
        ratios[area.cells] = area.ratio
    return Map(
        cells,
        ratios,
        Scale.around_one("Share in B, against that in A", [2, *areas["ratio"]]),
        "What changes from {} to {}".format(*titles),
        ranked=[camera.middle(cells, each, np.ones(len(each))) for each in top["cells"]],
        rank_names=top["place"].tolist(),
    )


def _marker_cells(areas: Iterable[Ints]) -> list[int]:
    """Choose a different cell in each area for its badge. Smaller areas choose first."""
    markers: dict[int, int] = {}
    for row, area in sorted(enumerate(areas), key=lambda each: len(each[1])):
        markers[row] = int(next((cell for cell in area if cell not in markers.values()), area[0]))
    return [markers[row] for row in sorted(markers)]
