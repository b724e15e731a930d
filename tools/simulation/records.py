"""What is recorded of simulated people: the check-ins that they choose, or their phones' fixes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from tools.simulation.people import Person, Stop
from tools.simulation.region import Purpose, Region


class Reporter:
    """One person's way of checking in.

    Each has favourite venues to report. Some add a burst of nearby venues to a check-in, some
    report a whole journey at its end, and a few have a program repeat one day's check-ins.
    """

    def __init__(self, person: Person, random: Generator, repeats: float) -> None:
        self.person, self.random, region = person, random, person.region
        by_purpose = random.normal(-0.3, 1.5, len(Purpose))
        by_purpose[: Purpose.COFFEE] += np.where(random.random(3) < [0.5, 0.7, 0.55], 0.7, -6)
        self.chance = expit(random.normal(by_purpose[region.purpose], random.uniform(0.5, 2)))
        self.novelty, self.repeats = random.beta(2, 1.3), repeats * random.lognormal(-0.5, 1)
        self.bursting = random.beta(2, 1.5) if random.random() < 0.2 else random.beta(0.3, 12)
        self.burst_size, self.disorder = random.lognormal(0.7, 0.7), random.lognormal(-0.7, 1)
        self.burst_reach_km = random.lognormal(-3.8, 1)
        self.bursts: dict[int, list[int]] = {}
        self.catching_up = random.beta(0.2, 2)
        self.automatic = random.random() < 0.012
        self.timetable: list[Stop] = []

    def day(self, day: int, keenness: float) -> list[Stop]:
        if not self.automatic:
            return self._report(self.person.live(day), keenness)
        if len(self.timetable) < 3 or self.random.random() < 0.02:
            self.timetable = [(hour % 24, venue) for hour, venue in self.person.live(day)]
        return [
            (24 * day + hour + self.random.exponential(0.003), venue)
            for hour, venue in self.timetable
            if self.random.random() < self.chance[venue] ** 0.2
        ]

    def _report(self, stops: list[Stop], keenness: float) -> list[Stop]:
        """The check-ins that a day's stops lead to. A new place is likelier to be reported."""
        random = self.random
        reported: list[Stop] = []
        for hour, venue in stops:
            chance = max(self.chance[venue], self.novelty * (self.person.visits[venue] == 1))
            if reported and hour - reported[-1][0] < 1:  # One check-in makes another likelier.
                chance **= 0.7
            if any(venue == each for _, each in reported):
                chance *= 0.6
            if random.random() < chance * keenness:
                reported += self._burst(hour, venue)
                if random.random() < self.repeats:
                    reported.append((hour + random.lognormal(-2, 2), venue))
        if random.random() < self.catching_up:
            for n in reversed(range(len(reported) - 1)):
                if reported[n + 1][0] - reported[n][0] < 2:
                    reported[n] = reported[n + 1][0] - random.lognormal(-4.6, 0.7), reported[n][1]
        return reported

    def _burst(self, hour: float, venue: int) -> Iterator[Stop]:
        """The check-in, sometimes with a burst of nearby ones that resembles the last one here."""
        random = self.random
        if random.random() > self.bursting * (1 if self.person.visits[venue] > 2 else 0.3):
            yield hour, venue
            return
        if venue not in self.bursts or random.random() < 0.02:
            purposes = random.integers(Purpose.HOTEL, size=1 + random.poisson(self.burst_size / 2))
            purposes[random.random(len(purposes)) < 0.25] = self.person.region.purpose[venue]
            others = [self.person.find(each, venue, self.burst_reach_km) for each in purposes]
            self.bursts[venue] = list(random.permutation(list({venue, *others})))
        burst = self.bursts[venue]
        for n in np.argsort(random.normal(np.arange(len(burst)), self.disorder)):
            if burst[n] == venue or random.random() < 0.6 + 0.4 * self.chance[burst[n]]:
                hour += random.lognormal(-4.7, 0.9)
                yield hour, burst[n]


def checking_in(region: Region, random: Generator, n_rows: int) -> pd.DataFrame:
    """People who check in by choice. Their activity drifts over time, and sometimes pauses."""
    n_days, curiosity = random.uniform(60, 260), random.uniform(0.7, 2.6)
    usual, repeats = random.normal(-0.3, 0.5), random.choice([0, 0.005, 0.02])
    rows: list[tuple[int, float, int]] = []
    while len(rows) < n_rows:
        person, number = Person(region, random, curiosity), len(rows)
        reporter, silent = Reporter(person, random, repeats), False
        keen, mood, first = random.normal(usual, 1.3), 0.0, random.integers(60)
        for day in range(first, first + int(min(n_days * random.lognormal(-0.5, 0.8), 300)) + 1):
            person.change()
            mood = 0.93 * mood + random.normal(0, 0.4)
            silent = random.random() < (0.96 if silent else 0.012)
            keenness = expit(keen + mood + random.normal(0, 1))
            if not silent and random.random() < 1.5 * keenness:  # Other days are not simulated.
                rows += [(number, *stop) for stop in reporter.day(day, max(keenness, 0.5))]
    return region.checkins(*map(np.array, zip(*rows, strict=True)))


def tracked(region: Region, random: Generator, n_rows: int) -> pd.DataFrame:
    """People whose phones say where they are from time to time, whether they moved or not."""
    tables: list[pd.DataFrame] = []
    while sum(map(len, tables)) < n_rows:
        person, n_days = Person(region, random, 1), random.integers(3, 30)
        stops = []
        for day in range(n_days):
            person.change()
            stops += person.live(day)
        hours, venues = map(np.array, zip(*sorted([(0, person.home), *stops]), strict=True))
        pings = random.lognormal(random.uniform(0, 1.3), random.uniform(0.1, 1.3), 300).cumsum()
        pings = pings[pings < 24 * n_days]
        at = venues[hours.searchsorted(pings) - 1]
        tables.append(region.checkins(np.full(len(pings), len(tables)), pings, at))
    return pd.concat(tables)
