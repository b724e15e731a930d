"""Simulating whole people. Each step samples the next check-in of all of them at once."""

from collections.abc import Iterator
from itertools import islice
from typing import Protocol

import numpy as np
import torch

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.dataset import Sequences
from mobility_core.durations import HOUR
from mobility_core.models.simulator.calibration import Calibration
from mobility_core.models.simulator.crowd import Crowd, part_of_day
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.mixture import Mixture, draw
from mobility_core.models.simulator.network import Network
from mobility_core.models.simulator.timing import Timing
from mobility_core.progress import Progress

BATCH_SIZE = 512  # people, so that their memories stay in the processor's cache
N_CANDIDATES = 4  # places drawn from the network, among which the calibration chooses


class Fitted(Protocol):
    """The parts of a fitted `Simulator` from which people are drawn."""

    trait_mean_: Floats
    trait_covariance_: Floats
    in_trips_: bool

    @property
    def network(self) -> Network: ...
    @property
    def timing(self) -> Timing: ...
    @property
    def noisy_crowd(self) -> Crowd: ...
    @property
    def offsets_min(self) -> Ints: ...


class Population:
    """People with a home and traits each, which do not depend on how long they are followed."""

    def __init__(
        self,
        model: Fitted,
        calibration: Calibration,
        users: Texts,
        residents: Floats,
        random: np.random.Generator,
    ) -> None:
        self.model, self.calibration, self.users, self.random = model, calibration, users, random
        self.homes = random.choice(len(residents), len(users), p=residents / residents.sum())
        self.traits = random.multivariate_normal(
            model.trait_mean_, model.trait_covariance_, len(users)
        )

    @torch.no_grad()
    def live(
        self, span_s: float, most: float, progress: Progress, start_in: Bools | bool = True
    ) -> Sequences:
        """Simulate each person over some span of the real calendar, then shift all to its start.

        Nobody has more than `most` check-ins. Their first is at home or in a cell of `start_in`.
        """
        offset_min, timing = self.model.offsets_min, self.model.timing
        start_s, time_s = timing.draw_first(60.0 * offset_min[self.homes], span_s, self.random)
        everyone = np.arange(len(self.users))
        cell = np.concatenate([self._first(who, time_s[who]) for who in _batches(everyone)])
        cell = np.where(np.broadcast_to(start_in, len(offset_min))[cell], cell, self.homes)

        steps = []
        for person, cells, since_s in islice(self._steps(cell, time_s, start_s, span_s), int(most)):
            steps.append((person, cells, since_s))
            progress(1 - (span_s - since_s).sum() / (len(everyone) * span_s), "Drawing people")
        person, cell, since_s = map(np.concatenate, zip(*steps, strict=True))
        order = np.argsort(person, kind="stable")
        person, cell, time_s = person[order], cell[order], timing.starts_s[0] + since_s[order]
        linked = self._linked(np.arange(len(person)) - np.searchsorted(person, person))
        return Sequences(self.users, person, cell, time_s, offset_min[cell], linked)

    def _steps(
        self, cell: Ints, time_s: Floats, start_s: Floats, span_s: float
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Everyone's first check-in, then the second of those who have one, and so on.

        Each step gives the people, their cells, and the seconds since their start.
        """
        person, length = np.arange(len(cell), dtype=np.int32), 1
        cells, times_s = cell[:, None].astype(np.int32), time_s[:, None]
        offset_min = self.model.offsets_min
        yield person, cells[:, 0], time_s - start_s
        while len(person):
            # Double the arrays, to make room for more check-ins of the people who are not done.
            cells, times_s = np.tile(cells, 2), np.tile(times_s, 2)
            going, room, flat = np.arange(len(person)), 2 * length, cells.ravel()
            past = Sequences(
                person.astype(str),
                going.repeat(room),
                flat,
                times_s.ravel(),
                offset_min[flat],
                self._linked(np.arange(len(flat)) % room),
            )
            while len(going) and length < room:
                for batch in _batches(going):
                    rows, who = batch * room + length, person[batch]
                    wait_s, flat[rows] = self._next(who, past, rows - 1, start_s[who])
                    past.time_s[rows] = past.time_s[rows - 1] + wait_s
                    past.utc_offset_min[rows] = offset_min[flat[rows]]
                since_s = times_s[going, length] - start_s[person[going]]
                going = going[since_s < span_s]
                yield person[going], cells[going, length], since_s[since_s < span_s]
                length += 1
            person, cells, times_s = person[going], cells[going], times_s[going]

    def _first(self, who: Ints, time_s: Floats) -> Ints:
        """The cell of each one's first check-in: home, or else one that they go to from there."""
        model, home, rows = self.model, self.homes[who], np.arange(len(who))
        at_home = Sequences(self.users[who], rows, home, time_s, model.offsets_min[home], rows >= 0)
        memory = Memory(model.noisy_crowd, at_home, rows, rows, time_s - HOUR, home)
        state, _ = model.network(memory, model.timing.span_fraction(time_s))
        mixture = model.network.mixture(memory, state, np.full(len(who), np.nan), self.traits[who])
        chance = self.calibration.starts_home[part_of_day(at_home.local_s)]
        return self._place(who, mixture.with_return_chance(chance))

    def _next(self, who: Ints, past: Sequences, rows: Ints, start_s: Floats) -> tuple[Floats, Ints]:
        """The seconds until the check-in after each of `rows`, and its cell."""
        model, network, random = self.model, self.model.network, self.random
        memory = Memory(model.noisy_crowd, past, rows, past.first[rows], start_s, self.homes[who])
        state, waits = network(memory, model.timing.span_fraction(memory.time_s))
        candidates_s = model.timing.draw_waits(memory.local_s[:, :1], waits.exp(), random)
        chosen = draw(network.routine(memory, state, candidates_s).exp(), random)[:, 0]
        wait_s = candidates_s[np.arange(len(rows)), chosen]
        return wait_s, self._place(who, network.mixture(memory, state, wait_s, self.traits[who]))

    def _place(self, who: Ints, mixture: Mixture) -> Ints:
        """Sample a calibrated next cell for each person, by sampling importance resampling."""
        cells = np.column_stack([mixture.draw(self.random) for _ in range(N_CANDIDATES)])
        visits = np.take_along_axis(mixture.memory.cell_visits, cells, 1)
        factors = torch.from_numpy(self.calibration.factors(self.homes[who], cells, visits))
        return np.take_along_axis(cells, draw(factors, self.random), 1)[:, 0]

    def _linked(self, position: Ints) -> Bools:
        """Whether each check-in ends a transition. In a file of trips, every second one does."""
        return position % 2 == 1 if self.model.in_trips_ else position > 0


def _batches(people: Ints) -> list[Ints]:
    return np.array_split(people, len(people) // BATCH_SIZE + 1)
