"""What the data itself says, to set beside what a model says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mobility_core.analysis.contributions import Contributions, pooled, suppressed
from mobility_core.analysis.prediction import if_moving
from mobility_core.analysis.search import Place, cell_of
from mobility_core.arrays import whole
from mobility_core.dataset import Dataset, Part, Transitions
from mobility_core.dataset.cell_counts import VISITOR, count_pairs
from mobility_core.dataset.declarations import declare, derived
from mobility_core.flows.trimming import MIN_PEOPLE

_LEARNED = f"linked AND part < {Part.TEST}"
_COUNT = "ceil(round(sum(weight), 6))::BIGINT"  # a fraction of a trip still shows as one


def popularity(data: Dataset) -> pd.DataFrame:
    """A row per cell, with its observed `checkins` and the number of `people` who visited it."""
    counts = data.query(
        f"SELECT cell, {_COUNT} AS checkins, {data.people_sql(VISITOR)} AS people "
        "FROM visits GROUP BY cell"
    ).df()
    table = data.cells.to_frame()
    table = table.join(counts.set_index("cell").reindex(table.index, fill_value=0))

    def shared(_: Dataset) -> pd.DataFrame:
        visits = Contributions.cells(data)
        return pooled(table.assign(checkins=whole(visits.trips * visits.kept)), table["people"])

    return declare(table, shared)


def observed_from(data: Dataset, source: Place, interval: str | int | None = None) -> pd.DataFrame:
    """A row per cell: the observed `transitions` to it from `source`, and their `people`.

    Held-out rows are not counted. `observed` is the cell's share of the moves. An `interval` such
    as "2h" keeps the transitions whose gap lies in the same time bin as that.
    """
    return _observed(data, source, "from", interval)


def observed_to(
    data: Dataset, destination: Place, interval: str | int | None = None
) -> pd.DataFrame:
    """A row per cell: the observed `transitions` from it to `destination`, and their `people`.

    `observed` and `interval` are as in `observed_from`.
    """
    return _observed(data, destination, "to", interval)


def _observed(data: Dataset, place: Place, way: str, gap: str | int | None) -> pd.DataFrame:
    cell = cell_of(data.cells, place)
    interval = data.domain.interval_of(gap) if isinstance(gap, str) else gap
    moves = move_contributions(data, cell, way, interval)

    def table(trips: np.ndarray) -> pd.DataFrame:
        counts = pd.DataFrame({"transitions": whole(trips), "people": moves.people})
        return counts.assign(observed=if_moving(trips, cell))

    def shared(_: Dataset) -> pd.DataFrame:
        pairs = count_pairs(data, data.cells, data.learned_rows(interval))
        this, other = (pairs.origin, pairs.destination)[:: 1 if way == "from" else -1]
        cut = table(np.bincount(other, pairs.robust * (this == cell), len(data.cells)))
        return suppressed(cut, [*cut], moves.people < MIN_PEOPLE)[data.visitors >= MIN_PEOPLE]

    return declare(table(moves.trips), shared)


def move_contributions(
    data: Dataset, cell: int, way: str, interval: int | None = None
) -> Contributions:
    """Each person's transitions `from` one cell or `to` it, with a row for each other end."""
    this, other = ("origin", "cell") if way == "from" else ("cell", "origin")
    then = "true" if interval is None else f"{data.intervals.sql} = {int(interval)}"
    return Contributions.cells(data, f"{_LEARNED} AND {this} = {int(cell)} AND {then}", other)


def typical_intervals(
    data: Dataset, quantiles: Sequence[float] = (0.03, 0.2, 0.5, 0.9)
) -> list[int]:
    """The numbers of the time intervals that lie at those `quantiles` of the moves' durations.

    Stays are left out, as they would pick gaps that are too short to travel in.
    """
    moves = data.transitions()
    weights = moves.count * (moves.origin != moves.destination) + 1e-9
    chosen = np.quantile(moves.interval, quantiles, weights=weights, method="inverted_cdf")
    return np.unique(chosen).tolist()


def moves_by_person(data: Dataset) -> Transitions:
    """Each person's counted moves, held out or not. No stays."""
    transitions = data.transitions(*Part, by_person=True)
    return transitions[transitions.origin != transitions.destination]


def observed_moves(data: Dataset) -> pd.DataFrame:
    """A row per travelled pair: `origin`, `destination`, `transitions` and `people`. No stays."""
    table = data.query(
        f"""SELECT origin, cell AS destination, {_COUNT} AS transitions,
                   {data.people_sql()} AS people
           FROM visits WHERE linked AND origin != cell GROUP BY ALL ORDER BY ALL"""
    ).df()

    def shared(_: Dataset) -> pd.DataFrame:
        pairs = count_pairs(data, data.cells, data.transitions(*Part, by_person=True))
        cut = table.assign(transitions=whole(pairs.robust[pairs.origin != pairs.destination]))
        return cut[cut["people"] >= MIN_PEOPLE].reset_index(drop=True)

    return declare(table, shared)


def top_flows(data: Dataset, top: int = 10) -> pd.DataFrame:
    """The `top` most travelled pairs of different cells, busiest first.

    The columns are `origin` and `destination` (cell numbers), their names `origin_place` and
    `destination_place`, the observed `transitions`, and the `people` who made them.
    """
    names = data.cells.to_frame()["place"]

    def busiest(moves: pd.DataFrame) -> pd.DataFrame:
        rows = moves.nlargest(top, "transitions").reset_index(drop=True)
        return rows.join(rows[["origin", "destination"]].map(names.get).add_suffix("_place"))

    return derived(busiest, observed_moves(data))
