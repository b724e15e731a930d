"""Training the networks that correct the gravity model, one for each fold of the origins."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from mobility_core.arrays import Floats, Ints
from mobility_core.models.attributes.features import Choices
from mobility_core.models.descent import Adam, descend
from mobility_core.progress import Progress

HIDDEN_SIZE, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 32, 96, 0.01, 1.0
CHECK_EVERY, PATIENCE = 25, 4
SHARES = (0.25, 0.5, 0.75, 1.0)  # the weights that are tried for the networks' correction
LEAST_Z_SCORE = 2.0  # the gain on held-out origins must be this many standard errors
ALPHA_PENALTY = 2.0  # nats, times the square of each zone's free desirability term
AVERAGE_DECAY = 0.95  # of the exponential moving average of the weights


def train(
    zones: Floats,
    choices: Choices,
    group: Ints,
    fold: Ints,
    stay_odds: float,
    initial_alpha: Floats | None,
    rank: int,
    max_steps: int,
    seed: int,
    progress: Progress,
) -> tuple[dict[str, Floats], float]:
    """The zones' factors, averaged over the folds, and the share of them that validates best.

    An origin's `group` is its region or zone, and its `fold` is the network that holds it out.
    Where arrivals are observed, each destination also gets a free term, which starts at
    `initial_alpha`, (folds, cells). A network's outputs are, in order: stay, u, a, v, b and alpha.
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
    start = torch.zeros(n_folds, len(x))
    if initial_alpha is not None:
        start = torch.tensor(initial_alpha).float()

    n_inputs = x.shape[1]
    inner = torch.randn(n_folds, n_inputs, HIDDEN_SIZE, generator=random) * 0.5 / n_inputs**0.5
    outer = torch.zeros(n_folds, HIDDEN_SIZE, 2 * side + 2)
    outer[..., 1 : 1 + rank].normal_(0, 0.1, generator=random)  # u = v = 0 is a saddle point
    biases = [torch.zeros(n_folds, 1, n) for n in (HIDDEN_SIZE, 2 * side + 2)]
    weights = [each.requires_grad_() for each in (inner, outer, *biases, torch.zeros_like(start))]
    # a and b multiply features of every pair, so they must change more slowly than the rest.
    scale = torch.tensor([1.0, *([0.5] * rank + [0.15] * n_pair) * 2, 0.5])

    def factors_of(weights: list[Tensor]) -> Tensor:
        inner, outer, inner_bias, outer_bias, free = weights
        factors = (silu(x @ inner + inner_bias) @ outer + outer_bias) * scale
        if initial_alpha is None:
            return factors
        return torch.cat([factors[..., :-1], factors[..., -1:] + free[..., None]], dim=2)

    def nll(factors: Tensor, start: Tensor, rows: Tensor) -> Tensor:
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
    def held_out_losses(factors: Tensor) -> Floats:
        """Each group's loss, under the network that held it out."""
        losses = torch.zeros(len(origin))
        for k in range(n_folds):
            for rows in torch.nonzero(held_by == k)[:, 0].split(256):
                losses[rows] = nll(factors[k], start[k], rows)
        return np.bincount(group, losses.numpy()).astype(float)

    training_rows = [torch.nonzero(held_by != k)[:, 0] for k in range(n_folds)]

    def batch_loss() -> Tensor:
        loss = ALPHA_PENALTY * weights[-1].square().sum() / total
        for factors, first, rows in zip(factors_of(weights), start, training_rows, strict=True):
            batch = rows[torch.randperm(len(rows), generator=random)[:BATCH_SIZE]]
            loss = loss + nll(factors, first, batch).mean() * len(origin) / total
        return loss

    # The last weights have a separate prior, in the loss.
    optimisers = [
        Adam(weights[:-1], LEARNING_RATE, decoupled_decay=WEIGHT_DECAY),
        Adam(weights[-1:], LEARNING_RATE),
    ]
    average = [each.detach().clone() for each in weights]
    best = torch.zeros_like(factors_of(average))
    gravity = held_out_losses(best)
    least, waited = gravity.sum(), 0
    for step in descend((batch_loss() for _ in range(max_steps)), optimisers):
        progress(step / max_steps, "Learning from the zones' attributes")
        for mean, latest in zip(average, weights, strict=True):
            mean.lerp_(latest.detach(), 1 - AVERAGE_DECAY)
        if step % CHECK_EVERY == 0:
            factors, waited = factors_of(average), waited + 1
            if (held_loss := held_out_losses(factors).sum()) < least:
                best, least, waited = factors, held_loss, 0
            if waited == PATIENCE:
                break

    def shrunk(share: float) -> Tensor:
        factors = best * share
        factors[..., 1 : 1 + rank] = best[..., 1 : 1 + rank]  # u . v is scaled once, through v
        return factors

    trips, significant_gains = np.bincount(group, (stays + moved).numpy()), {0.0: 0.0}
    for share in SHARES:
        gains = gravity - held_out_losses(shrunk(share))
        if gains.sum() > LEAST_Z_SCORE * np.linalg.norm(gains - trips * gains.sum() / total):
            significant_gains[share] = gains.sum()
    share = max(significant_gains, key=significant_gains.__getitem__)
    ends = np.cumsum([1, rank, n_pair, rank, n_pair])
    stay, u, a, v, b, alpha = np.split(shrunk(share).numpy(), ends, axis=2)
    return {
        "stay": stay.mean(axis=0)[:, 0],
        "alpha": alpha.mean(axis=0)[:, 0],
        "a": a.mean(axis=0),
        "b": b.mean(axis=0),
        "u": np.hstack(list(u)),  # side by side, so that u . v is the mean over the folds
        "v": np.hstack(list(v)) / n_folds,
    }, share
