"""Fitting the simulator's network to each real check-in, given the ones before it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import HOUR
from mobility_core.models.descent import Adam, descend, linear_decay
from mobility_core.models.simulator.crowd import Crowd
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.mixture import TINY
from mobility_core.models.simulator.network import Network
from mobility_core.models.simulator.timing import Timing
from mobility_core.progress import Progress

BATCH_SIZE = 256
LEARNING_RATE = 0.007
MOST_EPOCHS = 30
# The share of targets that show their wait, and of those that show their home and traits. The rest
# teach the network to predict without them.
KNOWN_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Trainer:
    network: Network
    crowd: Crowd
    timing: Timing
    sequences: Sequences
    traits: Floats  # of each row's person, (rows, traits)
    homes: Ints  # likewise, (rows,)
    random: np.random.Generator

    def run(self, rows: Ints, max_steps: int, progress: Progress) -> None:
        """Learn what follows `rows`. The wait after a person's last check-in is right-censored."""
        optimiser = Adam(self.network.parameters(), LEARNING_RATE, decoupled_decay=0.02, beta2=0.99)
        n_steps = min(max_steps, MOST_EPOCHS * len(rows) // BATCH_SIZE + 10)
        losses = (self._loss(self.random.choice(rows, BATCH_SIZE)) for _ in range(n_steps))
        for step in descend(losses, [optimiser], 1.0, linear_decay(n_steps)):
            progress(step / n_steps, "Learning when and where people go")

    def _loss(self, rows: Ints) -> Tensor:
        network, sequences, random = self.network, self.sequences, self.random
        is_last = sequences.first.take(rows + 1, mode="clip") > rows
        is_last |= rows == len(sequences) - 1
        is_shown = random.random(len(rows)) < KNOWN_SHARE
        memory = self._truncated_memory(rows, np.where(is_shown, self.homes[rows], -1))
        then = rows + ~is_last
        end_s = self.timing.calendar_s[-1]
        wait_s = (np.where(is_last, end_s, sequences.time_s[then]) - memory.time_s).clip(0)
        state, waits = network(memory, self.timing.span_fraction(memory.time_s))
        bin, bins = self.timing.bin_of(wait_s)[:, None], np.arange(waits.shape[1])
        possible = torch.from_numpy(np.where(is_last[:, None], bins >= bin, bins == bin))
        log_possible = waits.masked_fill(~possible, -torch.inf)

        # A contrastive loss: the routine should pick the true wait from among sampled ones.
        candidates_s, beyond_s = (
            self.timing.draw_waits(memory.local_s[:, :1], each.detach().softmax(1), random)
            for each in (waits, log_possible)
        )
        candidates_s[:, 0] = np.where(is_last, beyond_s[:, 0], wait_s)
        when = log_possible.logsumexp(1) + network.routine(memory, state, candidates_s)[:, 0]

        shown_s = np.where(random.random(len(rows)) < KNOWN_SHARE, wait_s, np.nan)
        traits = np.where(is_shown[:, None], self.traits[rows], np.nan)
        where = network.mixture(memory, state, shown_s, traits).chance_of(sequences.cell[then])
        return -(when + (where + TINY).log() * torch.from_numpy(~is_last)).mean()

    def _truncated_memory(self, rows: Ints, home: Ints) -> Memory:
        """The memory of each history from a random start, as short as a simulated person's."""
        time_s, longest_s = self.sequences.time_s, 20 * self.timing.span_s
        observed_s = np.exp(self.random.uniform(np.log(HOUR), np.log(longest_s), len(rows)))
        start_s = np.maximum(time_s[rows] - observed_s, self.timing.calendar_s[0])
        low, high = self.sequences.first[rows], rows
        while (low < high).any():  # bisect each person's own rows
            middle = (low + high) // 2
            is_early = time_s[middle] < start_s
            low, high = np.where(is_early, middle + 1, low), np.where(is_early, high, middle)
        return Memory(self.crowd, self.sequences, rows, high, start_s, home)
