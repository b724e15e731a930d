"""How the recurrent networks are trained, validated and stopped."""

import copy
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, starmap

import numpy as np
import torch
from torch import Tensor, nn

from mobility_core.arrays import Ints
from mobility_core.dataset import Sequences
from mobility_core.models.descent import Adam, descend
from mobility_core.models.neural.windows import Batch, Windows
from mobility_core.progress import Progress

MOST_EPOCHS = 30
CHECK_EVERY = 200  # steps, where an epoch is longer than that
MOST_VALIDATION_TARGETS = 6000


class Network(nn.Module, ABC):
    """States are computed apart from logits, so that no array of all queries x cells is needed."""

    def __init__(self, state_size: int, n_cells: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(state_size, n_cells)

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """The state at each step, from that step and earlier ones only: (windows, steps, size).

        It has to be right only at the steps where a prediction is wanted.
        """

    def read(self, batch: Batch) -> Tensor:
        """The states from which a prediction is wanted: (outputs, size)."""
        return self(batch)[batch.window, batch.step]

    def logits(self, states: Tensor, person: Tensor) -> Tensor:
        """(outputs, cells)."""
        return self.output(self.dropout(states))


@dataclass(eq=False)
class Schedule:
    """Training settings. Those that the MSSRM paper states have its values."""

    learning_rate: float = 1e-3
    personal_learning_rate: float = 0.03  # a person's row is seen a few times an epoch
    weight_decay: float = 1e-6
    dropout: float = 0.5
    gradient_clip: float = 5.0
    window: int = 64  # check-ins read at once
    batch_size: int = 512  # check-ins per step
    stranger_share: float = 0.1  # of windows whose person is hidden, to predict for new people
    max_steps: int = 1500


class Trainer:
    """Adam, until validation stops improving or the budget of steps is spent.

    At the first plateau, training returns to its best weights and goes on at a tenth of the
    rate. That also happens for the last fifth of the budget, so a cut-off run still settles.
    """

    def __init__(
        self, network: Network, schedule: Schedule, sequences: Sequences, person: Ints, seed: int
    ) -> None:
        self.network, self.schedule = network, schedule
        self.sequences, self.person = sequences, person
        self.random = np.random.default_rng(seed)
        self.device = next(network.parameters()).device
        self.epoch_seconds = 0.0

        personal = [m.weight for m in network.modules() if isinstance(m, nn.Embedding) and m.sparse]
        shared = [p for p in network.parameters() if all(p is not q for q in personal)]
        self.optimisers = [
            Adam(shared, schedule.learning_rate, schedule.weight_decay),
            Adam(personal, schedule.personal_learning_rate),
        ]

    def run(self, train: Ints, validation: Ints, latest: Ints, progress: Progress) -> None:
        """Each argument lists target rows. `latest` get one pass at the end, at the lower rate."""
        # A small file gets small batches, or an epoch would be too few steps to learn from.
        self.batch_size = min(self.schedule.batch_size, max(len(train) // 30, 32))
        epoch_steps = len(self._epoch(train)[1])
        budget = min(self.schedule.max_steps, MOST_EPOCHS * epoch_steps)
        check_every = min(max(epoch_steps, 25), CHECK_EVERY)
        validation_sample = self._sample(validation)
        batches = self._batches_forever(train)
        best, lowest, slowed, bad_checks = self._weights(), np.inf, False, 0
        steps, seconds = 0, 0.0

        while steps < budget:
            started, stop = time.perf_counter(), budget if slowed else int(budget * 0.8)
            for _ in self._steps(batches, max(min(check_every, stop - steps), 1)):
                progress(0.95 * steps / budget, f"Training, epoch {steps // epoch_steps + 1}")
                steps += 1
            seconds += time.perf_counter() - started

            loss = self._loss(validation_sample) if len(validation_sample) else -steps
            bad_checks = 0 if loss < lowest - 0.003 else bad_checks + 1
            if loss < lowest:
                best, lowest = self._weights(), loss
            if slowed and bad_checks:
                break
            if not slowed and (bad_checks >= 2 or steps >= stop):
                self.network.load_state_dict(best)
                self._lower_learning_rate()
                slowed = True

        self.network.load_state_dict(best)
        self.epoch_seconds = seconds / steps * epoch_steps
        if len(latest):
            last = min(len(self._epoch(latest)[1]), budget // 10 + 1)
            for step in self._steps(self._batches_forever(latest), last):
                progress(0.95 + 0.05 * step / last, "Learning from the validation rows")

    def _steps(self, batches: Iterator[tuple[Batch, Tensor]], n_steps: int) -> Iterator[int]:
        losses = starmap(self._training_loss, islice(batches, n_steps))
        return descend(losses, self.optimisers, self.schedule.gradient_clip)

    def _training_loss(self, batch: Batch, target: Tensor) -> Tensor:
        self.network.train()
        stranger = torch.rand(len(batch.person), device=self.device) < self.schedule.stranger_share
        batch = batch._replace(person=batch.person.masked_fill(stranger, 0))
        return self._cross_entropy(batch, target).mean()

    @torch.no_grad()
    def _loss(self, targets: Ints) -> float:
        self.network.eval()
        windows = Windows.for_scoring(self.sequences, targets - 1, self.schedule.window)
        losses = [self._cross_entropy(*self._batch(windows, each)) for each in windows.groups(4096)]
        return torch.cat(losses).mean().item()

    def _cross_entropy(self, batch: Batch, target: Tensor) -> Tensor:
        logits = self.network.logits(self.network.read(batch), batch.person[batch.window])
        return nn.functional.cross_entropy(logits, target, reduction="none")

    def _epoch(self, targets: Ints) -> tuple[Windows, list[Ints]]:
        windows = Windows.for_training(
            self.sequences, targets - 1, self.schedule.window, self.random
        )
        return windows, windows.groups(self.batch_size, self.random)

    def _batches_forever(self, targets: Ints) -> Iterator[tuple[Batch, Tensor]]:
        while True:
            windows, groups = self._epoch(targets)
            yield from (self._batch(windows, group) for group in groups)

    def _batch(self, windows: Windows, group: Ints) -> tuple[Batch, Tensor]:
        target = self.sequences.cell[windows.rows[group] + 1].astype(np.int64)
        batch = windows.batch(group, self.sequences, self.person, self.device)
        return batch, torch.as_tensor(target, device=self.device)

    def _sample(self, targets: Ints) -> Ints:
        """A subset small enough to validate on often. It keeps runs of rows that share a window."""
        run = np.arange(len(targets)) // (self.schedule.window // 2)
        return targets[run % (len(targets) // MOST_VALIDATION_TARGETS + 1) == 0]

    def _lower_learning_rate(self) -> None:
        for optimiser in self.optimisers:
            optimiser.rate *= 0.1

    def _weights(self) -> dict[str, Tensor]:
        return copy.deepcopy(self.network.state_dict())
