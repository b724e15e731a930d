"""What the data itself says, to set beside what a model says."""

import numpy as np
import pandas as pd

from mobility_core.dataset import Dataset

WELL_OBSERVED = 5  # people; with fewer, a figure describes them rather than the place


def popularity(data: Dataset) -> pd.DataFrame:
    """The cells, with their `checkins`, and the `people` who made them."""
    counts = data.query(
        "SELECT count(*) AS checkins, count(DISTINCT person) AS people "
        "FROM visits GROUP BY cell ORDER BY cell"
    ).df()
    return data.cells.to_frame().join(counts)


def observed_from(data: Dataset, source: int, interval: int | None = None) -> pd.DataFrame:
    """A row per cell: the `transitions` to it from `source`, and the `people` who made them."""
    edges_s = np.r_[0, data.domain.intervals.edges_s, np.inf]
    shortest_s, longest_s = (0, np.inf) if interval is None else edges_s[interval : interval + 2]
    counts = data.query(
        """SELECT cell, count(*) AS transitions, count(DISTINCT person) AS people FROM visits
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
        """SELECT origin, cell AS destination, count(*) AS transitions,
                  count(DISTINCT person) AS people
           FROM visits WHERE linked AND origin != cell GROUP BY ALL ORDER BY ALL"""
    ).df()


def travellers(data: Dataset, cell: int) -> tuple[int, int]:
    """How many people came to `cell` from another, and how many left it for another."""
    [(arriving, leaving)] = data.query(
        """SELECT count(DISTINCT person) FILTER (cell = $cell),
                  count(DISTINCT person) FILTER (origin = $cell)
           FROM visits WHERE linked AND origin != cell""",
        cell=int(cell),
    ).fetchall()
    return arriving, leaving
