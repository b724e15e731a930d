"""How the simulator is fitted, and how it meets the model interface."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import torch

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.checkins.timezones import zone_at
from mobility_core.dataset import Dataset, Part, Queries, Sequences
from mobility_core.models.base import Model, Scorer
from mobility_core.models.simulator.crowd import Crowd
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.network import Network, one_thread
from mobility_core.models.simulator.people import draw_people
from mobility_core.models.simulator.timing import Timing, without_stray_dates
from mobility_core.models.simulator.training import TINY, Trainer
from mobility_core.models.simulator.traits import N_TRAITS, traits_of
from mobility_core.models.simulator.ways import draw
from mobility_core.progress import Progress, stage

TRIAL_PEOPLE, TRIAL_LENGTH = 600, 100


@dataclass(eq=False)
class Simulator(Model):
    """P(wait | history) x P(place | wait, history). docs/simulation.md describes both.

    After the wait, a person goes back to the place of an earlier check-in, or out to a place near
    one by the gravity model, or along a move that the crowd makes. A network weighs those ways.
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
    ) -> Sequences:
        """The check-ins of new people, one or more each, from the data's first midnight on.

        `start_in` marks the cells in which their first may be.
        """
        # A network that has seen little could otherwise check in for ever.
        most = 4 * self.longest_history_ * max(span_s / self.timing.span_s, 1)
        return draw_people(self, users, span_s, random, progress, most, start_in)

    @torch.no_grad()
    def draw_next(
        self,
        sequences: Sequences,
        rows: Ints,
        start_s: Floats,
        traits: Floats,
        random: np.random.Generator,
    ) -> tuple[Floats, Ints]:
        """The seconds until the check-in after each of `rows`, and its cell.

        Each person's history is all that they did since their `start_s`.
        """
        memory = Memory(self.crowd, sequences, rows, sequences.first[rows], start_s)
        state, waits = self._network(memory, self.timing.season(memory.time_s))
        tried_s = self.timing.draw_waits(memory.local_s[:, :1], waits.exp(), random)
        chosen = draw(self._network.routine(memory, state, tried_s).exp(), random)[:, 0]
        wait_s = tried_s[np.arange(len(rows)), chosen]
        return wait_s, self._network.ways(memory, state, wait_s, traits).draw(random)

    @cached_property
    def crowd(self) -> Crowd:
        return Crowd(self.domain, **self.crowd_)

    @cached_property
    def timing(self) -> Timing:
        return Timing(**self.timing_)

    @cached_property
    def offsets_min(self) -> Ints:
        """Each cell's from UTC, on the first day."""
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
        learned = data.parts < Part.TEST
        sequences = without_stray_dates(data.sequences[learned])
        self.crowd_ = Crowd.count(self.domain, sequences).arrays
        self.timing_ = vars(Timing.count(sequences))
        lengths, linked = np.unique(sequences.person, return_counts=True)[1], sequences.linked
        self.n_people_, self.n_checkins_ = len(lengths), len(sequences)
        self.longest_history_ = int(lengths.max())
        self.in_trips_ = data.checkins.shape != "check-ins" and not (linked[1:] & linked[:-1]).any()
        [traits] = traits_of(self.crowd, sequences)
        self.trait_covariance_: Floats = traits.T @ traits / len(traits)

        network, random = self._build(data.seed), np.random.default_rng(data.seed)
        trainer = Trainer(
            network, self.crowd, self.timing, sequences, traits.repeat(lengths, 0), random
        )
        # Where the next check-in is held out, nothing is known of the wait for it.
        last = sequences.latest
        unknown = last[np.isin(sequences.person[last], data.sequences.person[~learned])]
        rows = np.delete(np.arange(len(sequences)), unknown)
        trainer.run(rows, self.max_steps, stage(progress, 0, 0.85))
        self.weights_ = {name: each.numpy() for name, each in network.state_dict().items()}

        # Small errors add up along a drawn history. Traits are centred so as to cancel them.
        self.trait_mean_: Floats = np.zeros(N_TRAITS)
        users = np.arange(min(TRIAL_PEOPLE, 4 * len(lengths), self.max_steps + 1)).astype(str)
        most, rest = min(TRIAL_LENGTH, 2 * lengths.max()), stage(progress, 0.85, 1)
        trial = draw_people(self, users, self.timing.span_s, random, rest, most)
        early = sequences[sequences.position < TRIAL_LENGTH]
        real, drawn = traits_of(self.crowd, early, trial)
        # The network cannot have learned a trait in which the real people are all alike.
        self.trait_mean_ = (real.mean(axis=0) - drawn.mean(axis=0)) * traits.std(axis=0)

    def _scorer(self, queries: Queries) -> Scorer:
        @one_thread()
        @torch.no_grad()
        def score(run: slice) -> Floats:
            sequences, rows = queries.sequences, queries.rows[run]
            start_s = np.full(len(rows), self.timing.calendar_s[0])
            memory = Memory(self.crowd, sequences, rows, sequences.first[rows], start_s)
            state, _ = self._network(memory, self.timing.season(memory.time_s))
            unknown = np.full((len(rows), N_TRAITS), np.nan)
            ways = self._network.ways(memory, state, queries.elapsed_s[run], unknown)
            return np.log(ways.chances() + TINY)

        return score

    def _build(self, seed: int) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return Network(self.timing.shares, len(self.domain.rings))

    @cached_property
    def _network(self) -> Network:
        network = self._build(seed=0)
        network.load_state_dict({name: torch.tensor(each) for name, each in self.weights_.items()})
        return network
