"""Learning how far to leave gravity, from several networks that each hold out other origins."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from mobility_core.arrays import Floats, Ints
from mobility_core.models.descent import Adam, descend
from mobility_core.progress import Progress

HIDDEN, BATCH, RATE, DECAY = 32, 96, 0.01, 1.0
CHECK_EVERY, PATIENCE = 25, 4
SHARES = (0.25, 0.5, 0.75, 1.0)  # of the way from gravity to the networks' answer
SURE = 2.0  # standard errors by which held-out origins must gain
OWN_PRIOR = 2.0  # on the square of a zone's own desirability, in nats
AVERAGING = 0.95


class Choices(NamedTuple):
    """Each origin's destinations, or a weighted sample of them: (origins, destinations)."""

    origin: Ints  # (origins,)
    stays: Floats  # (origins,)
    to: Ints
    moves: Floats
    log_pull: Floats  # gravity's, with the sample's weights; -inf for padding
    features: Floats  # (origins, destinations, pair features)


def train(
    zones: Floats,
    choices: Choices,
    unit: Ints,
    fold: Ints,
    stay_odds: float,
    own: Floats | None,
    rank: int,
    max_steps: int,
    seed: int,
    progress: Progress,
) -> tuple[Floats, float]:
    """Each fold's factors, (folds, cells, factors), and the share of them that held-out data backs.

    The factors are, in order: stay; u and the origin's costs; v, the destination's costs and alpha.
    An origin's `unit` is its region or zone, and its `fold` the network that may not learn from it.
    `own`, (folds, cells), starts a free term for each destination, where arrivals are observed.
    """
    random = torch.Generator().manual_seed(seed)
    n_folds, n_pair = int(fold.max()) + 1, choices.features.shape[2]
    origin, to, held_by = (torch.tensor(each).long() for each in (choices.origin, choices.to, fold))
    x, stays, moves, log_pull, features = (
        torch.tensor(each, dtype=torch.float32)
        for each in (zones, choices.stays, choices.moves, choices.log_pull, choices.features)
    )
    side, moved = rank + n_pair, moves.sum(dim=1)
    total = float(stays.sum() + moved.sum())
    start = torch.zeros(n_folds, len(x)) if own is None else torch.tensor(own).float()

    inner = torch.randn(n_folds, x.shape[1], HIDDEN, generator=random) * 0.5 / x.shape[1] ** 0.5
    outer = torch.zeros(n_folds, HIDDEN, 2 * side + 2)
    outer[..., 1 : 1 + rank].normal_(0, 0.1, generator=random)  # or u and v would both stay 0
    biases = [torch.zeros(n_folds, 1, n) for n in (HIDDEN, 2 * side + 2)]
    weights = [each.requires_grad_() for each in (inner, outer, *biases, torch.zeros_like(start))]
    # A cost multiplies a feature of every pair, so it must move more gently than the rest.
    scale = torch.tensor([1.0, *([0.5] * rank + [0.15] * n_pair) * 2, 0.5])

    def factors_of(weights: list[Tensor]) -> Tensor:
        inner, outer, inner_bias, outer_bias, free = weights
        factors = (silu(x @ inner + inner_bias) @ outer + outer_bias) * scale
        if own is None:
            return factors
        return torch.cat([factors[..., :-1], factors[..., -1:] + free[..., None]], dim=2)

    def surprise(factors: Tensor, start: Tensor, rows: Tensor) -> Tensor:
        """The negative log-likelihood of each row's trips, under one fold's factors."""
        here, pair = factors[origin[rows]], features[rows]
        there = torch.cat([factors[:, 1 + side : -1], factors[:, -1:] + start[:, None]], dim=1)
        there = there.index_select(0, to[rows].flatten()).view(*pair.shape[:2], -1)
        v, costs, alpha = there.split([rank, n_pair, 1], dim=2)
        shift = alpha[..., 0] + (v * here[:, None, 1 : 1 + rank]).sum(dim=2)
        shift = shift + ((costs + here[:, None, 1 + rank : 1 + side]) * pair).sum(dim=2)
        log_moving = (log_pull[rows] + shift).log_softmax(dim=1).clamp(min=-80)
        odds = stay_odds + here[:, 0]
        staying = stays[rows] * odds - (stays + moved)[rows] * softplus(odds)
        return -staying - (moves[rows] * log_moving).sum(dim=1)

    @torch.no_grad()
    def held_out(factors: Tensor) -> Floats:
        """By unit."""
        losses = torch.zeros(len(origin))
        for k in range(n_folds):
            for rows in torch.nonzero(held_by == k)[:, 0].split(256):
                losses[rows] = surprise(factors[k], start[k], rows)
        return np.bincount(unit, losses.numpy()).astype(float)

    taught = [torch.nonzero(held_by != k)[:, 0] for k in range(n_folds)]

    def batch_loss() -> Tensor:
        loss = OWN_PRIOR * weights[-1].square().sum() / total
        for factors, first, rows in zip(factors_of(weights), start, taught, strict=True):
            batch = rows[torch.randperm(len(rows), generator=random)[:BATCH]]
            loss = loss + surprise(factors, first, batch).mean() * len(origin) / total
        return loss

    # The last weights have their own prior, in the loss.
    optimisers = [Adam(weights[:-1], RATE, decoupled_decay=DECAY), Adam(weights[-1:], RATE)]
    average = [each.detach().clone() for each in weights]
    best = torch.zeros_like(factors_of(average))
    gravity = held_out(best)
    least, waited = gravity.sum(), 0
    for step in descend((batch_loss() for _ in range(max_steps)), optimisers):
        progress(step / max_steps, "Learning from the zones' attributes")
        for mean, latest in zip(average, weights, strict=True):
            mean.lerp_(latest.detach(), 1 - AVERAGING)
        if step % CHECK_EVERY == 0:
            factors, waited = factors_of(average), waited + 1
            if (held_loss := held_out(factors).sum()) < least:
                best, least, waited = factors, held_loss, 0
            if waited == PATIENCE:
                break

    def part_way(share: float) -> Tensor:
        factors = best * share
        factors[..., 1 : 1 + rank] = best[..., 1 : 1 + rank]  # u . v is scaled once, through v
        return factors

    trips, sure = np.bincount(unit, (stays + moved).numpy()), {0.0: 0.0}
    for share in SHARES:
        gains = gravity - held_out(part_way(share))
        if gains.sum() > SURE * np.linalg.norm(gains - trips * gains.sum() / total):
            sure[share] = gains.sum()
    share = max(sure, key=sure.__getitem__)
    return part_way(share).numpy(), share
