"""How the simulator is fitted, and how it meets the model interface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.dataset import Dataset, Part, Queries, Sequences
from mobility_core.durations import HOUR
from mobility_core.models.base import Model, Scorer
from mobility_core.models.neural.adam import Adam
from mobility_core.models.simulator.crowd import Crowd
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.network import Network, one_thread
from mobility_core.models.simulator.people import draw_people
from mobility_core.models.simulator.timing import Timing
from mobility_core.models.simulator.traits import N_TRAITS, traits_of
from mobility_core.models.simulator.ways import draw
from mobility_core.progress import Progress, stage

BATCH_SIZE = 256
LEARNING_RATE = 0.01
MOST_EPOCHS = 30
KNOWN_SHARE = 0.9  # of targets shown with their wait, and with traits, so that it also does without
TRIAL_PEOPLE, TRIAL_LENGTH = 600, 100
TINY = 1e-12  # no place is ruled out


@dataclass(eq=False)
class Simulator(Model):
    """P(wait | history) x P(place | wait, history). docs/simulation.md describes both.

    After the wait, a person goes back to the place of an earlier check-in, or out to a place near
    one by the gravity model, or along a move that the crowd makes. A network weighs those ways.
    """

    max_steps: int = 800

    @one_thread()
    def draw_people(
        self, users: Texts, span_s: float, random: np.random.Generator, progress: Progress
    ) -> Sequences:
        """The check-ins of new people, one or more each, from the data's first midnight on."""
        # A network that has seen little could otherwise check in for ever.
        most = 2 * self.longest_history_ * max(span_s / self.timing.span_s, 1)
        return draw_people(self, users, span_s, random, progress, most)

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
        wait_s = self.timing.draw_wait(memory.local_s[:, 0], draw(waits.exp(), random), random)
        return wait_s, self._network.ways(memory, state, wait_s, traits).draw(random)

    @cached_property
    def crowd(self) -> Crowd:
        return Crowd(self.domain, **self.crowd_)

    @cached_property
    def timing(self) -> Timing:
        return Timing(**self.timing_)

    @property
    def n_parameters(self) -> int:
        return sum(weights.size for weights in self.weights_.values())

    @one_thread()
    def _fit(self, data: Dataset, progress: Progress) -> None:
        progress(0, "Counting where people go")
        learned = data.parts < Part.TEST
        sequences = data.sequences[learned]
        self.crowd_, self.timing_ = (
            Crowd.count(self.domain, sequences).arrays,
            vars(Timing.count(sequences)),
        )
        lengths = np.unique(sequences.person, return_counts=True)[1]
        self.n_people_, self.n_checkins_ = len(lengths), len(sequences)
        self.longest_history_ = int(lengths.max())

        # The wait after a person's last check-in outlasted the data, unless the next is held out.
        is_last = np.diff(sequences.person, append=-1) != 0
        unseen = np.isin(sequences.person, data.sequences.person[~learned])
        rows = np.flatnonzero(~(is_last & unseen))

        [traits] = traits_of(self.crowd, sequences)
        self.trait_covariance_: Floats = traits.T @ traits / len(traits)
        traits = traits.repeat(lengths, axis=0)

        network, random = self._build(data.seed), np.random.default_rng(data.seed)
        optimiser = Adam(network.parameters(), LEARNING_RATE, shrink=0.02, beta2=0.99)
        n_steps = min(self.max_steps, MOST_EPOCHS * len(rows) // BATCH_SIZE + 10)
        for step in range(n_steps):
            progress(0.85 * step / n_steps, "Learning when and where people go")
            batch = random.choice(rows, BATCH_SIZE)
            self._loss(network, sequences, batch, is_last[batch], traits[batch], random).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.rate = LEARNING_RATE * min((step + 1) / 10, 1 - step / n_steps)
            optimiser.step()
        self.weights_ = {name: each.numpy() for name, each in network.state_dict().items()}

        # Small errors add up along a drawn history. Traits are centred so as to cancel them.
        self.trait_mean_: Floats = np.zeros(N_TRAITS)
        users = np.arange(min(TRIAL_PEOPLE, 4 * len(lengths))).astype(str)
        most, rest = min(TRIAL_LENGTH, 2 * lengths.max()), stage(progress, 0.85, 1)
        trial = draw_people(self, users, self.timing.span_s, random, rest, most)
        early = sequences[sequences.position < TRIAL_LENGTH]
        real, drawn = traits_of(self.crowd, early, trial)
        self.trait_mean_ = real.mean(axis=0) - drawn.mean(axis=0)

    def _loss(
        self,
        network: Network,
        sequences: Sequences,
        rows: Ints,
        is_last: Bools,
        traits: Floats,
        random: np.random.Generator,
    ) -> Tensor:
        memory, then = self._cut_short(sequences, rows, random), rows + ~is_last
        wait_s = (
            np.where(is_last, self.domain.end_s, sequences.time_s[then]) - sequences.time_s[rows]
        )
        state, waits = network(memory, self.timing.season(memory.time_s))
        bin, bins = self.timing.bin_of(wait_s)[:, None], np.arange(waits.shape[1])
        possible = torch.from_numpy(np.where(is_last[:, None], bins >= bin, bins == bin))
        when = waits.masked_fill(~possible, -torch.inf).logsumexp(1)

        shown_s = np.where(random.random(len(rows)) < KNOWN_SHARE, wait_s.clip(0), np.nan)
        traits = np.where(random.random((len(rows), 1)) < KNOWN_SHARE, traits, np.nan)
        where = network.ways(memory, state, shown_s, traits).chance_of(sequences.cell[then])
        return -(when + (where + TINY).log() * torch.from_numpy(~is_last)).mean()

    def _cut_short(self, sequences: Sequences, rows: Ints, random: np.random.Generator) -> Memory:
        """Most with a history that begins at a random time, as a simulated person's may."""
        origin_s, end_s = self.timing.calendar_s[[0, -1]]
        watched_s = np.exp(random.uniform(np.log(HOUR), np.log(20 * (end_s - origin_s)), len(rows)))
        start_s = np.maximum(sequences.time_s[rows] - watched_s, origin_s)
        low, high = sequences.first[rows], rows
        while (low < high).any():  # bisect each person's own rows
            middle = (low + high) // 2
            is_early = sequences.time_s[middle] < start_s
            low, high = np.where(is_early, middle + 1, low), np.where(is_early, high, middle)
        return Memory(self.crowd, sequences, rows, high, start_s)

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
