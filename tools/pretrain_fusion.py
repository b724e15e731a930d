"""Rebuild the starting weights of `fusion`, from simulated people alone.

python -m tools.pretrain_fusion
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.random import Generator

import mobility_core as mc
from mobility_core.models.fusion.categories import MOST_CATEGORIES
from mobility_core.models.fusion.evidence import RING_EDGES, Reader, Surroundings
from mobility_core.models.fusion.fusion import Fusion
from mobility_core.models.fusion.network import EMBEDDING_SIZE, Network
from mobility_core.models.fusion.training import STARTING_WEIGHTS, examples, optimise
from mobility_core.models.weights import weights_of
from tools.simulation.records import checking_in, tracked
from tools.simulation.region import Region, shares
from tools.simulation.vehicles import for_hire

N_STEPS = 48_000
N_DRAWS = 2  # of each world
LEARNING_RATE = 0.005


class World(NamedTuple):
    travellers: Callable[[Region, Generator, int], pd.DataFrame]
    n_rows: int
    n_venues: int
    n_towns: int
    views: list[dict[str, Any]]  # the settings of each data set that is made from it


VENUES = {"protocol": "venues"}
BUSY_DAYS = {"protocol": "mssrm-paper"}  # which keeps only runs of check-ins, hours apart at most
WORLDS = [
    World(checking_in, 150_000, 24_000, 1, [{"cell_km": 0.45, **BUSY_DAYS}, VENUES]),
    World(checking_in, 120_000, 20_000, 1, [{"cell_km": 1}, VENUES]),
    World(checking_in, 100_000, 18_000, 1, [{"cell_km": 0.3}, VENUES]),
    World(checking_in, 100_000, 14_000, 2, [{"cell_km": 0.6, **BUSY_DAYS}, VENUES]),
    World(checking_in, 80_000, 16_000, 1, [{"cell_km": 0.5}, VENUES]),
    World(checking_in, 80_000, 10_000, 1, [{"cell_km": 0.4, **BUSY_DAYS}, VENUES]),
    World(checking_in, 60_000, 12_000, 1, [{"cell_km": 1, **BUSY_DAYS}, VENUES]),
    World(checking_in, 40_000, 6000, 3, [{"by_place": True}, {"cell_km": 2}]),
    World(checking_in, 40_000, 6000, 25, [{"cell_km": 1}, {"cell_km": 200}]),
    World(checking_in, 25_000, 5000, 40, [{"cell_km": 25}]),
    World(checking_in, 10_000, 2500, 1, [{"cell_km": 0.5}, {"by_place": True}]),
    World(checking_in, 5_000, 1000, 2, [{"cell_km": 1}]),
    World(tracked, 30_000, 3000, 2, [{"cell_km": 0.7}]),
    World(for_hire, 50_000, 2000, 1, [{"cell_km": 0.6}]),
    World(for_hire, 25_000, 500, 1, [{"by_place": True}]),
]


def simulate(random: Generator) -> list[mc.Dataset]:
    """A data set for each view of every world. One in five has no categories."""
    datasets: list[mc.Dataset] = []
    for world in WORLDS * N_DRAWS:
        rows = world.travellers(Region(random, world.n_venues, world.n_towns), random, world.n_rows)
        for view in world.views:
            shown = rows.drop(columns="category") if len(datasets) % 5 == 4 else rows
            datasets.append(
                mc.Dataset(mc.read_checkins(shown, mc.ReadOptions(clean=False)), **view)
            )
    return datasets


def pretrain(datasets: list[mc.Dataset], random: Generator) -> Network:
    """One network for all the data sets. Larger ones give more of the batches."""
    readers = [Reader(Surroundings.count(d), d.sequences, Fusion.window) for d in datasets]
    targets = [np.flatnonzero(data.sequences.linked) for data in datasets]
    streams = [examples(*each, random) for each in zip(readers, targets, strict=True)]
    turns = random.choice(len(streams), N_STEPS, p=shares(np.array([*map(len, targets)]) ** 0.7))
    torch.manual_seed(0)
    network = Network(next(streams[1])[0], len(RING_EDGES))
    # Categories differ between data sets, so their embeddings stay zero.
    network.traits.table = torch.nn.Parameter(torch.zeros(MOST_CATEGORIES + 1, EMBEDDING_SIZE))
    network.traits.requires_grad_(False)
    *_, average = optimise(network, (next(streams[n]) for n in turns), N_STEPS, LEARNING_RATE)
    return average


def main() -> None:
    weights = weights_of(pretrain(simulate(np.random.default_rng(0)), np.random.default_rng(0)))
    shared = {name: each for name, each in weights.items() if not name.startswith("traits.")}
    np.savez_compressed(STARTING_WEIGHTS, allow_pickle=False, **shared)


if __name__ == "__main__":
    main()
