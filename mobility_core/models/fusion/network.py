"""The network that turns evidence into additive terms. No weight belongs to a cell or a person."""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from mobility_core.models.fusion.crowd import AFFINITY, DESIRABILITY, N_MAPS
from mobility_core.models.fusion.evidence import Evidence
from mobility_core.models.fusion.nearness import N_SCALES, Nearness

N_HEADS = 12
N_RING_HEADS = 4  # the heads that also vote for the length of the move
WIDTH = 64
FEATURES = ("present", "memories", "habits", "places")


class Network(nn.Module):
    def __init__(self, sample: Evidence, n_rings: int, nearness: Nearness) -> None:
        """`sample` gives the number and the mean of the features."""
        super().__init__()
        self.n_rings, self.nearness = n_rings, nearness
        for name in FEATURES:
            self.register_buffer(f"mean_{name}", getattr(sample, name).mean(0))
        n_present, n_memory, n_habit, n_place = (getattr(sample, n).shape[1] for n in FEATURES)
        n_own = n_habit + n_place + N_HEADS

        self.vote = _perceptron(n_memory, 32, N_HEADS)
        self.state = _perceptron(n_present + N_HEADS + N_MAPS + n_rings, 96, WIDTH)
        self.cost = nn.Linear(WIDTH, n_rings)
        self.own_cost = nn.Linear(N_RING_HEADS, 1, bias=False)
        self.trust = nn.Linear(WIDTH, N_MAPS + N_SCALES)
        self.mass = nn.Linear(n_own, N_SCALES, bias=False)
        self.habit = _perceptron(n_habit, 16, 1)
        self.place = nn.Linear(n_own + N_HEADS + N_MAPS + 2, WIDTH + 1)
        self.prompt = nn.Linear(WIDTH, WIDTH, bias=False)
        self.rivals = nn.Linear(2 * WIDTH, 2 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.context = nn.Linear(WIDTH, 1)

        # Start as a gravity model that favours known places, so that little data is enough.
        with torch.no_grad():
            self.cost.bias.copy_(-0.35 * torch.arange(n_rings))
            self.trust.weight *= 0.1
            self.trust.bias.fill_(0.3)
            self.mass.weight.zero_()
            self.place.weight[-1] = 0

    def forward(self, seen: Evidence) -> dict[str, Tensor]:
        """The terms, each (queries, cells). Their sum is the log-probability plus a constant."""
        query, cell, n_queries = seen.place_query, seen.place_cell, len(seen.source)
        present, memories, habits, places = (
            getattr(seen, name) - self.get_buffer(f"mean_{name}") for name in FEATURES
        )

        # Each memory votes for its own cell, and for a move as long as the one that led to it.
        weight = self.vote(memories).clamp(-15, 15).exp()  # (memories, heads)
        votes = _add(weight, seen.memory_place, len(cell))  # (places, heads)
        turnout = _add(votes, query, n_queries)  # (queries, heads)
        share = votes / turnout.index_select(0, query)
        own = torch.cat([habits, places, (votes + 1e-3).log() / 2], 1)
        lengths = _add(weight[:, :N_RING_HEADS], seen.memory_ring, n_queries * self.n_rings)
        lengths = (lengths + 0.3).log().view(n_queries, self.n_rings, -1)

        here = seen.crowd[torch.arange(n_queries), :, seen.source]
        state = torch.cat([present, turnout.log() / 3, here / 2 - 1, lengths[..., 0] / 3], 1)
        state = silu(self.state(state))  # (queries, width)

        # Every cell: the state sets the cost of each ring, and how far to trust each map.
        trust = self.trust(state)[:, None]
        distance = (self.cost(state) + self.own_cost(lengths)[..., 0]).gather(1, seen.ring)
        desirability, affinity = (
            (trust[..., maps] @ seen.crowd[:, maps]).squeeze(1) for maps in (DESIRABILITY, AFFINITY)
        )
        mass = self.mass(own).clamp(max=15).exp()
        nearness = self.nearness.around(query, cell, mass, trust[:, 0, N_MAPS:])
        so_far = (distance + desirability + affinity + nearness).log_softmax(1)

        # The person's places: each is judged alone, then against the others.
        described = [
            own,
            2 * share.sqrt(),
            seen.crowd[query, :, cell] / 2 - 1,
            nearness.detach()[query, cell, None] - 1,
            so_far[query, cell, None] / 3 + 2,
        ]
        hidden, direct = self.place(torch.cat(described, 1)).split(WIDTH, 1)
        hidden = silu(hidden + self.prompt(state).index_select(0, query))  # (places, width)
        field = _add(hidden * share[:, :1], query, n_queries)
        gain, shift = self.rivals(torch.cat([state, field], 1)).index_select(0, query).chunk(2, 1)
        context = direct + self.context(silu(self.mix(hidden) * (1 + gain) + shift))

        return {
            "distance": distance,
            "desirability": desirability,
            "affinity": affinity,
            "habits": nearness.index_put((query, cell), self.habit(habits)[:, 0], accumulate=True),
            "context": torch.zeros_like(distance).index_put_((query, cell), context[:, 0]),
        }


def total(terms: dict[str, Tensor]) -> Tensor:
    return reduce(torch.add, terms.values())


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def _add(values: Tensor, group: Tensor, n_groups: int) -> Tensor:
    """Sum the rows of each group."""
    return values.new_zeros(n_groups, values.shape[1]).index_add_(0, group, values)
