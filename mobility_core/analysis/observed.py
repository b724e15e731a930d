"""What the data itself says, to set beside what a model says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mobility_core.dataset import Dataset, Part, Transitions
from mobility_core.dataset.cell_counts import VISITOR

_COUNT = "ceil(round(sum(weight), 6))::BIGINT"  # a fraction of a trip still shows as one


def popularity(data: Dataset) -> pd.DataFrame:
    """A row per cell, with its observed `checkins` and the number of `people` who visited it."""
    counts = data.query(
        f"SELECT cell, {_COUNT} AS checkins, {data.people_sql(VISITOR)} AS people "
        "FROM visits GROUP BY cell"
    ).df()
    table = data.cells.to_frame()
    return table.join(counts.set_index("cell").reindex(table.index, fill_value=0))


def observed_from(data: Dataset, source: int, interval: int | None = None) -> pd.DataFrame:
    """A row per cell: the observed `transitions` to it from `source`, and their `people`.

    `source` is a cell's number, as from `find_cell`. `interval` keeps only the transitions whose
    duration lies in that one of `data.domain.intervals`.
    """
    return _observed(data, "origin", source, "cell", interval)


def observed_to(data: Dataset, destination: int, interval: int | None = None) -> pd.DataFrame:
    """A row per cell: the observed `transitions` from it to `destination`, and their `people`.

    `destination` is a cell's number, as from `find_cell`. `interval` keeps only the transitions
    whose duration lies in that one of `data.domain.intervals`.
    """
    return _observed(data, "cell", destination, "origin", interval)


def _observed(
    data: Dataset, this_end: str, cell: int, other_end: str, interval: int | None
) -> pd.DataFrame:
    then = "true" if interval is None else f"{data.domain.intervals.sql} = {int(interval)}"
    counts = data.query(
        f"""SELECT {other_end} AS other, {_COUNT} AS transitions, {data.people_sql()} AS people
            FROM visits
            WHERE linked AND {this_end} = $cell AND {then}
            GROUP BY other""",
        cell=int(cell),
    ).df()
    return counts.set_index("other").reindex(pd.RangeIndex(len(data.cells)), fill_value=0)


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
    return data.query(
        f"""SELECT origin, cell AS destination, {_COUNT} AS transitions,
                   {data.people_sql()} AS people
           FROM visits WHERE linked AND origin != cell GROUP BY ALL ORDER BY ALL"""
    ).df()


def top_flows(data: Dataset, top: int = 10) -> pd.DataFrame:
    """The `top` most travelled pairs of different cells, busiest first.

    The columns are `origin` and `destination` (cell numbers), their names `origin_place` and
    `destination_place`, the observed `transitions`, and the `people` who made them.
    """
    flows = observed_moves(data).nlargest(top, "transitions").reset_index(drop=True)
    names = data.cells.to_frame()["place"].to_numpy()
    return flows.assign(**{f"{end}_place": names[flows[end]] for end in ("origin", "destination")})
