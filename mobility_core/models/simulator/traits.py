"""Traits that describe how people differ. Without them, all simulated people drift into exploring.

There are five: the number of places visited, the top place's share, the radius of gyration, the
length of moves, and how busy the places are. Each is the normal score of the person's rank among
people with about as many check-ins.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mobility_core.arrays import Floats
from mobility_core.dataset import Sequences
from mobility_core.dataset.measures import measures
from mobility_core.models.simulator.crowd import Crowd

N_TRAITS = 5


def traits_of(crowd: Crowd, *groups: Sequences) -> list[Floats]:
    """The traits of each group, (people, traits). The groups are ranked together."""
    tables = [_measured(crowd, people) for people in groups]
    table = pd.concat(tables)
    peers = table.groupby(np.floor(2 * np.log(table.index.to_numpy())))
    scores = ndtri(((peers.rank() - 0.5) / peers.transform("count")).to_numpy())
    return np.split(scores, np.cumsum([len(each) for each in tables[:-1]], dtype=int))


def _measured(crowd: Crowd, people: Sequences) -> pd.DataFrame:
    """A row per person, indexed by their number of check-ins."""
    _, person, n_checkins = np.unique(people.person, return_inverse=True, return_counts=True)
    measured = measures(people, crowd.rings.cells)
    ring = crowd.rings.between(np.roll(people.cell, 1), people.cell) * (people.position > 0)
    columns = [measured[name] for name in ("places", "top_share", "gyration_km")]
    columns += [
        np.bincount(person, ring) / np.bincount(person, ring > 0).clip(1),
        (np.bincount(person, np.log(crowd.visitors[people.cell])) / n_checkins).round(5),
    ]
    return pd.DataFrame(np.column_stack(columns), n_checkins)
