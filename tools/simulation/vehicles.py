"""Simulated taxis and shared bicycles, whose own past says little about where they go next."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from tools.simulation.region import N_TASTES, Region, draw


def for_hire(region: Region, random: Generator, n_rows: int) -> pd.DataFrame:
    """Each stop follows from the last by distance, popularity, the hour and ties between venues."""
    reach_km, speed_kmh = random.uniform(1.5, 6), random.uniform(12, 30)
    n_stops, waiting_h = random.integers(15, 80), random.lognormal(-2.5, 1)
    group = (region.liking / region.popularity).argmax(axis=0) % N_TASTES
    timely = np.exp(0.7 * np.cos((np.arange(24)[:, None] - region.peak_h) * np.pi / 12))
    rows = []
    for vehicle in range(n_rows // n_stops):
        here, hour = draw(random, region.popularity), random.uniform(0, 24 * 7)
        for _ in range(n_stops):
            rows.append((vehicle, hour, here))
            km = abs(region.position - region.position[here])
            cost = (km + 0.05) / (km + 0.7) * (1 + km / reach_km) ** -3
            here = draw(random, region.liking[group[here]] * timely[int(hour) % 24] * cost)
            hour += (0.03 + km[here] / speed_kmh) * random.lognormal(0, 0.3)
            hour += random.exponential(waiting_h)
    return region.checkins(*map(np.array, zip(*rows, strict=True)))
