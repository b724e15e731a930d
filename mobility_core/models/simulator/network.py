"""The network that gives the distribution of the wait, and then that of the next place.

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
from mobility_core.models.simulator.mixture import N_SEARCHES, Mixture, Searches
from mobility_core.models.simulator.traits import N_TRAITS

WIDTH, MEMORY_WIDTH = 96, 16
MASKED = -1e4  # the logit of something impossible
LARGEST_LOGIT = 20  # that can be learned, so that nothing outweighs the mask


class Network(nn.Module):
    def __init__(self, wait_shares: Floats, n_rings: int) -> None:
        super().__init__()
        self.person = nn.Sequential(nn.Linear(N_PERSON, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
        self.wait = nn.Linear(WIDTH, len(wait_shares))
        self.punctuality = nn.Linear(WIDTH, N_ROUTINE)  # the weights of the routine features
        self.moment = nn.Linear(WIDTH + N_MOMENT + N_TRAITS + 1, WIDTH)
        self.deeper = nn.Linear(WIDTH, WIDTH)
        self.memory = nn.Linear(N_MEMORY, MEMORY_WIDTH, bias=False)
        # The output layer, whose parts are named in `mixture`.
        n_costs = N_SEARCHES * n_rings
        self.sizes = [MEMORY_WIDTH, MEMORY_WIDTH, n_costs, N_SEARCHES, N_SEARCHES, 1, 2]
        self.plan = nn.Linear(WIDTH, sum(self.sizes))

        # Start from the waits seen, returns in proportion to visits, and a gravity model.
        with torch.no_grad():
            self.wait.weight *= 0.1
            self.wait.bias.copy_(torch.from_numpy(np.log(wait_shares)))
            self.punctuality.weight *= 0.1
            self.plan.weight *= 0.1
            cost = self.plan.bias.split(self.sizes)[2]
            cost.copy_(-0.35 * torch.arange(n_rings).repeat(N_SEARCHES))

    def forward(self, memory: Memory, span_fraction: Floats) -> tuple[Tensor, Tensor]:
        """The person's state, and the log-probability of each bin of the wait."""
        state = silu(self.person(memory.person_features(span_fraction)))
        return state, self.wait(state).log_softmax(1)

    def routine(self, memory: Memory, state: Tensor, waits_s: Floats) -> Tensor:
        """The log-probabilities of a few candidate waits, by how well they suit the routine."""
        scores = memory.routine_features(waits_s) @ self.punctuality(state)[..., None]
        return scores[..., 0].log_softmax(1)

    def mixture(self, memory: Memory, state: Tensor, wait_s: Floats, traits: Floats) -> Mixture:
        """The distribution of the next place. An unknown wait, or row of traits, is NaN."""
        known_traits = np.c_[np.nan_to_num(traits), ~np.isnan(traits[:, 0])].astype(np.float32)
        inputs = [state, memory.wait_features(wait_s), torch.from_numpy(known_traits)]
        state = self.moment(torch.cat(inputs, 1))
        state = silu(state + self.deeper(silu(state)))
        outputs = _soft_clip(self.plan(state)).split(self.sizes, 1)
        query_bias, memory_weights, cost, search_bias, logsum_weight, following, home = outputs

        hidden = relu(self.memory(memory.memory_features(wait_s)) + query_bias[:, None])
        weight = torch.from_numpy(memory.weight / memory.length[:, None].astype(np.float32))
        returning = _soft_clip((hidden * memory_weights[:, None]).sum(2)) + _log(weight) + 2
        # Home is a component of its own. It has one logit for when it is remembered, one for not.
        home_visits = np.take_along_axis(memory.cell_visits, memory.anchor, 1)
        is_remembered = torch.from_numpy(home_visits > 0)
        home = home.gather(1, is_remembered.long()).where(torch.tensor(memory.home >= 0), MASKED)
        returning = torch.cat([returning, home], 1)

        searches = Searches(memory, wait_s)
        appeal = torch.from_numpy(searches.appeal)
        exploring = cost.view_as(appeal) + _log(appeal)
        # As in a nested logit, a search's weight grows with its logsum by a learned coefficient.
        logsum = exploring.logsumexp(2).clamp(min=-20)
        exploring = exploring + (search_bias + (logsum_weight / 4 - 1) * logsum)[..., None]
        can_follow = torch.from_numpy(memory.new_moves.sum(axis=1)[:, None] > 0)

        logits = [returning, exploring.flatten(1), following + _log(can_follow.float())]
        weights = torch.cat(logits, 1).softmax(1).split([each.shape[1] for each in logits], 1)
        returning, exploring, following = weights
        return Mixture(memory, searches, returning, exploring.view_as(appeal), following)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit torch to one thread, since this network is too small to gain from more.

    More are far slower on a busy machine, and would make a seed's people depend on the cores.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _soft_clip(logits: Tensor) -> Tensor:
    """Bound the logits. With strict routines they would grow until the softmax saturated."""
    return logits / (1 + (logits / LARGEST_LOGIT) ** 2).sqrt()


def _log(values: Tensor) -> Tensor:
    return values.log().clamp(min=MASKED)
