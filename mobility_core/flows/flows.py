"""The one type for trips between places, whether counted, modelled or forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.arrays import Floats
from mobility_core.flows.balancing import balanced
from mobility_core.space.cells import Cells

COUNTED = "counted"
BLOCK_ENTRIES = 1 << 20


@dataclass(frozen=True, eq=False)
class Flows:
    """Trips between places. Get them from `flows_of`, and write them with `export`.

    Attributes:
        cells: The shapes of the places.
        places: A row per place, indexed by cell number: `cell` (its id), `place`, `lat`, `lon`, the
            `people` who left it, and the share of their trips that was `smoothed`. A place that is
            not one of the cells, such as a new zone, has a negative number.
        trips: (places, places), from row to column, with stays on the diagonal.
        people: Likewise, how many travelled each pair. It is 0 where that is withheld.
        source: "counted", or what estimated the trips, as in "affinity model, 7 d later".
        notes: What the figures are, and what was done to protect people.
        zone_ids: Every id in the user's file of zones, visited or not, if there is such a file.
        everything: Whether they are unprotected, and so may single people out.
    """

    cells: Cells
    places: pd.DataFrame
    trips: csr_array
    people: csr_array
    source: str
    notes: Sequence[str] = ()
    zone_ids: Sequence[str] = ()
    everything: bool = False

    @property
    def departures(self) -> Floats:
        """The trips that start in each place, stays included."""
        return self.trips.sum(axis=1)

    @property
    def arrivals(self) -> Floats:
        """The trips that end in each place, stays included."""
        return self.trips.sum(axis=0)

    @property
    def staying(self) -> Floats:
        """The chance of staying in each place. It is 1 where nobody was seen to set out."""
        departures = self.departures
        certain = np.ones(len(departures))
        return np.divide(self.trips.diagonal(), departures, out=certain, where=departures > 0)

    def balanced(self, departures: Floats, arrivals: Floats) -> Self:
        """Scaled to these totals by Furness's method. Arrivals that are NaN are left free."""
        return replace(self, trips=balanced(self.trips, departures, arrivals))

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of the places with their rows of `trips`, as dense arrays."""
        return ((run, self.trips[run].toarray()) for run in runs(len(self.places)))


def runs(n_places: int) -> list[slice]:
    """Slices of the rows of a square table, each small enough to hold as a dense array."""
    size = BLOCK_ENTRIES // n_places + 1
    return [slice(start, min(start + size, n_places)) for start in range(0, n_places, size)]
