"""Time bins: the gaps between check-ins, sorted into intervals."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mobility_core.arrays import Floats, Ints
from mobility_core.durations import DAY, HOUR, MINUTE, format_duration, natural_unit

# Bounds that people think in, each about twice the last.
ROUND_EDGES_S = np.array(
    [10, 30]
    + [n * MINUTE for n in (1, 2, 5, 10, 15, 30)]
    + [n * HOUR for n in (1, 2, 4, 8, 12)]
    + [n * DAY for n in (1, 2, 4, 7, 14, 30, 60, 120, 365)],
    float,
)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Interval t runs from `edges_s[t - 1]` up to `edges_s[t]`. The outer two are open-ended."""

    edges_s: Floats
    shares: Floats  # of the training transitions, (intervals,)

    @classmethod
    def fit(cls, gaps_s: Floats, counts: Floats, n_intervals: int | None = None) -> Self:
        """Cover the bulk of the gaps with round intervals, or with `n_intervals` geometric ones."""
        shortest, longest = np.quantile(
            np.maximum(gaps_s, 1), [0.02, 0.99], weights=counts, method="inverted_cdf"
        )
        if n_intervals is None:
            edges_s = ROUND_EDGES_S[(shortest < ROUND_EDGES_S) & (longest >= ROUND_EDGES_S)]
        else:
            edges_s = np.unique(
                [_tidy(edge) for edge in np.geomspace(shortest, longest, n_intervals + 1)[1:-1]]
            )
        totals = np.bincount(np.searchsorted(edges_s, gaps_s, "right"), counts, len(edges_s) + 1)
        return cls(edges_s, totals / totals.sum())

    def __len__(self) -> int:
        return len(self.shares)

    def of(self, gaps_s: Floats) -> Ints:
        return np.searchsorted(self.edges_s, gaps_s, "right")

    @property
    def sql(self) -> str:
        """`of`, for the column `gap_s`."""
        cases = "".join(f"WHEN gap_s < {edge} THEN {n} " for n, edge in enumerate(self.edges_s))
        return f"CASE {cases}ELSE {len(self.edges_s)} END" if cases else "0"

    def weights(self, gaps_s: Floats) -> Floats:
        """(gaps, intervals): 1 at a known gap's interval, and the training shares for NaN."""
        known = np.eye(len(self))[self.of(gaps_s)]
        return np.where(np.isnan(gaps_s)[:, None], self.shares, known)

    @property
    def starts_s(self) -> Floats:
        """The shortest gap of each interval."""
        return np.r_[0, self.edges_s]

    @property
    def labels(self) -> list[str]:
        edges = [format_duration(edge) for edge in self.edges_s]
        if not edges:
            return ["any gap"]
        inner = [f"{low} to {high}" for low, high in pairwise(edges)]
        return [f"under {edges[0]}", *inner, f"{edges[-1]} or more"]


def _tidy(seconds: float) -> float:
    """Round to what a label shows, so that labels give the real bounds."""
    size, _ = natural_unit(seconds)
    return round(round(seconds / size, 1) * size, 1)
