"""The interface that every model offers."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset, Domain, Queries
from mobility_core.progress import Progress, silent, stage

BLOCK_ENTRIES = 1 << 19  # queries x cells held at once
BASE_SHARE = 0.5  # of the progress bar, for a simpler model that has to be fitted first

# Takes a slice of the queries (a "run"), and returns their log-probabilities: (queries, cells).
Scorer = Callable[[slice], Floats]

# The user's model classes, by name. A model's file holds only the name, so loading runs no code.
OWN_CLASSES: dict[str, type["Model"]] = {}


@dataclass(eq=False)
class Model(ABC):
    """A probability distribution over the next cell. Subclass it to score a model of your own.

    A model is a dataclass whose fields are its settings. A subclass writes `_fit(data, progress)`,
    and `_scorer(queries)`, which returns a function from a slice of the queries to their
    log-probabilities, (queries, cells). What it learns goes in attributes that end in an
    underscore: numbers, arrays, or dicts of arrays. Those are what gets saved.

    Your class may declare, as plain attributes, what it needs and offers:

    needs               what the data set must have: "transitions" (the default), "sequences" or
                        "attributes"
    uses_history        False if it reads only the current cell, which makes scoring quicker
    uses_elapsed        False if it ignores the time until the next check-in
    answers_for_places  False if it cannot predict without a person, and so has no flows to export
    """

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("mobility_core."):
            OWN_CLASSES[cls.__name__] = cls

    def fit(self, data: Dataset, progress: Progress = silent, base: "Model | None" = None) -> Self:
        """Learn from every row that the protocol does not hold out for testing.

        `base` is this model's `simpler` form, if that is already fitted on the same data.
        """
        self.__dict__ = asdict(self)  # nothing learned or cached from an earlier fit is kept
        self.domain: Domain = data.domain
        if (simpler := self.simpler()) and base is None:
            base = simpler.fit(data, stage(progress, 0, BASE_SHARE))
            progress = stage(progress, BASE_SHARE, 1)
        if base:
            vars(self).update(base.learned())
        started = time.perf_counter()
        self._fit(data, progress)
        self.fit_seconds_: float = (
            time.perf_counter() - started + (base.fit_seconds_ if base else 0)
        )
        return self

    def simpler(self) -> "Model | None":
        """The simpler model, if any, that is fitted first to give this one a warm start."""
        return None

    def learned(self) -> dict[str, Any]:
        """The attributes that `fit` set and that are saved, by name."""
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def blocks(self, queries: Queries) -> Iterator[tuple[slice, Floats]]:
        """Yield slices of the queries with their log-probabilities, so that memory stays flat."""
        scorer = self._scorer(queries)
        return (
            (run, self._among_reachable(scorer(run), queries.sources[run]))
            for run in self._runs(queries)
        )

    def _among_reachable(self, log_probabilities: Floats, sources: Ints) -> Floats:
        """Renormalise each row over the cells that can be reached from its source."""
        if not self.domain.has_barriers:
            return log_probabilities
        reachable = self.domain.reachable(sources, np.arange(len(self.domain.cells)))
        # A model that rules out all such cells spreads its trips evenly among them.
        return log_softmax(np.where(reachable, log_probabilities.clip(-1e4), -np.inf), axis=1)

    def log_probabilities(self, queries: Queries) -> Floats:
        """The log-probability of each next cell, for all queries at once: (queries, cells)."""
        return np.concatenate([block for _, block in self.blocks(queries)])

    def toward(self, queries: Queries, cell: int) -> Floats:
        """One cell's log-probability, for each query."""
        return np.concatenate([block[:, cell].copy() for _, block in self.blocks(queries)])

    def _runs(self, queries: Queries) -> list[slice]:
        size = max(BLOCK_ENTRIES // max(len(self.domain.cells), 128), 1)
        return [slice(n, min(n + size, len(queries))) for n in range(0, len(queries), size)]

    @property
    def n_parameters(self) -> int:
        """The number of parameters. By default, it is the size of everything that was learned."""
        return sum(np.size(each) for name, each in self.learned().items() if name != "fit_seconds_")

    @abstractmethod
    def _fit(self, data: Dataset, progress: Progress) -> None: ...

    @abstractmethod
    def _scorer(self, queries: Queries) -> Scorer:
        """Do the work that the queries share, once, and return a function to score them."""
