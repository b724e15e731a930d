"""Converting the models that earlier releases saved. No other code knows of their format."""

from collections import UserDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.dataset import Sequences
from mobility_core.dataset.cell_counts import CellCounts
from mobility_core.flows.balancing import balanced
from mobility_core.flows.districts import Districts
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts, hosts
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models.base import Model
from mobility_core.models.flows import chances
from mobility_core.models.latent.factors import Factors, stack, unstack
from mobility_core.models.latent.latent import Latent
from mobility_core.models.registry import entry_of
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones

CAVEAT = (
    "An earlier release saved this model without its counts, so they are estimated from the model. "
    "Fit it again for safer and closer flows."
)
# The entries of a file's header that an earlier release may not have written.
HEADER_DEFAULTS: dict[str, Any] = {
    "own": False,
    "venues": [],
    "names": {},
    "training_fingerprint": "",
    "within": None,
    "curves": [],
}
RENAMED_FUSION_LAYERS = {
    "vote": "attention",
    "trust": "coefficients",
    "prompt": "query_bias",
    "rivals": "modulation",
}


def upgrade(model: Model) -> None:
    """Give a loaded model the attributes that a fit sets today, without changing its answers."""
    family = entry_of(model).family
    if family == "latent":
        _upgrade_latent(model)
    elif family == "fusion" and "vote.0.weight" in vars(model)["weights_"]:
        _upgrade_fusion(model)
    elif family == "simulator" and "presence" in vars(model)["crowd_"]:
        _upgrade_simulator(model)


def cell_counts_of_format_1(model: Model, cells: Cells, arrays: dict[str, Any]) -> CellCounts:
    """Format 1 lists the common pairs but not their trips, so the model estimates those."""
    visitors, departures = arrays["census_visitors"], arrays["census_departures"]
    has_people = "census_arrivals" not in arrays  # saved only for trips with no person's id
    arrivals = np.full_like(departures, np.nan)
    arrivals[:, -1] = arrays.get("census_arrivals", np.nan)
    listed = isinstance(cells.tiling, Zones) and (cells.has_areas or not has_people)
    totals = visitors, departures, arrays["census_departing"], arrivals, hosts(cells, visitors)
    common, weight = arrays["census_common"], float(arrays.get("census_trip_weight", 1))
    protected = _LazyCounts(
        departures.shape[1], cache(partial(_estimated_counts, model, common, weight))
    )
    return CellCounts(*totals, has_people, listed, protected, CAVEAT)


def _upgrade_latent(model: Any) -> None:
    """Add stay terms of zero, and the baselines, which are fitted when they are first needed."""
    learned, n_cells = vars(model), len(model.domain.cells)
    model.factors_.setdefault("stay", np.zeros(n_cells))
    if model.resamples:
        model.refits_.setdefault("stay", np.zeros((model.resamples, n_cells)))
    if model.factors_["u"].size and "baseline_" not in learned:
        model.baseline_ = _LazyDict(lambda: _baseline(model, model.factors_)._asdict())
        if model.resamples:
            model.refit_baselines_ = _LazyDict(
                lambda: stack([_baseline(model, each) for each in unstack(model.refits_)])
            )


def _baseline(model: Latent, factors: dict[str, Floats]) -> Factors:
    centred = Factors(**factors).centred(model.domain.cell_counts.visitors)
    return model.fit_baseline(centred, start=centred)


def _upgrade_fusion(model: Any) -> None:
    """Earlier networks had fewer inputs and layers. Those that were added get weights of zero."""
    from mobility_core.models.fusion.categories import Categories  # these import torch
    from mobility_core.models.fusion.crowd import N_FOLDS, first_keys
    from mobility_core.models.fusion.peers import Peers

    learned, n_cells = vars(model), len(model.domain.cells)
    if "sharpness_" in learned:  # release 0.1.0, which had no peers and no categories
        nobody, no_categories = Sequences.of_one([], []), csr_array((n_cells, 0))
        model.temperature_ = 1 / learned.pop("sharpness_")
        model.ring_edges_km_ = model.domain.rings.edges_km
        model.peers_ = Peers.count(nobody, n_cells).arrays
        model.categories_ = Categories.count(nobody, no_categories, np.empty(0, bool)).arrays

    # Each fold of the crowd's tables gains empty rows for the maps that were added.
    n_categories = len(model.categories_["names"]) + 1
    for table, n_columns in ((model.counts_, n_cells), (model.categories_, n_categories)):
        row_lengths = np.diff(table["indptr"]).reshape(N_FOLDS, -1)
        added = first_keys(n_columns)[-1] - row_lengths.shape[1]
        table["indptr"] = np.r_[0, np.pad(row_lengths, [(0, 0), (0, added)]).cumsum()]

    # A layer's inputs and outputs have only ever been added at its end.
    shapes = model.untrained_network(seed=0).state_dict()
    weights = {name: np.zeros(each.shape, np.float32) for name, each in shapes.items()}
    for name, saved in model.weights_.items():
        layer, dot, rest = name.partition(".")
        padded = weights[RENAMED_FUSION_LAYERS.get(layer, layer) + dot + rest]
        padded[tuple(map(slice, saved.shape))] = saved
    model.weights_ = weights


def _upgrade_simulator(model: Any) -> None:
    """Earlier simulators had no homes, noise or calibration. People now live where they started."""
    crowd, weights = model.crowd_, model.weights_
    presence = crowd.pop("presence")
    crowd["visitors"] = model.domain.cell_counts.visitors.clip(0.5).astype(np.float32)
    model.noisy_crowd_ = crowd
    # The last two outputs are the logits of going home, which this network never does.
    weights["plan.weight"] = np.pad(weights["plan.weight"], [(0, 2), (0, 0)])
    weights["plan.bias"] = np.pad(weights["plan.bias"], (0, 2), constant_values=-1e4)
    model.calibration_ = {
        "residents": presence,
        "starts_home": np.full(6, 0.99),
        "place": np.zeros(len(presence)),
        "home": np.zeros(()),
        "pairs": np.zeros((2, 0), int),
        "pair": np.zeros(0),
    }


def _estimated_counts(
    model: Model, common: Ints, trip_weight: float, column: int
) -> ProtectedCounts:
    """The protected counts of one interval, estimated from the model's probabilities.

    `common` has a row of (interval or -1, origin, destination) for each common pair.
    """
    domain, counts = model.domain, model.domain.cell_counts
    interval = column if column < len(domain.intervals) else None
    table = chances(model, np.arange(len(domain.cells)), interval)
    entries = balanced(table, counts.departures[:, column], counts.arrivals[:, column]).tocoo()
    (origin, destination), trips = entries.coords, entries.data
    _, *ends = common[common[:, 0] == (-1 if interval is None else interval)].T
    is_common = csr_array((np.ones(len(ends[0]), bool), ends), table.shape)[origin, destination]
    people = np.where(is_common, MIN_PEOPLE, trips.clip(max=1))
    if counts.has_people:  # Repeated trips on a rare pair are shared out among all pairs.
        kept = np.where(is_common, trips, trips.clip(max=(MIN_PEOPLE - 1) * trip_weight))
        moved = (origin != destination).astype(int)
        trips = kept * (sum_by(moved, trips) / sum_by(moved, kept).clip(1e-300))[moved]
    pairs = Pairs(origin, destination, trips, trips, people)
    districts = Districts.of(pairs, domain.cells, counts.host)
    places = domain.cells, counts.host, districts, domain.regions
    found = ProtectedCounts.of(pairs, *places, counts.has_people)
    return replace(found, people=np.zeros(len(found.people)))


class _LazyDict(UserDict[str, Floats]):
    """A dict that is computed when it is first read, since predictions do not need it."""

    def __init__(self, make: Callable[[], dict[str, Floats]]) -> None:
        self._make = make

    @cached_property
    def data(self) -> dict[str, Floats]:  # type: ignore[override]
        return self._make()


@dataclass
class _LazyCounts(Sequence[ProtectedCounts]):
    """Each interval's counts are made when they are first needed, since predictions need none."""

    length: int
    make: Callable[[int], ProtectedCounts]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.make(range(self.length)[index])
