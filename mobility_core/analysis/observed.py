"""What the data itself says, to set beside what a model says."""

import numpy as np
import pandas as pd

from mobility_core.dataset import Dataset

WELL_OBSERVED = 5  # people; with fewer, a figure describes them rather than the place
_COUNT = "ceil(round(sum(weight), 6))::BIGINT"  # a fraction of a trip still shows as one


def _people(data: Dataset, where: str = "true") -> str:
    """SQL for a number of people. Without ids, each trip is taken to be another person's."""
    if data.checkins.has_people:
        return f"count(DISTINCT person) FILTER ({where})"
    return f"ceil(round(coalesce(sum(weight) FILTER ({where}), 0), 6))::BIGINT"


def popularity(data: Dataset) -> pd.DataFrame:
    """The cells, with their `checkins`, and the `people` who made them."""
    counts = data.query(
        f"SELECT {_COUNT} AS checkins, {_people(data)} AS people "
        "FROM visits GROUP BY cell ORDER BY cell"
    ).df()
    return data.cells.to_frame().join(counts)


def observed_from(data: Dataset, source: int, interval: int | None = None) -> pd.DataFrame:
    """A row per cell: the `transitions` to it from `source`, and the `people` who made them."""
    edges_s = np.r_[0, data.domain.intervals.edges_s, np.inf]
    shortest_s, longest_s = (0, np.inf) if interval is None else edges_s[interval : interval + 2]
    counts = data.query(
        f"""SELECT cell, {_COUNT} AS transitions, {_people(data)} AS people FROM visits
           WHERE linked AND origin = $source AND gap_s >= $shortest AND gap_s < $longest
           GROUP BY cell""",
        source=int(source),
        shortest=float(shortest_s),
        longest=float(longest_s),
    ).df()
    return counts.set_index("cell").reindex(range(len(data.cells)), fill_value=0)


def observed_moves(data: Dataset) -> pd.DataFrame:
    """Each pair of different cells that was travelled, with its `transitions` and `people`."""
    return data.query(
        f"""SELECT origin, cell AS destination, {_COUNT} AS transitions, {_people(data)} AS people
           FROM visits WHERE linked AND origin != cell GROUP BY ALL ORDER BY ALL"""
    ).df()


def travellers(data: Dataset, cell: int) -> tuple[int, int]:
    """How many people came to `cell` from another, and how many left it for another."""
    [(arriving, leaving)] = data.query(
        f"""SELECT {_people(data, "cell = $cell")}, {_people(data, "origin = $cell")}
           FROM visits WHERE linked AND origin != cell""",
        cell=int(cell),
    ).fetchall()
    return arriving, leaving
