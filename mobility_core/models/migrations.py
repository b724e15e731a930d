"""Converting the models that earlier releases saved. No other code knows of their format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Ints, sum_by
from mobility_core.dataset.cell_counts import CellCounts
from mobility_core.flows.balancing import balanced
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts, hosts
from mobility_core.flows.trimming import WELL_OBSERVED
from mobility_core.models.base import Model
from mobility_core.models.flows import chances
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones

CAVEAT = (
    "An earlier release saved this model without its counts, so they are estimated from the model. "
    "Fit it again for safer and closer flows."
)


def cell_counts_of_format_1(model: Model, cells: Cells, arrays: dict[str, Any]) -> CellCounts:
    """That format says which pairs were common, but not their trips: the model estimates those."""
    visitors, departures = arrays["census_visitors"], arrays["census_departures"]
    has_people = "census_arrivals" not in arrays  # they were kept only of trips with no ids
    arrivals = np.full_like(departures, np.nan)
    arrivals[:, -1] = arrays.get("census_arrivals", np.nan)
    listed = isinstance(cells.tiling, Zones) and (cells.has_areas or not has_people)
    totals = visitors, departures, arrays["census_departing"], arrivals, hosts(cells, visitors)
    common, weight = arrays["census_common"], float(arrays.get("census_trip_weight", 1))
    protected = _Lazy(departures.shape[1], cache(partial(_estimated, model, common, weight)))
    return CellCounts(*totals, has_people, listed, protected, CAVEAT)


def give_simulator_homes(model: Model) -> None:
    """If it is a simulator from before people had homes. Its predictions stay as they were.

    Its people live where they would have started. It has no noise, and no calibration.
    """
    learned = vars(model)
    if (presence := learned.get("crowd_", {}).pop("presence", None)) is None:
        return
    crowd, weights = learned["crowd_"], learned["weights_"]
    crowd["visitors"] = model.domain.cell_counts.visitors.clip(0.5).astype(np.float32)
    learned["noisy_crowd_"] = crowd
    # The last two outputs are the logits of going home, which this network never does.
    weights["plan.weight"] = np.pad(weights["plan.weight"], [(0, 2), (0, 0)])
    weights["plan.bias"] = np.pad(weights["plan.bias"], (0, 2), constant_values=-1e4)
    learned["calibration_"] = {
        "residents": presence,
        "starts_home": np.full(6, 0.99),
        "place": np.zeros(len(presence)),
        "home": np.zeros(()),
        "pairs": np.zeros((2, 0), int),
        "pair": np.zeros(0),
    }


def _estimated(model: Model, common: Ints, trip_weight: float, column: int) -> ProtectedCounts:
    """`common` has rows of (interval or -1, origin, destination)."""
    domain, counts = model.domain, model.domain.cell_counts
    interval = column if column < len(domain.intervals) else None
    table = chances(model, np.arange(len(domain.cells)), interval)
    entries = balanced(table, counts.departures[:, column], counts.arrivals[:, column]).tocoo()
    (origin, destination), trips = entries.coords, entries.data
    _, *ends = common[common[:, 0] == (-1 if interval is None else interval)].T
    is_common = csr_array((np.ones(len(ends[0]), bool), ends), table.shape)[origin, destination]
    people = np.where(is_common, WELL_OBSERVED, trips.clip(max=1))
    if counts.has_people:  # Repeated trips on a rare pair are shared out among all pairs.
        kept = np.where(is_common, trips, trips.clip(max=(WELL_OBSERVED - 1) * trip_weight))
        moved = (origin != destination).astype(int)
        trips = kept * (sum_by(moved, trips) / sum_by(moved, kept).clip(1e-300))[moved]
    pairs = Pairs(origin, destination, trips, trips, people)
    found = ProtectedCounts.of(pairs, domain.cells, counts.host, domain.regions, counts.has_people)
    return replace(found, people=np.zeros(len(found.people)))


@dataclass
class _Lazy(Sequence[ProtectedCounts]):
    """Each interval's counts are made when they are first needed, since predictions need none."""

    length: int
    make: Callable[[int], ProtectedCounts]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.make(range(self.length)[index])
