"""Choosing the number of regions, by how well they predict the moves of other people."""

from dataclasses import replace

import numpy as np

from mobility_core.analysis.regionalisation.nodes import Nodes
from mobility_core.analysis.regionalisation.partition import PSEUDO_PEOPLE, Contacts, partitions
from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Transitions
from mobility_core.progress import Progress

FOLDS = 3
MOST_REGIONS = 16
LEAST_GAIN = 0.003  # nats per move, without which there is one region
SURE = 3.0  # standard errors by which there must be a gain at all
NEARLY = 0.95  # of the best gain, which is enough for fewer regions


def candidates(nodes: Nodes) -> range:
    return range(1, max(min(MOST_REGIONS, len(nodes) // 4), 1) + 1)


def choose_count(
    nodes: Nodes, people: Transitions, random: np.random.Generator, progress: Progress
) -> int:
    """The fewest regions that predict nearly as well as the best, or within a standard error of it.

    `people` has a row for each person and pair of nodes. A `person` of -1 stands for as many
    different people as the row's `count`.
    """
    anonymous = people.person.min(initial=0) < 0
    if anonymous:
        shares = random.multinomial(people.count.astype(int), [1 / FOLDS] * FOLDS).T
    else:
        fold = random.permutation(people.person.max(initial=0) + 1) % FOLDS
        shares = np.eye(FOLDS, dtype=int)[:, fold[people.person]]
    gains, weights = [], []
    for number, share in enumerate(shares):
        progress(number / FOLDS, "Choosing the number of regions")
        others = nodes.matrix(replace(people, count=people.count - share))
        held_out = replace(people, count=share)[share > 0]
        training = Contacts.of(nodes, others)
        found = partitions(nodes, others, training, candidates(nodes))
        # The independent units are people, or else single trips, of which a row has several.
        unit = np.arange(len(held_out)) if anonymous else held_out.person
        gains.append(
            [np.bincount(unit, _gains(training, each, held_out)) for each in found.values()]
        )
        weights.append(held_out.count if anonymous else np.ones(len(gains[-1][0])))
    gain, weight = np.hstack(gains), np.hstack(weights)

    total = gain @ weight
    best = int(total.argmax())
    error = np.sqrt([(gain[best] - each) ** 2 @ weight for each in gain])
    if total[best] <= max(SURE * error[0], LEAST_GAIN * people.count.sum()):
        return 1
    return int(np.argmax(total >= np.minimum(total[best] - error, NEARLY * total[best]))) + 1


def _gains(training: Contacts, labels: Ints, held_out: Transitions) -> Floats:
    """The log of each held-out move's chance with these borders, over that with none."""
    seen, expected = training.between(labels)
    scale, bonus = np.ones((2, len(seen)))
    for _ in range(30):
        factor = 1 + np.diag(bonus - 1)
        scale = np.sqrt(scale * (seen.sum(axis=1) + 1) / ((expected * factor) @ scale + 1))
        due = expected.diagonal() * scale**2
        bonus = np.maximum((seen.diagonal() + PSEUDO_PEOPLE) / (due + PSEUDO_PEOPLE), 1)
    factor = (1 + np.diag(bonus - 1)) * scale  # (region of origin, of destination)
    reach = training.expected @ np.eye(len(seen), dtype=np.float32)[labels] + 1e-12
    log_z = np.log((reach * factor[labels]).sum(axis=1) / reach.sum(axis=1))
    origin, destination = held_out.origin, held_out.destination
    return np.log(factor)[labels[origin], labels[destination]] - log_z[origin]
