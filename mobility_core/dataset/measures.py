"""The usual measures of how people move, and how far two groups of people differ in them."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr

from mobility_core.arrays import Floats, Ints, renumber
from mobility_core.dataset.declarations import about_no_one
from mobility_core.dataset.views import Sequences
from mobility_core.durations import HOUR
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import EARTH_RADIUS_KM

MEASURES = {
    "jump_km": "Jump length (km)",
    "gyration_km": "Radius of gyration (km)",
    "places": "Places visited",
    "top_share": "Top place's share",
    "gap_hours": "Gap (hours)",
    "hour": "Hour of day",
    "map": "Check-ins by place (busiest first)",
}


def measures(people: Sequences, cells: Cells) -> dict[str, Floats]:
    """Each of `MEASURES` except the map, with a value per person, check-in or transition.

    Distances are between the centres of cells. The radius of gyration is a person's
    root-mean-square distance from their mean position.
    """
    later = np.flatnonzero(people.position > 0)
    spread = pd.DataFrame(cells.vectors[people.cell]).groupby(people.person).var(ddof=0)
    visits = pd.DataFrame({"person": people.person, "cell": people.cell}).value_counts()
    by_person = visits.groupby("person")
    return {
        "jump_km": cells.distance_km(people.cell[later - 1], people.cell[later]).round(6),
        "gyration_km": (EARTH_RADIUS_KM * np.sqrt(spread.sum(axis=1))).round(6).to_numpy(),
        "places": by_person.size().to_numpy(),
        "top_share": (by_person.max() / by_person.sum()).to_numpy(),
        "gap_hours": people.gap_s[later] / HOUR,
        "hour": people.local_s // HOUR % 24,
    }


def overlap(first: Floats | Ints, second: Floats | Ints) -> float:
    """The common part of two maps of counts, each as shares of its total: 1 if they are equal."""
    return float(np.minimum(*(each / (each.sum() or 1) for each in (first, second))).sum())


def overlap_of_halves(people: Sequences) -> float:
    """The `overlap` of the check-ins of random halves of the people, as a mean of ten splits."""
    visits = csr_array((np.ones(len(people)), (renumber(people.person)[1], people.cell)))
    random = np.random.default_rng(0)
    halves = (random.permutation(visits.shape[0]) % 2 for _ in range(10))
    return float(np.mean([overlap(half @ visits, (1 - half) @ visits) for half in halves]))


def distributions(real: dict[str, Floats], simulated: dict[str, Floats]) -> pd.DataFrame:
    """Two results of `measures`, in bins: a row per `measure` and bin.

    A bin holds the values above the bin before, `up_to` its own limit. Limits are the deciles of
    the real values, and every hour of the day. `real` and `simulated` are the shares in the bin.
    """
    tables = []
    for name, values in real.items():
        if not len(values) or not len(simulated[name]):
            continue
        deciles = np.quantile(values, np.arange(1, 10) / 10, method="inverted_cdf")
        limits = np.arange(24) if name == "hour" else np.r_[np.unique(deciles), np.inf]
        shares = {
            side: np.bincount(np.searchsorted(limits, each), minlength=len(limits)) / len(each)
            for side, each in (("real", values), ("simulated", simulated[name]))
        }
        tables.append(pd.DataFrame({"measure": name, "up_to": limits, **shares}))
    return pd.concat(tables, ignore_index=True)


def agreement(compared: pd.DataFrame) -> pd.DataFrame:
    """A row per measure of `Simulation.compare`, with two figures for how alike its shares are.

    `overlap` is 1 for equal distributions. The Jensen-Shannon `divergence` is then 0, and at
    most 0.69 nats.
    """
    real, simulated = compared["real"], compared["simulated"]
    mean = (real + simulated) / 2
    divergence = (rel_entr(real, mean) + rel_entr(simulated, mean)) / 2
    by_bin = pd.DataFrame({"overlap": np.minimum(real, simulated), "divergence": divergence})
    return about_no_one(by_bin.groupby(compared["measure"], sort=False).sum())
