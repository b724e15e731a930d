"""Dividing places into contiguous regions, so that few people cross between them.

Adjoining groups are merged, the weakest border first. At each of a series of counts, single places
then move to the region whose flows are most like theirs (a degree-corrected block model).
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from mobility_core.analysis.areas import contiguous_parts, smooth_labels
from mobility_core.analysis.regionalisation.borders import fit_gravity
from mobility_core.analysis.regionalisation.nodes import Nodes
from mobility_core.arrays import Bools, Floats, Ints

EARLY_COUNTS = (60, 40, 28, 20)  # at which places move, before any count that is asked for
PSEUDO_PEOPLE = 3.0  # added to those seen and those expected, so that a thin ratio is near 1
COHESION = 1.5
SIZE_EXPONENT = 0.6  # at 0 the highest borders would remain, and at 1 the busiest
SMALLEST_SHARE = 0.005  # of the places, in a region; and it has three at least
LEAST_INSIDE = 0.1  # of the moves from or to a region, the share that lie within it


class Contacts(NamedTuple):
    """The people seen between each two nodes, either way, and those expected with no borders."""

    seen: Floats
    expected: Floats
    adjacent: csr_array

    @classmethod
    def of(cls, nodes: Nodes, people: Floats, labels: Ints | None = None) -> Self:
        """With `labels`, the cost of distance is fitted allowing for those regions' borders."""
        expected = fit_gravity(people, nodes.rings, labels).without_bonus(nodes.rings)
        seen, expected = people + people.T, expected + expected.T
        scale, busy = np.ones(len(seen), np.float32), seen.sum(axis=1) + 1e-3
        for _ in range(20):
            scale = np.sqrt(scale * busy / (expected @ scale + 1e-12))
        return cls(seen, expected * np.outer(scale, scale), nodes.adjacent)

    def between(self, labels: Ints) -> tuple[Floats, Floats]:
        """Seen and expected, as (groups, groups)."""
        member = _membership(labels)
        return member.T @ self.seen @ member, member.T @ self.expected @ member

    def are_regions(self, labels: Ints) -> bool:
        """Whether every group is large enough, and keeps enough of its moves."""
        seen, _ = self.between(labels)
        inside = seen.diagonal() / (seen.sum(axis=1) + 1e-9)
        return not self._falls_short(np.bincount(labels), inside).any()

    def _falls_short(self, size: Ints, inside: Floats | float) -> Bools:
        return (size < max(SMALLEST_SHARE * len(self.seen), 3)) | (inside < LEAST_INSIDE)

    def log_likelihood(self, chances: Floats) -> Floats:
        """Of each node in each region, given the others' `chances`: (nodes, regions)."""
        seen, expected = self.seen @ chances, self.expected @ chances
        ratio = _ratio(chances.T @ seen, chances.T @ expected)
        return seen @ np.log(ratio) - seen.sum(axis=1)[:, None] * np.log(expected @ ratio + 1e-12)

    def merged(self, labels: Ints, count: int) -> Ints:
        """Split the groups into their contiguous parts, and merge those until `count` remain."""
        labels = contiguous_parts(labels, self.adjacent)
        seen, expected = (each.astype(float) for each in self.between(labels))
        member = _membership(labels)
        adjoin = (member.T @ self.adjacent @ member).toarray()
        np.fill_diagonal(adjoin, 0)
        size, busy = np.bincount(labels), seen.sum(axis=1) + 1e-9

        def is_no_region(a: Ints | int) -> Bools:
            inside = seen[a, a] / busy[a] if count < min(EARLY_COUNTS) else 1
            return self._falls_short(size[a], inside)

        def cost_of(a: Ints | int, b: Ints) -> Floats:
            """The log of how much rarer trips across are than trips within, weighted by size.

            Groups that cannot be regions are merged first, and those across an ocean last.
            """
            across, in_a, in_b = (
                np.log(_ratio(seen[i, j], expected[i, j])) for i, j in ((a, b), (a, a), (b, b))
            )
            weight = (1 + busy[a] * busy[b] / (busy[a] + busy[b])) ** SIZE_EXPONENT
            first, last = is_no_region(a) | is_no_region(b), adjoin[a, b] < 0.5
            return ((in_a + in_b) / 2 - across) * weight - 1e9 * first + 1e6 * last

        cost = np.full(seen.shape, np.inf)
        cost[adjoin > 0] = cost_of(*np.nonzero(adjoin))
        cheapest = cost.min(axis=1)
        for _ in range(len(size) - count):
            kept = int(cheapest.argmin())
            gone = int(cost[kept].argmin())
            labels[labels == gone] = kept
            for sums in (size, busy, adjoin, adjoin.T, seen, seen.T, expected, expected.T):
                sums[kept] += sums[gone]
            adjoin[gone] = adjoin[:, gone] = adjoin[kept, kept] = 0
            others = np.flatnonzero(adjoin[kept])
            cost[gone] = cost[:, gone] = np.inf
            cost[kept, others] = cost[others, kept] = cost_of(kept, others)
            changed = np.r_[kept, gone, others]
            cheapest[changed] = cost[changed].min(axis=1)
        return np.unique(labels, return_inverse=True)[1]


def partitions(
    nodes: Nodes, people: Floats, plain: Contacts, counts: Iterable[int]
) -> dict[int, Ints]:
    """For each count, the nodes' regions.

    `people` went from each node to each other, and `plain` are their `Contacts`.
    """
    # Long trips cross more borders, so a curve fitted with none blames distance for them.
    # A first, fine division gives a truer curve.
    rough = plain.merged(np.arange(len(nodes)), min(24, len(nodes) // 4 + 1))
    contacts = Contacts.of(nodes, people, rough)
    labels: Ints = np.arange(len(nodes))
    found = {}
    for count in sorted({*EARLY_COUNTS, *counts}, reverse=True):
        labels = contacts.merged(labels, count)
        if 2 * count <= len(labels):  # or most regions would have no trips within them
            moved = smooth_labels(labels, contacts.log_likelihood, nodes.adjacent, COHESION)
            if (moved := contacts.merged(moved, count)).max() == labels.max():
                labels = moved
        found[count] = labels
    return {count: found[count] for count in counts}


def _membership(labels: Ints) -> csr_array:
    return eye_array(labels.max() + 1, dtype=np.float32, format="csr")[labels]


def _ratio(seen: Floats, expected: Floats) -> Floats:
    return (seen + PSEUDO_PEOPLE) / (expected + PSEUDO_PEOPLE)
