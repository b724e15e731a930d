"""Six weeks in Lisbon: people follow routines, try new venues, and mostly return to old ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import pandas as pd

from mobility_core.space.sphere import KM_PER_DEGREE
from sample_data.city_venues import CENTRE, Venue, build_venues

SEED = 1
START = pd.Timestamp("2024-04-08", tz="Europe/Lisbon")  # a Monday; no clock change follows
DAYS = 42
TRAVEL_KMH = 20
RIVER_DETOUR_KM = 3
SHORTEST_VISIT_HOURS = 0.25
KM_PER_DEGREE_LON = KM_PER_DEGREE * math.cos(math.radians(CENTRE[0]))

# A day's plan: (local hour, category or "Work", chance of doing it).
Routine = tuple[tuple[float, str, float], ...]


class Lifestyle(NamedTuple):
    name: str
    share: float
    workplace: str | None
    reach_km: float  # on errands and outings; doubled at weekends
    curiosity: float  # the chance of trying a new venue when one of its category is known
    weekday: Routine
    weekend: Routine


LIFESTYLES = (
    Lifestyle(
        "office worker", 0.45, "Office", 0.8, 0.5,
        weekday=((8, "Café", 0.4), (9, "Work", 0.95), (13, "Restaurant", 0.7), (14.2, "Work", 0.6),
                 (18.3, "Gym", 0.25), (19.3, "Shop", 0.3), (20.3, "Home", 1)),
        weekend=((10.5, "Café", 0.5), (12, "Shop", 0.5), (15, "Park", 0.5), (16.5, "Museum", 0.15),
                 (20, "Restaurant", 0.5), (22, "Bar", 0.25), (23.5, "Home", 1)),
    ),
    Lifestyle(
        "student", 0.25, "University", 1.8, 0.8,
        weekday=((10, "Work", 0.85), (13.5, "Café", 0.6), (15, "Work", 0.5), (17.5, "Park", 0.3),
                 (19, "Gym", 0.2), (21.5, "Bar", 0.35), (23.5, "Home", 1)),
        weekend=((13, "Café", 0.6), (15.5, "Museum", 0.2), (17, "Park", 0.4),
                 (21, "Restaurant", 0.4), (23, "Bar", 0.8), (25, "Bar", 0.5), (27, "Home", 1)),
    ),
    Lifestyle(
        "night worker", 0.12, "Bar", 1.0, 0.4,
        weekday=((13, "Café", 0.6), (14.5, "Gym", 0.4), (16, "Shop", 0.4), (18, "Work", 0.7),
                 (26, "Home", 1)),
        weekend=((14, "Café", 0.6), (17, "Restaurant", 0.5), (19, "Work", 0.95), (28, "Home", 1)),
    ),
    Lifestyle(
        "retiree", 0.18, None, 0.4, 0.3,
        weekday=((8.5, "Café", 0.8), (10, "Shop", 0.7), (12, "Home", 1), (16, "Park", 0.6),
                 (18, "Home", 1)),
        weekend=((9, "Café", 0.7), (11, "Museum", 0.2), (13, "Restaurant", 0.6), (16, "Home", 1)),
    ),
)  # fmt: skip
# Each user's planted lifestyle.
PEOPLE = dict(
    enumerate(Random(SEED).choices(LIFESTYLES, [s.share for s in LIFESTYLES], k=150), start=1)
)


class Resident:
    def __init__(self, user: int, venues: dict[str, list[Venue]]) -> None:
        self.rng = Random(f"{SEED}/{user}")
        self.style = PEOPLE[user]
        self.venues = venues
        self.visits: dict[str, Counter[Venue]] = defaultdict(Counter)
        self.here = self.rng.choice(venues["Home"])
        self.anchors = {"Home": ("Home", self.here)}
        if workplace := self.style.workplace:
            self.anchors["Work"] = workplace, self._explore(workplace, reach_km=6)

    def checkins(self) -> Iterator[tuple[float, float, float, str, str, str]]:
        """The visits that get reported: some people report more, and all have silent days."""
        keenness = self.rng.betavariate(8, 1.8)
        silent_days = {day for day in range(DAYS + 1) if self.rng.random() < 0.1}
        for hour, category, venue in self._visits():
            chance = keenness * (0.6 if category == "Home" else 1)
            if hour // 24 not in silent_days and self.rng.random() < chance:
                yield hour, venue.lat, venue.lon, category, venue.id, venue.name

    def _visits(self) -> Iterator[tuple[float, str, Venue]]:
        hour, lateness_hours = 0.0, self.rng.gauss(0, 0.5)
        for day in range(DAYS):
            weekend = day % 7 >= 5
            for planned, activity, chance in self.style.weekend if weekend else self.style.weekday:
                if self.rng.random() > chance:
                    continue
                reach_km = self.style.reach_km * (2 if weekend else 1)
                category, venue = self.anchors.get(activity) or self._choose(activity, reach_km)
                if venue != self.here:
                    earliest = hour + SHORTEST_VISIT_HOURS + self._km_to(venue) / TRAVEL_KMH
                    hour = max(earliest, self.rng.gauss(24 * day + planned + lateness_hours, 0.4))
                    self.here = venue
                    yield hour, category, venue

    def _choose(self, category: str, reach_km: float) -> tuple[str, Venue]:
        """Exploration and preferential return: the more venues one knows, the fewer one tries."""
        known = self.visits[category]
        if not known or self.rng.random() < self.style.curiosity / math.sqrt(len(known)):
            venue = self._explore(category, reach_km)
        else:
            odds = [count * self._nearness(old, reach_km) for old, count in known.items()]
            (venue,) = self.rng.choices(list(known), odds)
        known[venue] += 1
        return category, venue

    def _explore(self, category: str, reach_km: float) -> Venue:
        venues = self.venues[category]
        odds = [venue.appeal * self._nearness(venue, reach_km) for venue in venues]
        return self.rng.choices(venues, odds)[0]

    def _nearness(self, venue: Venue, reach_km: float) -> float:
        return math.exp(-self._km_to(venue) / reach_km)

    def _km_to(self, venue: Venue) -> float:
        north_km = (venue.lat - self.here.lat) * KM_PER_DEGREE
        east_km = (venue.lon - self.here.lon) * KM_PER_DEGREE_LON
        return math.hypot(north_km, east_km) + RIVER_DETOUR_KM * (venue.bank != self.here.bank)


def simulate() -> pd.DataFrame:
    """Everyone's check-ins, with each venue's position, category, id and name."""
    venues = build_venues(Random(f"{SEED}/venues"))
    rows = [(user, *checkin) for user in PEOPLE for checkin in Resident(user, venues).checkins()]
    columns = ["user", "time", "lat", "lon", "category", "venue_id", "venue_name"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(time=START + pd.to_timedelta(table["time"], unit="h"))
