"""The network that turns the evidence into additive terms. No weight belongs to a cell or a person.

Add new inputs and outputs only at the end of a layer. Weights that were saved without them can then
be padded with zeros, and give the same answers.
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from mobility_core.models.fusion.crowd import AFFINITY, DESIRABILITY, N_MAPS, USAGE
from mobility_core.models.fusion.evidence import Evidence
from mobility_core.models.fusion.kernels import N_SCALES
from mobility_core.models.fusion.peers import N_PROFILES

N_HEADS = 12
RING_HEADS, N_RING_HEADS = slice(0, 4), 4  # the heads that also vote for the length of the move
CATEGORY_HEADS, N_CATEGORY_HEADS = slice(4, 7), 3  # and those that also vote for its category
N_FLOW_MAPS, N_USAGE_MAPS = USAGE.start, N_MAPS - USAGE.start
N_CATEGORY_MAPS = 4  # of the flow maps, those that need no neighbours
N_CATEGORY_FEATURES = N_CATEGORY_MAPS + N_CATEGORY_HEADS + 1 + N_USAGE_MAPS
COEFFICIENTS = [N_FLOW_MAPS, N_SCALES, N_PROFILES, N_CATEGORY_FEATURES, N_USAGE_MAPS]
EMBEDDING_SIZE = 12  # of a category
WIDTH, EXPLORATION_WIDTH = 64, 16
FEATURES = ("present", "day", "memories", "habits", "places", "routines")


class CategoryEmbedding(nn.Module):
    """An embedding of each category. It belongs to one data set, and starts at zero."""

    def __init__(self, n_categories: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(n_categories, EMBEDDING_SIZE))
        self.left = nn.Linear(2 * EMBEDDING_SIZE, WIDTH, bias=False)  # the last two, into the state
        self.sought = nn.Linear(WIDTH, EMBEDDING_SIZE)  # the state, into a query for the next
        self.place = nn.Linear(EMBEDDING_SIZE, WIDTH, bias=False)  # a place's, into its features


class Exploration(nn.Module):
    """A small perceptron over every candidate, which ranks the places yet to be visited."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Linear(N_MAPS + N_PROFILES + 4, EXPLORATION_WIDTH, bias=False)
        self.state = nn.Linear(WIDTH, 2 * EXPLORATION_WIDTH)

    def forward(self, inputs: Evidence, state: Tensor, scores: list[Tensor]) -> Tensor:
        """The state sets the hidden units' biases and output weights: (queries, candidates)."""
        features = torch.cat([inputs.crowd / 2, inputs.peers / 2, torch.stack(scores, 1)], 1)
        bias, output = self.state(state).chunk(2, 1)
        weights = self.features.weight.expand(len(state), -1, -1)
        hidden = silu(torch.baddbmm(bias[..., None], weights, features))
        return (output[:, None] @ hidden).squeeze(1)


class Network(nn.Module):
    def __init__(self, sample: Evidence, n_rings: int) -> None:
        """`sample` gives the number and the mean of the features."""
        super().__init__()
        self.n_rings = n_rings
        for name in FEATURES:
            self.register_buffer(f"mean_{name}", getattr(sample, name).mean(0))
        n_present, n_day, n_memory, n_habit, n_place, n_routine = (
            getattr(sample, name).shape[1] for name in FEATURES
        )
        n_own = n_habit + n_place + N_HEADS

        self.attention = _mlp(n_memory, 64, N_HEADS)
        self.state = _mlp(n_present + N_HEADS + N_FLOW_MAPS + n_rings + n_day, 96, WIDTH)
        self.cost = nn.Linear(WIDTH, n_rings)
        self.own_cost = nn.Linear(N_RING_HEADS, 1, bias=False)
        self.coefficients = nn.Linear(WIDTH, sum(COEFFICIENTS))
        self.mass = nn.Linear(n_own, N_SCALES, bias=False)
        self.habit = _mlp(n_habit, 16, 1)
        n_crowd = N_MAPS + N_PROFILES + 4 + N_USAGE_MAPS
        self.place = nn.Linear(n_own + N_HEADS + 2 + n_routine + n_crowd, WIDTH + 1)
        self.query_bias = nn.Linear(WIDTH, WIDTH, bias=False)
        self.residual = _mlp(WIDTH, WIDTH, WIDTH)
        self.modulation = nn.Linear(2 * WIDTH, 2 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.context = nn.Linear(WIDTH, 1)
        self.exploration = Exploration()
        self.traits = CategoryEmbedding(sample.category_crowd.shape[2])

        # Start as a gravity model that favours known places, so that little data is enough.
        with torch.no_grad():
            self.cost.bias.copy_(-0.35 * torch.arange(n_rings))
            self.coefficients.weight *= 0.1
            self.coefficients.bias.zero_()[: sum(COEFFICIENTS[:3])] = 0.3
            self.mass.weight.zero_()
            self.place.weight[-1] = 0

    def forward(self, inputs: Evidence) -> dict[str, Tensor]:
        """Terms (queries, candidates), whose sum is the log-probability plus a constant."""
        query, column, n_queries = inputs.place_query, inputs.place_column, len(inputs.present)
        present, day, memories, habits, places, routines = (
            getattr(inputs, name) - self.get_buffer(f"mean_{name}") for name in FEATURES
        )

        flows, usage = inputs.crowd.split([N_FLOW_MAPS, N_USAGE_MAPS], 1)

        # Each memory votes for its own cell, and for a move as long as the one that led to it.
        weight = self.attention(memories).clamp(-15, 15).exp()  # (memories, heads)
        votes = _sum_by(weight, inputs.memory_place, len(query))  # (places, heads)
        all_votes = _sum_by(votes, query, n_queries)  # (queries, heads)
        share = votes / all_votes.index_select(0, query)
        own = torch.cat([habits, places, (votes + 1e-3).log() / 2], 1)
        lengths = _sum_by(weight[:, RING_HEADS], inputs.memory_ring, n_queries * self.n_rings)
        lengths = (lengths + 0.3).log().view(n_queries, self.n_rings, -1)

        here = flows[torch.arange(n_queries), :, inputs.source_column]
        state = torch.cat([present, all_votes.log() / 3, here / 2 - 1, lengths[..., 0] / 3, day], 1)
        left = self.traits.left(self.traits.table[inputs.last_categories].flatten(1))
        state = silu(self.state(state) + left)  # (queries, width)

        # Every cell: the state sets the cost of each ring, and the coefficient of each map.
        coefficients = self.coefficients(state)[:, None].split(COEFFICIENTS, 2)
        of_flows, power, of_peers, of_categories, of_usage = coefficients
        nearness = inputs.kernels.density(self.mass(own).clamp(max=15).exp(), power[:, 0])
        appeal, by_category = self._categories(inputs, weight, state, of_categories)
        held = appeal.gather(1, inputs.held.flatten(1)).view_as(inputs.held)
        desirability = of_flows[..., DESIRABILITY] @ flows[:, DESIRABILITY] + of_usage @ usage
        terms = {
            "distance": (self.cost(state) + self.own_cost(lengths)[..., 0]).gather(1, inputs.ring),
            "desirability": desirability.squeeze(1),
            "affinity": (of_flows[..., AFFINITY] @ flows[:, AFFINITY]).squeeze(1),
            "kind of place": (held * inputs.held_share).sum(2),
            "similar people": (of_peers @ inputs.peers).squeeze(1),
        }
        base_log_p = (total(terms) + nearness + inputs.log_weight).log_softmax(1)

        # The person's places: each is encoded alone, then modulated (FiLM) by a pool of them all.
        category_maps = by_category[query, :, inputs.place_category]
        usual = category_maps[:, :1]
        features = [
            own,
            2 * share.sqrt(),
            flows[query, :, column] / 2 - 1,
            nearness.detach()[query, column, None] - 1,
            base_log_p[query, column, None] / 3 + 2,
            routines,
            inputs.peers[query, :, column] / 2,
            usual / 2,
            category_maps[:, 1:3] - usual,
            appeal[query, inputs.place_category, None],
            usage[query, :, column] / 2,
            category_maps[:, USAGE] - usual,
        ]
        hidden, direct = self.place(torch.cat(features, 1)).split(WIDTH, 1)
        hidden = hidden + self.traits.place(self.traits.table).index_select(
            0, inputs.place_category
        )
        hidden = silu(hidden + self.query_bias(state).index_select(0, query))  # (places, width)
        hidden = hidden + self.residual(hidden)
        pooled = _sum_by(hidden * share[:, :1], query, n_queries)
        modulation = self.modulation(torch.cat([state, pooled], 1))
        gain, shift = modulation.index_select(0, query).chunk(2, 1)
        context = direct + self.context(silu(self.mix(hidden) * (1 + gain) + shift))

        scores = [(base_log_p - inputs.log_weight) / 4 + 2, nearness / 2, terms["kind of place"]]
        scores = [inputs.ring / 8 - 1, *(each.detach() for each in scores)]
        exploration = self.exploration(inputs, state, scores)
        return terms | {
            "habits": nearness.index_put(
                (query, column), self.habit(habits)[:, 0], accumulate=True
            ),
            "context": torch.zeros_like(nearness).index_put_((query, column), context[:, 0]),
            "exploration": exploration.index_put((query, column), torch.zeros(())),
        }

    def _categories(
        self, inputs: Evidence, weight: Tensor, state: Tensor, coefficients: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each category's score, and the crowd's maps of categories. Both average zero.

        The features are the crowd's counts, the memories' votes, and the person's number of places.
        """
        n_queries, _, n_categories = inputs.category_crowd.shape
        usual = inputs.category_crowd[:, :1].softmax(2)
        crowd = inputs.category_crowd - (usual * inputs.category_crowd).sum(2, keepdim=True)
        slot = inputs.place_query * n_categories + inputs.place_category
        votes = _sum_by(weight[:, CATEGORY_HEADS], inputs.memory_category, n_queries * n_categories)
        places = torch.bincount(slot, minlength=len(votes))[:, None]
        own = (torch.cat([votes, places], 1) + 0.3).log().view(n_queries, n_categories, -1).mT
        features = torch.cat([crowd[:, :N_CATEGORY_MAPS], own, crowd[:, USAGE]], 1)
        appeal = (coefficients @ features).squeeze(1)
        appeal = appeal + self.traits.sought(state) @ self.traits.table[:n_categories].T
        return appeal - (usual[:, 0] * appeal).sum(1, keepdim=True), crowd


def total(terms: dict[str, Tensor]) -> Tensor:
    return reduce(torch.add, terms.values())


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def _sum_by(values: Tensor, group: Tensor, n_groups: int) -> Tensor:
    """Sum the rows of each group."""
    return values.new_zeros(n_groups, values.shape[1]).index_add_(0, group, values)
