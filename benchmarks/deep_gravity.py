"""Deep Gravity (Simini, Barlacchi, Luca and Pappalardo, 2021), rebuilt from its description.

A network of 15 hidden layers scores a pair from both zones' features and the distance. Departures
from the paper, which help it: features are logged and standardised, and weights start as He's.
Each step learns from one origin, as the authors' code does by default: the paper's batches of 64
would give New York's 2,000 origins only 31 steps an epoch.
"""

import time
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array
from tqdm import trange

from mobility_core.arrays import Floats, Ints
from mobility_core.space.sphere import distance_km

WIDTHS = [256] * 6 + [128] * 9
MOST_DESTINATIONS = 512
NOT_FEATURES = ["region", "held_out", "lat", "lon", "area_km2", "residents"]


def deep_gravity(tracts: pd.DataFrame, flows: csr_array, epochs: int) -> tuple[csr_array, float]:
    """Each held-out tract's chances over its own region, and the CPU seconds of the fit.

    `flows` is (tracts, tracts), in the order of `tracts`, and holds only flows within regions.
    """
    started, random = time.process_time(), np.random.default_rng(0)
    torch.manual_seed(0)
    amounts = tracts.drop(columns=NOT_FEATURES)
    per_km2 = [name for name in amounts if not name.endswith("_share")]
    amounts[per_km2] = amounts[per_km2].div(tracts["area_km2"], axis=0)
    logs = np.log1p(amounts.join(tracts[["residents", "area_km2"]]))
    features = ((logs - logs.mean()) / logs.std()).clip(-5, 5).to_numpy()
    lat, lon, region = (tracts[name].to_numpy() for name in ("lat", "lon", "region"))

    layers: list[torch.nn.Module] = []
    for n_in, n_out in pairwise([2 * features.shape[1] + 1, *WIDTHS]):
        layers += [linear := torch.nn.Linear(n_in, n_out), torch.nn.LeakyReLU(inplace=True)]
        torch.nn.init.kaiming_normal_(linear.weight)
    network = torch.nn.Sequential(*layers, torch.nn.Linear(WIDTHS[-1], 1))

    def log_chances(origin: int, to: Ints) -> torch.Tensor:
        km = distance_km(lat[origin], lon[origin], lat[to], lon[to])
        pairs = np.c_[features[np.full_like(to, origin)], features[to], np.log(km + 0.1) - 1]
        return network(torch.tensor(pairs, dtype=torch.float32))[:, 0].log_softmax(0)

    optimiser = torch.optim.RMSprop(network.parameters(), lr=5e-6, momentum=0.9)
    held_out, departures = tracts["held_out"].to_numpy(bool), flows.sum(axis=1)
    learned = np.flatnonzero(~held_out & (departures > 0))
    for _ in (bar := trange(epochs, desc="Deep Gravity")):
        total = 0.0
        for origin in random.permutation(learned).tolist():
            to = random.permutation(np.flatnonzero(region == region[origin]))[:MOST_DESTINATIONS]
            trips = torch.tensor(flows[[origin]].toarray()[0, to]).float()
            loss = -trips @ log_chances(origin, to)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
        bar.set_postfix(training_nll=total / departures[learned].sum())
    seconds = time.process_time() - started

    chances: Floats = np.zeros(flows.shape, np.float32)
    with torch.no_grad():
        for origin in np.flatnonzero(held_out & (departures > 0)).tolist():
            to = np.flatnonzero(region == region[origin])
            chances[origin, to] = log_chances(origin, to).exp().numpy()
    return csr_array(chances), seconds
