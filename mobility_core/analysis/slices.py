"""Two slices of the same data, side by side."""

import numpy as np
import pandas as pd

from mobility_core.analysis.factors import desirability
from mobility_core.analysis.prediction import where_next
from mobility_core.dataset import Dataset
from mobility_core.models import Model

Fitted = tuple[Model, Dataset]


def contrast(first: Fitted, second: Fitted, source: int | None = None) -> pd.DataFrame:
    """The cells, with each slice's figure as `a` and `b`, and the `ratio` of b to a.

    The figure is the cell's share of all desirability or, with `source`, the chance of going
    there from it, given a move. `members` is the smaller of the two numbers of people
    behind it: the cell's visitors, or those who left the source.
    """
    tables = [desirability(*each) for each in (first, second)]
    people = np.minimum(tables[0]["people"], tables[1]["people"])
    if source is None:
        a, b = (table["desirability"] / table["desirability"].sum() for table in tables)
    else:
        a, b = (where_next(m, m.domain.ask(source))["if_moving"] for m, _ in (first, second))
        people = people.clip(
            upper=min(d.domain.census.departing[source, -1] for _, d in (first, second))
        )
    return first[1].cells.to_frame().assign(a=a, b=b, ratio=b / a, members=people)


def travel_summary(data: Dataset) -> dict[str, float]:
    """Observed: `transitions`, their `members`, the share `staying`, and the `median_move_km`."""
    moves = data.transitions()
    km, away = (
        data.cells.distance_km(moves.origin, moves.destination),
        moves.origin != moves.destination,
    )
    median = np.nan
    if away.any():
        median = np.quantile(km[away], 0.5, weights=moves.count[away], method="inverted_cdf")
    [(people,)] = data.query(f"SELECT {data.people_sql('linked')} FROM visits").fetchall()
    return {
        "transitions": round(moves.count.sum()),
        "members": people,
        "staying": float(np.average(~away, weights=moves.count)),
        "median_move_km": float(median),
    }
