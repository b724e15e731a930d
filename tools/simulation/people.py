"""Simulated people, who keep routines, wander and change their ways."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mobility_core.arrays import Floats
from tools.simulation.region import (
    N_TASTES,
    NOVELTY,
    PEAK_H,
    SPREAD_H,
    STAY_H,
    Purpose,
    Region,
    draw,
)

Stop = tuple[float, int]  # the hour and the venue
WORKDAYS, EVERY_DAY = np.arange(7) < 5, np.ones(7, bool)
PEAK_HEIGHT = np.i0(15 / SPREAD_H**2)  # normalises each purpose's von Mises curve over the day


@dataclass
class Habit:
    purpose: int
    hours: Floats  # when it starts, on each day of the week
    days: Floats  # its chance on each day of the week
    loyalty: float  # the chance of going to the usual venue
    venue: int
    via: list[int]  # stops on the way, in order


class Person:
    """A person who makes stops every day. A `Reporter` or a phone records some of them."""

    def __init__(self, region: Region, random: Generator, curiosity: float) -> None:
        self.region, self.random = region, random
        by_category = random.lognormal(0, 1, region.n_categories)[region.category]
        self.liking = region.liking[random.integers(N_TASTES)] * by_category
        self.interests = random.lognormal(0, 0.7, len(Purpose))
        self.curiosity = curiosity * random.lognormal(0, 0.7)
        self.reach_km, self.falloff = random.lognormal(-1.1, 0.7), random.uniform(1.7, 2.7)
        self.late_h, self.punctuality_h = random.normal(0, 1.3), random.lognormal(-1, 1)
        self.outings, self.restlessness = random.lognormal(-0.1, 0.7), random.lognormal(-4.3, 0.9)
        self.memory_h, self.speed_kmh = 24 * random.lognormal(2.3, 1), random.uniform(15, 45)
        self.visits, self.last_h = np.zeros((2, len(region.position)))
        self.home = self.bed = int(random.choice(region.serving[Purpose.HOME]))
        self.work = self.find(Purpose.WORK, self.home, reach_km=region.radius_km / 2)
        self.habits = self._habits()

    def _habits(self) -> list[Habit]:
        random, home, work = self.random, self.home, self.work
        days = WORKDAYS if random.random() < 0.7 else random.random(7) < 0.7
        usual_h = random.normal(8.3, 0.9) if random.random() < 0.8 else random.uniform(5, 20)
        start_h = usual_h + random.normal(0, random.choice([0, 0, 0.3, 2]), 7)
        waking_h = np.where(days, start_h - random.uniform(0.2, 1.5), 10)
        habits = [Habit(Purpose.HOME, waking_h, EVERY_DAY * random.beta(1, 3), 1, home, [])]
        way: list[int] = []
        if random.random() < 0.85:
            way = self._stops_between(home, work)
            coffee = self.find(Purpose.COFFEE, random.choice([home, work]), 0.15)
            there = [*way, coffee] if random.random() < 0.4 else way
            lunch = self.find(Purpose.MEAL, work, 0.2)
            habits += [
                Habit(Purpose.WORK, start_h, 0.92 * days + 0.03, 0.97, work, there),
                Habit(Purpose.MEAL, start_h + 4.5, days * random.random(), 0.15, lunch, []),
                Habit(Purpose.WORK, start_h + 5.5, days * random.beta(0.4, 4), 1, work, []),
            ]
        back = way[::-1] if random.random() < 0.7 else self._stops_between(work, home)
        habits.append(Habit(Purpose.HOME, start_h + random.uniform(8, 12), days, 0.97, home, back))
        habits.append(Habit(Purpose.HOME, random.normal(21, 1.5, 7), 0.7 * ~days, 1, home, []))
        for purpose in random.integers(Purpose.HOTEL, size=random.poisson(3.5)):
            venue = self.find(purpose, home if random.random() < 0.6 else work)
            habits.append(self._pastime(venue))
        return habits

    def _pastime(self, venue: int) -> Habit:
        random, purpose = self.random, self.region.purpose[venue]
        hours = random.normal(self.region.peak_h[venue], SPREAD_H[purpose] / 2) * EVERY_DAY
        hours[5:] += random.normal(0, 2)
        days = random.beta(2, 2) * (random.random(7) < random.choice([0.2, 0.5, 1]))
        via = [self.find(random.integers(2, 8), venue, 0.3) for _ in range(random.poisson(0.3))]
        return Habit(purpose, hours, days, random.beta(5, 1), venue, via)

    def _stops_between(self, start: int, end: int) -> list[int]:
        """The stations, bridges and so on between two venues, in order."""
        at, stations = self.region.position, self.region.serving[Purpose.TRANSIT]
        shares = np.sort(self.random.beta(0.4, 0.4, self.random.geometric(0.35) - 1))
        points = at[start] + shares * (at[end] - at[start])
        appeal = self.region.popularity[stations] / (0.2 + abs(at[stations] - points[:, None])) ** 3
        return list(dict.fromkeys(int(stations[draw(self.random, each)]) for each in appeal))

    def find(self, purpose: int, near: int, reach_km: float | None = None) -> int:
        """Sample a venue for the purpose, by its appeal and its distance from `near`."""
        venues = self.region.serving[purpose]
        decay = self._distance_decay(venues, near, reach_km or self.reach_km)
        return int(venues[draw(self.random, self.liking[venues] * decay)])

    def _choose(self, purpose: int, here: int, hour: float) -> int:
        """Explore a new venue, or return to one. Returns favour frequent, recent and near ones."""
        random, region = self.random, self.region
        venues = region.serving[purpose]
        known = venues[self.visits[venues] > 0]
        age_h = (hour - self.last_h[known]).clip(0)
        fondness = self.visits[known] - 1 + region.stickiness[known]
        familiar = fondness * (0.25 + np.exp(-age_h / self.memory_h)) * (0.05 + (age_h > 12))
        familiar *= self._distance_decay(known, here, 6 * self.reach_km) * (age_h > 2)
        if random.random() > 1 / (1 + familiar.sum() ** 0.4 / (self.curiosity * NOVELTY[purpose])):
            return int(known[draw(random, familiar * region.timely[int(hour) % 24, known])])
        near = here
        if self.bed == self.home and hour - self.last_h[here] > random.exponential(4):
            near = random.choice([self.home, self.work, *known[-1:]])
        decay = self._distance_decay(venues, near, self.reach_km * random.choice([0.2, 1, 8]))
        timely = region.timely[int(hour) % 24, venues]
        return int(venues[draw(random, self.liking[venues] * decay * timely)])

    def _distance_decay(self, venues: Floats, origin: int, reach_km: float) -> Floats:
        km = abs(self.region.position[venues] - self.region.position[origin])
        return (1 + km / reach_km) ** -self.falloff

    def live(self, day: int) -> list[Stop]:
        """Every stop of one day, reported or not."""
        random, region = self.random, self.region
        away = self.bed != self.home
        late_h = 24 * day + self.late_h + self._delay_h()
        plans: list[tuple[float, Habit | None]] = [
            (each.hours[day % 7] + self._delay_h() * (1 if each.venue == self.work else 2), each)
            for each in self.habits
            if not away and random.random() < each.days[day % 7]
        ]
        free = away or day % 7 >= 5
        for _ in range(random.poisson(self.outings * (1 + free) + away)):
            plans.append((random.normal(14.5, 3.5) if free else random.normal(17.5, 3), None))

        stops: list[Stop] = []
        here, hour = self.bed, -np.inf
        for planned_h, habit in sorted(plans, key=lambda plan: plan[0]):
            hour = max(hour, late_h + planned_h)
            route = self._follow_habit(habit, here, hour) if habit else self._wander(here, hour)
            for leg, venue in enumerate(route):
                if leg:
                    km = abs(region.position[venue] - region.position[here])
                    hour += min(km / self.speed_kmh, 3)
                stops.append((hour, here := venue))
                self.visits[here] += 1
                self.last_h[here] = hour
                on_the_way = habit and here in habit.via
                stay_h = 0.07 if on_the_way else STAY_H[region.purpose[here]].clip(max=1.5)
                hour += stay_h * random.lognormal(-0.3, 0.6)
        if away:
            stops.append((max(hour, late_h + 22), self.bed))
        return stops

    def _delay_h(self) -> float:
        """A heavy-tailed delay: usually slight, and now and then long."""
        return float(np.clip(0.7 * self.punctuality_h * self.random.standard_t(2.5), -5, 5))

    def _follow_habit(self, habit: Habit, here: int, hour: float) -> list[int]:
        if self.random.random() > habit.loyalty:
            return [self._choose(habit.purpose, here, hour)]
        return [*(each for each in habit.via if self.random.random() < 0.9), habit.venue]

    def _wander(self, here: int, hour: float) -> Iterator[int]:
        timely = np.exp(np.cos((hour - self.late_h - PEAK_H) * np.pi / 12) * 15 / SPREAD_H**2)
        timely /= PEAK_HEIGHT
        for _ in range(self.random.geometric(0.55)):
            follows = self.region.follows[self.region.purpose[here]]
            here = self._choose(draw(self.random, follows * timely * self.interests), here, hour)
            yield here

    def change(self) -> None:
        """A day passes. Trips begin and end, habits come and go, and rarely the job changes."""
        random, away = self.random, self.bed != self.home
        if random.random() < (0.3 if away else self.restlessness):
            self.bed = self.home if away else self.find(Purpose.HOTEL, self.home, 500)
        if random.random() < 8 * self.restlessness:
            index = random.integers(len(self.habits))
            habit = self.habits[index]
            habit.days = (habit.days * random.lognormal(0, 0.4)).clip(max=1)
            habit.hours = habit.hours + random.normal(0, 0.4)
            if habit.purpose > Purpose.WORK and random.random() < 0.5:
                self.habits[index] = self._pastime(self.find(habit.purpose, habit.venue))
        if random.random() < self.restlessness / 5:
            self.work = self.find(Purpose.WORK, self.home, self.region.radius_km / 2)
            self.habits = self._habits()
