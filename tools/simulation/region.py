"""A simulated region: towns, their districts, and venues of many categories.

Positions are complex numbers, in km east and north.
"""

from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.random import Generator

from mobility_core.arrays import Floats, Ints
from mobility_core.durations import HOUR
from mobility_core.space.sphere import KM_PER_DEGREE

N_TASTES = 6
MONDAY = pd.Timestamp("2024-01-01", tz="UTC")


class Purpose(IntEnum):
    HOME = 0
    WORK = 1
    TRANSIT = 2
    COFFEE = 3
    MEAL = 4
    NIGHT = 5
    SPORT = 6
    SHOP = 7
    OUTING = 8
    HOTEL = 9


# For each purpose: its share of the venues and of unplanned stops, its usual hour and the spread
# around that, the hours that a stay lasts, and how ready people are to try a new venue.
VENUES, UNPLANNED, PEAK_H, SPREAD_H, STAY_H, NOVELTY = np.array(
    [
        [0.10, 0.04, 21, 4, 4.0, 0.3],
        [0.08, 0.02, 10, 3, 3.0, 0.4],
        [0.10, 0.08, 15, 6, 0.3, 0.6],
        [0.08, 0.10, 11, 4, 0.6, 0.8],
        [0.25, 0.26, 17, 4, 1.3, 1.5],
        [0.10, 0.14, 22, 2, 1.8, 1.3],
        [0.03, 0.03, 16, 5, 1.5, 0.3],
        [0.15, 0.20, 15, 3, 0.5, 1.0],
        [0.09, 0.12, 15, 4, 1.5, 1.4],
        [0.02, 0.01, 20, 5, 3.0, 1.0],
    ]
).T


class Region:
    """Arrays are (venues,) unless they say otherwise."""

    def __init__(self, random: Generator, n_venues: int, n_towns: int) -> None:
        self.radius_km = random.uniform(3, 12)
        towns = scatter(random, 10 ** random.uniform(1.8, 3.1), n_towns) * (np.arange(n_towns) > 0)
        n_districts = random.integers(15, 60) + 3 * n_towns
        town = random.choice(n_towns, n_districts, p=shares(1 / np.arange(1, n_towns + 1) ** 1.3))
        out = random.lognormal(-0.5, 0.8, n_districts)
        centres = towns[town] + scatter(random, self.radius_km * out, n_districts)
        size = random.lognormal(0, 0.7, n_districts) / (0.2 + out)
        district = random.choice(n_districts, n_venues, p=shares(size))

        n_categories = random.integers(20, 150)
        purposes = np.r_[list(Purpose), random.choice(len(Purpose), n_categories, p=VENUES)]
        common = random.lognormal(0, 1.3, len(purposes))
        common *= (VENUES / np.bincount(purposes, common))[purposes]
        self.category = random.choice(len(purposes), n_venues, p=shares(common))
        self.category[: len(Purpose)] = list(Purpose)
        self.purpose, self.n_categories = purposes[self.category], len(purposes)
        self.serving = [np.flatnonzero(self.purpose == each) for each in Purpose]
        self.peak_h = (PEAK_H[purposes] + random.normal(0, 2, len(purposes)))[self.category]
        self.peak_h += random.normal(0, 1, n_venues)
        sharpness = random.uniform(0.5, 2.5, len(purposes))[self.category]
        turn = (np.arange(24)[:, None] + 0.5 - self.peak_h) * np.pi / 12
        self.timely = np.exp(sharpness * np.cos(turn)) / np.i0(sharpness)  # (hours, venues)
        # How much a first visit counts towards a return, where each later one counts 1.
        self.stickiness = random.lognormal(-0.7, 0.8, len(purposes))[self.category]

        spread_km = (random.uniform(0.3, 1) * (0.3 + 0.8 * out))[district]
        spread_km *= np.where(self.purpose == Purpose.HOME, 3, 1)
        self.position = centres[district] + scatter(random, spread_km.clip(max=6), n_venues)
        mall = random.integers(n_venues // 8, size=n_venues)
        is_in_mall = random.random(n_venues) < 0.3
        in_mall = self.position[mall] + scatter(random, 0.04, n_venues)
        self.position = np.where(is_in_mall, in_mall, self.position)
        self.popularity = random.lognormal(0, random.uniform(1.2, 1.9), n_venues)
        self.popularity[self.purpose == Purpose.HOME] = 1
        self.popularity[self.purpose == Purpose.WORK] **= 0.5
        # How each group likes each venue, (tastes, venues), and which purpose follows which.
        liking = random.normal(0, 0.7, (N_TASTES, n_districts))[:, district]
        self.liking = self.popularity * random.lognormal(liking, random.uniform(0.4, 1.2))
        self.follows = UNPLANNED * random.lognormal(0, 0.7, (len(Purpose), len(Purpose)))
        self.follows *= 1 + 1.5 * np.eye(len(Purpose))

    def checkins(self, person: Ints, hours: Floats, venue: Ints) -> pd.DataFrame:
        """Visits as a table that `read_checkins` takes. Hours run from a Monday's midnight."""
        at = self.position[venue] / KM_PER_DEGREE
        return pd.DataFrame(
            {
                "user": person,
                "time": MONDAY + pd.to_timedelta(np.rint(hours * HOUR), "s"),
                "utc_offset_min": 0,
                "lat": at.imag + 1,
                "lon": at.real + 20,
                "venue_id": [f"venue {each}" for each in venue],
                "category": [f"kind {each}" for each in self.category[venue]],
            }
        )


def scatter(random: Generator, spread_km: Floats | float, n: int) -> Floats:
    return spread_km * (random.normal(size=n) + 1j * random.normal(size=n))


def shares(weights: Floats) -> Floats:
    return weights / weights.sum()


def draw(random: Generator, weights: Floats) -> int:
    """Sample an index, in proportion to its weight."""
    total = weights.cumsum()
    return int(total.searchsorted(random.random() * total[-1]))
