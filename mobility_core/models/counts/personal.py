"""Counts of each person's own moves."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from mobility_core.arrays import Floats, Ints, Texts
from mobility_core.dataset import Dataset, Part, Queries
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.markov import Markov
from mobility_core.models.counts.tables import count_table, log, shares
from mobility_core.progress import Progress

MOST_HISTORY = 1000  # check-ins of a person that are counted for one query
MOST_VALIDATION_TARGETS = 10_000


@dataclass(eq=False)
class PersonalMarkov(Model):
    """The MSSRM paper's Markov baseline: each person's raw table, from training rows only.

    From a cell that the person never left, all cells are equally likely.
    """

    def _fit(self, data: Dataset, progress: Progress) -> None:
        moves = data.transitions(by_person=True)
        self.users_: Texts = data.users
        self.situation_: Ints = self._state(moves.person, moves.origin)  # the chain's state
        self.destination_: Ints = moves.destination
        self.count_: Floats = moves.count

    def _state(self, person: Ints, cell: Ints) -> Ints:
        """One number for each pair of a person and the cell that they are in."""
        return person.astype(np.int64) * len(self.domain.cells) + cell

    def _scorer(self, queries: Queries) -> Scorer:
        person = queries.sequences.people_among(self.users_)[queries.rows]
        both = np.r_[self._state(person, queries.sources), self.situation_]
        states, row = np.unique(both, return_inverse=True)
        shape = (len(states), len(self.domain.cells))
        table = count_table(row[len(queries) :], self.destination_, self.count_, shape)

        def score(run: slice) -> Floats:
            counts = table[row[: len(queries)][run]].toarray()
            counts[~counts.any(axis=1)] = 1
            return log(counts / counts.sum(axis=1, keepdims=True))

        return score

    @property
    def n_parameters(self) -> int:
        return len(np.unique(np.c_[self.situation_, self.destination_], axis=0))


@dataclass(eq=False)
class PersonalMix(Markov):
    """A mixture of the person's moves from here, their visits, everyone's moves, and popularity.

    The person's counts come from the history in the query, so it also predicts for new people.
    A component with no counts is left out. The mixture's weights are chosen on validation data.
    """

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.blend_: Floats = np.full(4, 0.25)
        targets = data.targets(Part.VALIDATION)
        if len(targets := targets[:: len(targets) // MOST_VALIDATION_TARGETS + 1]):
            queries = Queries.after(data.sequences, targets - 1)
            # Not `data.transitions(Part.TRAIN)`, which may split by people and count these targets.
            arrived, cell = data.targets(Part.TRAIN), data.sequences.cell
            shape = (len(data.cells), len(data.cells))
            table = count_table(cell[arrived - 1], cell[arrived], np.ones(len(arrived)), shape)
            popularity = shares(table.sum(axis=0))
            # For each component and target: the true cell's probability, and 1 if it has counts.
            right, present = np.ones((2, 4, len(targets)))
            for run in self._runs(queries):
                progress(run.start / len(targets), "Choosing the blend")
                truth = data.sequences.cell[targets[run]]
                right[3, run] = popularity[truth]
                components = _component_distributions(queries, run, table)
                for index, (query, cell, share) in enumerate(components):
                    is_true = cell == truth[query]
                    right[index, run] = np.bincount(query, share * is_true, len(truth))
                    present[index, run] = np.bincount(query, share, len(truth))

            def loss(logits: Floats) -> float:
                blend = softmax(logits)
                return -np.log(blend @ right / (blend @ present)).sum() + 0.1 * logits @ logits

            self.blend_ = softmax(minimize(loss, np.zeros(4)).x)
        self._count_moves(data)

    def _scorer(self, queries: Queries) -> Scorer:
        everywhere = self.blend_[3] * shares(self._table.sum(axis=0))

        def score(run: slice) -> Floats:
            blended = np.tile(everywhere, (len(queries.rows[run]), 1))
            components = _component_distributions(queries, run, self._table)
            for weight, (query, cell, share) in zip(self.blend_, components, strict=False):
                np.add.at(blended.ravel(), query * len(everywhere) + cell, weight * share)
            blended /= blended.sum(axis=1, keepdims=True)
            return log(blended)

        return score


def _component_distributions(
    queries: Queries, run: slice, table: csr_array
) -> list[tuple[Ints, Ints, Floats]]:
    """All the components but popularity, each as sparse entries of (query, cell, probability)."""
    history, rows, sources = queries.sequences, queries.rows[run], queries.sources[run]
    known = np.minimum(rows - history.first[rows] + 1, MOST_HISTORY)
    query = np.repeat(np.arange(len(rows)), known)
    past = np.arange(len(query)) + np.repeat(rows + 1 - np.cumsum(known), known)
    moves = np.flatnonzero(history.linked[past] & (history.cell[past - 1] == sources[query]))
    mover, everyone = query[moves], table[sources].tocoo()
    departures = np.bincount(everyone.row, everyone.data)
    return [
        (mover, history.cell[past[moves]], 1 / np.bincount(mover)[mover]),
        (query, history.cell[past], np.repeat(1 / known, known)),
        (everyone.row, everyone.col, everyone.data / departures[everyone.row]),
    ]
