"""Fitting the network, and calibrating it."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from mobility_core.arrays import Floats, Ints
from mobility_core.models.descent import Adam, descend, linear_decay
from mobility_core.models.fusion.evidence import Evidence, Reader
from mobility_core.models.fusion.network import Network, total
from mobility_core.progress import Progress

# Trained on simulated people alone, by tools/pretrain_fusion.py.
STARTING_WEIGHTS = Path(__file__).with_name("starting_weights.npz")

BATCH_SIZE = 128
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.1
EMBEDDING_DECAY = 1.0  # stronger, since most categories have few examples
MOST_EPOCHS = 4
CHECK_EVERY = 250  # steps, where an epoch is longer than that
PATIENCE = 3  # checks
VALIDATION_TARGETS = (512, 2048)  # for the shortest fits, and at most
KNOWN_SHARE = 0.4  # of targets shown with their elapsed time, so that one model serves both cases
LEAST_CHANCE = 0.2  # the lowest probability that a target is drawn in an epoch
# The weight of an auxiliary loss without context and exploration. Those two terms are flexible, and
# could otherwise take over the work of the interpretable ones.
AUXILIARY_WEIGHT = 0.1

Example = tuple[Evidence, Tensor]  # with the column of each cell that came next


def examples(
    reader: Reader, targets: Ints, random: np.random.Generator, chances: Floats | float = 1.0
) -> Iterator[Example]:
    """Endless batches of the target rows. Each epoch draws them anew, by their `chances`."""
    while True:
        drawn = targets[random.random(len(targets)) < chances]
        for rows, elapsed_s in _batches(reader, random.permutation(drawn), random):
            yield reader.example(rows, elapsed_s, random)


def optimise(
    network: Network, batches: Iterable[Example], n_steps: int, learning_rate: float
) -> Iterator[Network]:
    """AdamW at a falling rate. After each step, yields the running average of the weights."""
    table = network.traits.table
    shared = [each for each in network.parameters() if each is not table]
    optimisers = [
        Adam(weights, learning_rate, decoupled_decay=decay, beta2=0.99)
        for weights, decay in ((shared, WEIGHT_DECAY), ([table], EMBEDDING_DECAY))
    ]
    average = deepcopy(network)
    means, latest = list(average.parameters()), list(network.parameters())
    losses = (_loss(network, *batch) for batch in islice(batches, n_steps))
    for step in descend(losses, optimisers, 1.0, linear_decay(n_steps)):
        for mean, each in zip(means, latest, strict=True):
            mean.data.lerp_(each.data, 8 / (step + 7))  # over about the last eighth
        yield average


def _loss(network: Network, evidence: Evidence, truth: Tensor) -> Tensor:
    terms = network(evidence)
    context = terms.pop("context") + terms.pop("exploration")
    rest = total(terms) + evidence.log_weight
    return cross_entropy(rest + context, truth) + AUXILIARY_WEIGHT * cross_entropy(rest, truth)


def fine_tune(
    network: Network,
    reader: Reader,
    train: Ints,
    validation: Ints,
    max_steps: int,
    seed: int,
    progress: Progress,
) -> tuple[Network, float]:
    """Train with early stopping, and return the best network and its calibrated temperature.

    `train` and `validation` are the rows of the reader's sequences that are to be predicted.
    """
    random = np.random.default_rng(seed)
    epoch_steps = -(-len(train) // BATCH_SIZE)
    n_steps = min(max_steps, MOST_EPOCHS * epoch_steps)
    check_every = min(max(epoch_steps, 5), CHECK_EVERY)
    validation_sample = random.permutation(validation)[: np.clip(8 * n_steps, *VALIDATION_TARGETS)]
    validate = _validator(reader, validation_sample, random)
    best, temperature, lowest, bad_checks = network, 1.0, np.inf, 0

    batches = examples(reader, train, random, _sampling_chances(reader, train, validation))
    averages = optimise(network, batches, n_steps, LEARNING_RATE)
    for step, average in enumerate(averages, 1):
        progress(step / n_steps, "Learning how habits and context weigh")
        if not len(validation_sample):
            best = average
        elif step % check_every == 0 or step == n_steps:
            loss, its_temperature = validate(average)
            bad_checks += 1
            if loss < lowest:
                best, temperature, lowest, bad_checks = deepcopy(average), its_temperature, loss, 0
            if bad_checks == PATIENCE:
                break
    return best, temperature


def _sampling_chances(reader: Reader, train: Ints, validation: Ints) -> Floats:
    """Chances under which training targets have about as much history as validation targets.

    Where the future is held out, test queries have longer histories than most training targets.
    """
    position = reader.history.position
    own, wanted = (np.log2(position[rows].clip(1, 512)).astype(int) for rows in (train, validation))
    ratio = ((np.bincount(wanted, minlength=10) + 50) / (np.bincount(own, minlength=10) + 50))[own]
    return (ratio / np.quantile(ratio, 0.8)).clip(LEAST_CHANCE, 1)


def _validator(
    reader: Reader, targets: Ints, random: np.random.Generator
) -> Callable[[Network], tuple[float, float]]:
    """A function that gives a network's full-softmax loss on the targets, and its temperature."""
    batches = list(_batches(reader, targets, random))

    @torch.no_grad()
    def validate(network: Network) -> tuple[float, float]:
        loss = slope = curvature = 0.0  # derivatives in the inverse temperature
        for rows, elapsed_s in batches:
            scores = total(network(reader.ask(rows - 1, elapsed_s))).log_softmax(1)
            given = scores[np.arange(len(rows)), reader.sequences.cell[rows]]
            weighted = scores.exp() * scores
            expected = weighted.sum(1)
            loss -= given.sum().item()
            slope += (expected - given).sum().item()
            curvature += ((weighted * scores).sum(1) - expected**2).sum().item()
        factor = 1 - slope / (curvature + 1)  # a step of Newton's method
        return loss / len(targets), 1 / float(np.clip(factor, 0.5, 1.2))

    return validate


def _batches(
    reader: Reader, targets: Ints, random: np.random.Generator
) -> Iterator[tuple[Ints, Floats]]:
    """The targets in batches of nearly equal size, with elapsed times that may be hidden (NaN)."""
    n_batches = -(-len(targets) // BATCH_SIZE)
    for index in range(n_batches):
        rows = targets[index::n_batches]
        known = random.random(len(rows)) < KNOWN_SHARE
        yield rows, np.where(known, reader.sequences.gap_s[rows], np.nan)
