"""The network that chooses a wait, and then a way to the next place.

No weight belongs to a person or to a place.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu, silu

from mobility_core.arrays import Floats
from mobility_core.models.simulator.memory import N_MEMORY, N_MOMENT, N_PERSON, N_ROUTINE, Memory
from mobility_core.models.simulator.traits import N_TRAITS
from mobility_core.models.simulator.ways import N_SEARCHES, Searches, Ways

WIDTH, MEMORY_WIDTH = 96, 16
NEVER, SUREST = -1e4, 20  # logits: nothing learned can outweigh the first


class Network(nn.Module):
    def __init__(self, wait_shares: Floats, n_rings: int) -> None:
        super().__init__()
        self.person = nn.Sequential(nn.Linear(N_PERSON, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
        self.wait = nn.Linear(WIDTH, len(wait_shares))
        self.punctuality = nn.Linear(WIDTH, N_ROUTINE)
        self.moment = nn.Linear(WIDTH + N_MOMENT + N_TRAITS + 1, WIDTH)
        self.deeper = nn.Linear(WIDTH, WIDTH)
        self.memory = nn.Linear(N_MEMORY, MEMORY_WIDTH, bias=False)
        self.sizes = [
            MEMORY_WIDTH,
            MEMORY_WIDTH,
            N_SEARCHES * n_rings,
            N_SEARCHES,
            N_SEARCHES,
            1,
            2,
        ]
        self.plan = nn.Linear(WIDTH, sum(self.sizes))

        # Start from the waits seen, returns in proportion to visits, and a gravity model.
        with torch.no_grad():
            self.wait.weight *= 0.1
            self.wait.bias.copy_(torch.from_numpy(np.log(wait_shares)))
            self.punctuality.weight *= 0.1
            self.plan.weight *= 0.1
            cost = self.plan.bias.split(self.sizes)[2]
            cost.copy_(-0.35 * torch.arange(n_rings).repeat(N_SEARCHES))

    def forward(self, memory: Memory, season: Floats) -> tuple[Tensor, Tensor]:
        """The person's state, and the log-probability of each bin of the wait."""
        state = silu(self.person(memory.person(season)))
        return state, self.wait(state).log_softmax(1)

    def routine(self, memory: Memory, state: Tensor, waits_s: Floats) -> Tensor:
        """The log-probability of each of a few waits that were drawn from the bins."""
        scores = memory.routine(waits_s) @ self.punctuality(state)[..., None]
        return scores[..., 0].log_softmax(1)

    def ways(self, memory: Memory, state: Tensor, wait_s: Floats, traits: Floats) -> Ways:
        """The wait, and a query's row of traits, may be NaN for unknown."""
        told = np.c_[np.nan_to_num(traits), ~np.isnan(traits[:, 0])].astype(np.float32)
        state = self.moment(torch.cat([state, memory.moment(wait_s), torch.from_numpy(told)], 1))
        state = silu(state + self.deeper(silu(state)))
        plan = _bounded(self.plan(state))
        query_bias, memory_weights, cost, near, reach, along, home = plan.split(self.sizes, 1)

        likeness = relu(self.memory(memory.likeness(wait_s)) + query_bias[:, None])
        weight = torch.from_numpy(memory.weight / memory.length[:, None].astype(np.float32))
        back = _bounded((likeness * memory_weights[:, None]).sum(2)) + _log(weight) + 2
        # Home is a way of its own, with one logit for when it is remembered and one for when not.
        is_remembered = torch.from_numpy(np.take_along_axis(memory.recalled, memory.top, 1) > 0)
        home = home.gather(1, is_remembered.long()).where(torch.tensor(memory.home >= 0), NEVER)
        back = torch.cat([back, home], 1)

        searches = Searches(memory, wait_s)
        appeal = torch.from_numpy(searches.appeal)
        out = cost.view_as(appeal) + _log(appeal)
        # How much a search gains from having more within its reach is learned.
        out = out + (near + (reach / 4 - 1) * out.logsumexp(2).clamp(min=-20))[..., None]
        along = along + _log(torch.from_numpy(memory.new_moves.sum(axis=1)[:, None] > 0).float())

        parts = [back, out.flatten(1), along]
        back, flat, along = torch.cat(parts, 1).softmax(1).split([p.shape[1] for p in parts], 1)
        return Ways(memory, searches, back, flat.unflatten(1, out.shape[1:]), along)


@contextmanager
def one_thread() -> Iterator[None]:
    """Its operations are too small to share, and crawl when shared on a busy machine.

    A seed then also gives the same people whatever the number of cores.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _bounded(logits: Tensor) -> Tensor:
    """Where people keep strict routines, logits would grow until no error had a gradient."""
    return logits / (1 + (logits / SUREST) ** 2).sqrt()


def _log(values: Tensor) -> Tensor:
    return values.log().clamp(min=NEVER)
