"""Fitting the network, and calibrating it."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn.functional import cross_entropy

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.models.fusion.evidence import Evidence
from mobility_core.models.fusion.network import Network, total
from mobility_core.progress import Progress

BATCH_SIZE = 128
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 20
MOST_EPOCHS = 12
CHECK_EVERY = 250  # steps, where an epoch is longer than that
PATIENCE = 3  # checks
MOST_VALIDATION_TARGETS = 2048
KNOWN_SHARE = 0.5  # of targets shown with their elapsed time, so that one model serves both cases
# The other terms must also predict without context, which could otherwise take over their work.
WITHOUT_CONTEXT = 0.1

# The evidence after some rows, given the time until the next (or NaN).
Reader = Callable[[Ints, Floats], Evidence]


class Trainer:
    """`train` and `validation` are the rows of `sequences` that are to be predicted."""

    def __init__(
        self, read: Reader, sequences: Sequences, train: Ints, validation: Ints, seed: int
    ) -> None:
        self.read, self.sequences, self.train = read, sequences, train
        self.random = np.random.default_rng(seed)
        watched = self.random.permutation(validation)[:MOST_VALIDATION_TARGETS]
        self.watched = list(self._batches(watched))

    def sample(self) -> Evidence:
        return next(self._endless())[0]

    def run(self, network: Network, max_steps: int, progress: Progress) -> Network:
        """AdamW at a falling rate. The running average of the weights that validates best wins."""
        epoch_steps = -(-len(self.train) // BATCH_SIZE)
        n_steps = min(max_steps, MOST_EPOCHS * epoch_steps)
        check_every = min(max(epoch_steps, 5), CHECK_EVERY)
        optimiser = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True
        )
        best = average = deepcopy(network)
        lowest, stale = np.inf, 0

        for step, (seen, truth) in enumerate(islice(self._endless(), n_steps), 1):
            progress(step / n_steps, "Learning how habits and context weigh")
            rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1 - (step - 1) / n_steps)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad()
            _loss(network(seen), truth).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
                mean.data.lerp_(latest.data, 8 / (step + 7))  # over about the last eighth

            if self.watched and (step % check_every == 0 or step == n_steps):
                stale += 1
                if (loss := cross_entropy(*self._validate(average)).item()) < lowest:
                    best, lowest, stale = deepcopy(average), loss, 0
                if stale == PATIENCE:
                    break
        return best

    def sharpness(self, network: Network) -> float:
        """The factor on all terms that suits the validation rows. Small files need it below 1."""
        if not self.watched:
            return 1.0
        scores, truth = self._validate(network)
        search = minimize_scalar(
            lambda factor: cross_entropy(factor * scores, truth).item(),
            bounds=(0.5, 1.2),
            options={"xatol": 0.005},
        )
        return float(search.x)

    @torch.no_grad()
    def _validate(self, network: Network) -> tuple[Tensor, Tensor]:
        scores = [total(network(seen)) for seen, _ in self.watched]
        return torch.cat(scores), torch.cat([truth for _, truth in self.watched])

    def _endless(self) -> Iterator[tuple[Evidence, Tensor]]:
        while True:
            yield from self._batches(self.random.permutation(self.train))

    def _batches(self, targets: Ints) -> Iterator[tuple[Evidence, Tensor]]:
        """Of nearly equal size, each with the cells that came next."""
        n_batches = -(-len(targets) // BATCH_SIZE)
        for index in range(n_batches):
            rows = targets[index::n_batches]
            known = self.random.random(len(rows)) < KNOWN_SHARE
            seen = self.read(rows - 1, np.where(known, self.sequences.gap_s[rows], np.nan))
            yield seen, torch.from_numpy(self.sequences.cell[rows].astype(np.int64))


def _loss(terms: dict[str, Tensor], truth: Tensor) -> Tensor:
    context = terms.pop("context")
    rest = total(terms)
    return cross_entropy(rest + context, truth) + WITHOUT_CONTEXT * cross_entropy(rest, truth)
