"""The `Model` that fits and scores the simulator, and draws people from it."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import torch

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.checkins.timezones import zone_at
from mobility_core.dataset import Dataset, Queries, Sequences
from mobility_core.dataset.homes import homes_of
from mobility_core.durations import DAY
from mobility_core.models.base import Model, Scorer
from mobility_core.models.simulator.calibration import Calibration
from mobility_core.models.simulator.crowd import Crowd
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.mixture import TINY
from mobility_core.models.simulator.network import Network, one_thread
from mobility_core.models.simulator.noise import noise_for
from mobility_core.models.simulator.people import Population
from mobility_core.models.simulator.timing import Timing, without_stray_dates
from mobility_core.models.simulator.training import Trainer
from mobility_core.models.simulator.traits import N_TRAITS, traits_of
from mobility_core.models.weights import load_weights, seeded, weights_of
from mobility_core.progress import Progress, silent, stage

TRIAL_PEOPLE, TRIAL_LENGTH = 600, 100  # of the trial that centres the traits
CALIBRATION_LENGTH = 14  # check-ins of an average person, in the trials that calibrate


@dataclass(eq=False)
class Simulator(Model):
    """P(wait | history) x P(place | wait, history). docs/simulation.md describes both.

    After the wait, a person goes home, returns to the place of an earlier check-in, explores by
    gravity, or follows a move that the crowd makes. A network gives the weights of that mixture.
    """

    max_steps: int = 800

    @one_thread()
    def draw_people(
        self,
        users: Texts,
        span_s: float,
        start_in: Bools | bool,
        random: np.random.Generator,
        progress: Progress,
    ) -> tuple[Sequences, Ints]:
        """The check-ins of new people from the data's first midnight on, and each one's home.

        Everyone checks in at least once. Homes and first check-ins are in the cells of `start_in`.
        """
        calibration = Calibration(**self.calibration_)
        people = Population(self, calibration, users, calibration.residents * start_in, random)
        # A network that has seen little could otherwise check in for ever.
        most = 4 * self.longest_history_ * max(span_s / self.timing.span_s, 1)
        return people.live(span_s, most, progress, start_in), people.homes

    @cached_property
    def crowd(self) -> Crowd:
        """The exact counts, which predictions use."""
        return Crowd(self.domain, **self.crowd_)

    @cached_property
    def noisy_crowd(self) -> Crowd:
        """The counts with noise for privacy, from which people are drawn."""
        return Crowd(self.domain, **self.noisy_crowd_)

    @cached_property
    def timing(self) -> Timing:
        return Timing(**self.timing_)

    @cached_property
    def offsets_min(self) -> Ints:
        """Each cell's offset from UTC, on the first day."""
        cells, time_s = self.domain.cells, self.timing.starts_s[0]
        zones = map(zone_at, cells.lat.tolist(), cells.lon.tolist())
        offsets = (datetime.fromtimestamp(time_s, ZoneInfo(zone)).utcoffset() for zone in zones)
        return np.array([each.total_seconds() // 60 if each else 0 for each in offsets], np.int16)

    @property
    def n_parameters(self) -> int:
        return sum(weights.size for weights in self.weights_.values())

    @one_thread()
    def _fit(self, data: Dataset, progress: Progress) -> None:
        progress(0, "Counting where people go")
        learned = np.isin(data.parts, data.holdout.learned)
        sequences = without_stray_dates(data.sequences[learned])
        self.crowd_ = Crowd.count(self.domain, sequences).arrays
        noise = noise_for(sequences, self.domain.cells, self.domain.cell_counts.visitors)
        self.noisy_crowd_ = Crowd.count(self.domain, sequences, noise).arrays
        self.timing_ = vars(Timing.count(sequences))
        lengths, linked = np.unique(sequences.person, return_counts=True)[1], sequences.linked
        self.n_people_, self.n_checkins_ = len(lengths), len(sequences)
        self.longest_history_ = int(lengths.max())
        self.in_trips_ = data.checkins.shape != "check-ins" and not (linked[1:] & linked[:-1]).any()
        [traits] = traits_of(self.crowd, sequences)
        self.trait_covariance_: Floats = traits.T @ traits / len(traits)

        network, random = self._build(data.seed), np.random.default_rng(data.seed)
        homes = homes_of(sequences)
        by_row = traits.repeat(lengths, 0), homes[sequences.person]
        trainer = Trainer(network, self.crowd, self.timing, sequences, *by_row, random)
        # Where the next check-in is held out, nothing is known of the wait for it.
        last = sequences.latest
        unknown = last[np.isin(sequences.person[last], data.sequences.person[~learned])]
        rows = np.delete(np.arange(len(sequences)), unknown)
        trainer.run(rows, self.max_steps, stage(progress, 0, 0.6))
        self.weights_ = weights_of(network)

        start = Calibration.count(sequences, homes, self.crowd.visitors, noise)
        self._centre_traits(sequences, traits, start, random, stage(progress, 0.6, 0.75))

        days = np.ceil(self.timing.span_s / DAY * min(CALIBRATION_LENGTH / lengths.mean(), 1))
        users = np.arange(min(8 * len(lengths), 2 * self.max_steps + 1)).astype(str)

        def trial(calibration: Calibration, residents: Floats) -> tuple[Sequences, Ints]:
            people = Population(self, calibration, users, residents, random)
            return people.live(days * DAY, TRIAL_LENGTH, silent), people.homes

        fitted = start.fitted(sequences, homes, noise, trial, days * DAY, stage(progress, 0.75, 1))
        self.calibration_ = {each.name: getattr(fitted, each.name) for each in fields(fitted)}

    def _centre_traits(
        self,
        real: Sequences,
        traits: Floats,
        calibration: Calibration,
        random: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Small errors add up along a drawn history. Traits are centred so as to cancel them."""
        self.trait_mean_: Floats = np.zeros(N_TRAITS)
        users = np.arange(min(TRIAL_PEOPLE, 4 * self.n_people_, self.max_steps + 1)).astype(str)
        people = Population(self, calibration, users, calibration.residents, random)
        most = min(TRIAL_LENGTH, 2 * self.longest_history_)
        trial = people.live(self.timing.span_s, most, progress)
        wanted, drawn = traits_of(self.crowd, real[real.position < TRIAL_LENGTH], trial)
        # The network cannot have learned a trait in which the real people are all alike.
        self.trait_mean_ = (wanted.mean(axis=0) - drawn.mean(axis=0)) * traits.std(axis=0)

    def _scorer(self, queries: Queries) -> Scorer:
        @one_thread()
        @torch.no_grad()
        def score(run: slice) -> Floats:
            sequences, rows = queries.sequences, queries.rows[run]
            start_s = np.full(len(rows), self.timing.calendar_s[0])
            memory = Memory(self.crowd, sequences, rows, sequences.first[rows], start_s)
            state, _ = self.network(memory, self.timing.span_fraction(memory.time_s))
            unknown = np.full((len(rows), N_TRAITS), np.nan)
            mixture = self.network.mixture(memory, state, queries.elapsed_s[run], unknown)
            return np.log(mixture.chances() + TINY)

        return score

    def _build(self, seed: int) -> Network:
        with seeded(seed):
            return Network(self.timing.shares, len(self.domain.rings))

    @cached_property
    def network(self) -> Network:
        return load_weights(self._build(seed=0), self.weights_)
