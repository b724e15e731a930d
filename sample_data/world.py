"""A year of travel: people leave home on trips, and now and then remember to check in."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility_core.space.sphere import KM_PER_DEGREE, distance_km
from sample_data.world_cities import affinity, cities

SEED = 1
START = pd.Timestamp("2024-01-01", tz="UTC")
HOURS = 366 * 24
FLIGHT_KMH, ROAD_KMH, WALK_KMH = 750, 90, 4
AIRPORT_HOURS = 3
CITY_RADIUS_KM = 2.0


class TravellerType(NamedTuple):
    name: str
    share: float
    days_at_home: float  # mean time between trips
    days_per_stop: float
    first_leg_km: float  # beyond this, a destination's pull falls steeply
    onward_leg_km: float
    onward_chance: float  # of going on to another city rather than home
    revisit_chance: float  # of going back to a city from an earlier trip


TYPES = (
    TravellerType("homebody", 0.30, 220, 4, 300, 200, 0.0, 0.5),
    TravellerType("regional", 0.35, 40, 3, 600, 400, 0.15, 0.25),
    TravellerType("long-haul", 0.20, 35, 4, 12_000, 6_000, 0.25, 0.2),
    TravellerType("backpacker", 0.15, 150, 5, 9_000, 700, 0.85, 0.0),
)
# Each user's planted type.
PEOPLE = dict(enumerate(Random(SEED).choices(TYPES, [t.share for t in TYPES], k=1500), start=1))


class Stay(NamedTuple):
    city: int
    start_hour: float
    end_hour: float


class World:
    """The cities, and how people move between them."""

    def __init__(self) -> None:
        table = cities()
        lat, lon = table["lat"].to_numpy(), table["lon"].to_numpy()
        countries = table["country"].tolist()
        self.positions = list(zip(lat.tolist(), lon.tolist(), strict=True))
        self.residents = table["residents"].tolist()
        self.distance_km = distance_km(lat[:, None], lon[:, None], lat, lon)
        # (home, destination)
        liking = [[affinity(home, there) for there in countries] for home in countries]
        self.pull = np.array(liking) * table["appeal"].to_numpy()

    def itinerary(self, rng: Random, kind: TravellerType, home: int) -> Iterator[Stay]:
        here, hour = home, 0.0
        visited: list[int] = []
        while hour < HOURS:
            if here == home:
                days = 1 + rng.expovariate(1 / kind.days_at_home)
            else:
                days = rng.gammavariate(2, kind.days_per_stop / 2)
            yield Stay(here, hour, min(hour + 24 * days, HOURS))
            if here != home:
                visited.append(here)
                onward = rng.random() < kind.onward_chance
                there = self._explore(rng, home, here, kind.onward_leg_km) if onward else home
            elif visited and rng.random() < kind.revisit_chance:
                there = rng.choice(visited)
            else:
                there = self._explore(rng, home, here, kind.first_leg_km)
            km = float(self.distance_km[here, there])
            hour += 24 * days + min(1 + km / ROAD_KMH, AIRPORT_HOURS + km / FLIGHT_KMH)
            here = there

    def _explore(self, rng: Random, home: int, here: int, reach_km: float) -> int:
        odds = self.pull[home] / (1 + (self.distance_km[here] / reach_km) ** 4)
        odds[[home, here]] = 0
        cumulative = odds.cumsum()
        return int(cumulative.searchsorted(rng.random() * cumulative[-1]))


def simulate() -> pd.DataFrame:
    """Everyone's check-ins, as `user`, `time`, `lat` and `lon`."""
    world = World()
    rows = [(user, *checkin) for user in PEOPLE for checkin in _diary(world, user)]
    table = pd.DataFrame(rows, columns=["user", "time", "lat", "lon"])
    return table.assign(time=START + pd.to_timedelta(table["time"], unit="h"))


def _diary(world: World, user: int) -> Iterator[tuple[float, float, float]]:
    rng = Random(f"{SEED}/{user}")
    (home,) = rng.choices(range(len(world.residents)), world.residents)
    keenness = rng.lognormvariate(0, 0.5)
    for stay in world.itinerary(rng, PEOPLE[user], home):
        # Being away is more worth telling than being at home.
        outings_per_day = keenness * (0.024 if stay.city == home else 0.25)
        for hour in _outings(rng, stay, outings_per_day, world.positions[stay.city][1]):
            yield from _stroll(rng, *world.positions[stay.city], hour, stay.end_hour)


def _outings(rng: Random, stay: Stay, per_day: float, lon: float) -> Iterator[float]:
    """The hours at which someone starts to check in: often on arrival, at times before leaving."""
    earliest, hours = stay.start_hour, []
    if stay.start_hour > 0 and rng.random() < 0.55:
        hours.append(stay.start_hour + rng.random())
    if stay.end_hour < HOURS and rng.random() < 0.25:
        hours.append(stay.end_hour - rng.random())
    hour = stay.start_hour
    while (hour := hour + 24 * rng.expovariate(per_day)) < stay.end_hour:
        if (hour + lon / 15) % 24 > 7:  # awake, by the sun
            hours.append(hour)
    for hour in sorted(hours):
        if earliest <= hour < stay.end_hour:
            yield hour
            earliest = hour + 3  # the longest stroll, and time to cross town


def _stroll(
    rng: Random, lat: float, lon: float, hour: float, until_hour: float
) -> Iterator[tuple[float, float, float]]:
    """A burst of check-ins on foot, starting somewhere near a city's centre."""
    step_km, until_hour = rng.uniform(0, CITY_RADIUS_KM), min(until_hour, hour + 2)
    while hour < until_hour:
        heading = rng.uniform(0, math.tau)
        lat += step_km * math.cos(heading) / KM_PER_DEGREE
        lon += step_km * math.sin(heading) / KM_PER_DEGREE / math.cos(math.radians(lat))
        yield hour, lat, lon
        if rng.random() > 0.3:
            return
        gap_hours = 0.05 + rng.expovariate(2)
        hour, step_km = hour + gap_hours, rng.uniform(0, min(WALK_KMH * gap_hours, 1))
