"""The `Model` that fits, saves and scores the fusion network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import torch

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset, Domain, Part, Queries, Sequences
from mobility_core.errors import InputError
from mobility_core.models.base import Model, Scorer
from mobility_core.models.fusion.categories import Categories
from mobility_core.models.fusion.crowd import Crowd
from mobility_core.models.fusion.evidence import Reader, Surroundings
from mobility_core.models.fusion.kernels import DistanceKernels
from mobility_core.models.fusion.network import Network, total
from mobility_core.models.fusion.peers import Peers
from mobility_core.models.fusion.training import BATCH_SIZE, STARTING_WEIGHTS, fine_tune
from mobility_core.models.weights import load_weights, seeded, weights_of
from mobility_core.progress import Progress
from mobility_core.space.rings import Rings


@dataclass(eq=False)
class Fusion(Model):
    """log P(j) is a sum of named terms, normalised over j. See the package's docstring for each.

    Distance, desirability and affinity are the latent-factor model's terms, with weights that
    follow the person and the moment. Kind of place and similar people suggest where they have yet
    to go. Habits and context come from attention over the person's own check-ins, which are read
    from the query: a new one counts at once.

    A fit counts the crowd, then fine-tunes weights that were trained on simulated people.
    """

    window: int = 1024  # check-ins read for one prediction
    max_steps: int = 1200  # with 0, the pretrained weights are used without fine-tuning

    def __post_init__(self) -> None:
        if self.window < 1 or self.max_steps < 0:
            raise InputError("window must be at least 1, and max_steps at least 0.")

    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities.

        As in the latent models, the normaliser is counted with distance, and desirability
        averages zero over the cells. "kind of place" is there only if the file had categories.
        """
        return self._terms(queries)(slice(None))

    def with_places(self, domain: Domain, position: Ints) -> Self:
        """This fitted model, extended to the cells of `domain`. Its own cells are at `position`.

        No weight belongs to a cell, so the new ones are simply cells that the crowd never visited.
        """
        known, n_cells = self._surroundings, len(domain.cells)
        model = replace(self)
        vars(model).update(self.learned())
        model.domain = domain
        model.counts_ = known.crowd.renumbered(position, n_cells).arrays
        model.peers_ = known.peers.renumbered(position, n_cells).arrays
        model.categories_ = known.categories.renumbered(position, n_cells).arrays
        return model

    @property
    def n_parameters(self) -> int:
        return sum(weights.size for weights in self.weights_.values())

    def _fit(self, data: Dataset, progress: Progress) -> None:
        progress(0, "Counting where people go")
        known = self._surroundings = Surroundings.count(data)
        self.ring_edges_km_ = known.rings.edges_km
        self.counts_, self.peers_ = known.crowd.arrays, known.peers.arrays
        self.categories_ = known.categories.arrays

        network, self.temperature_ = self.untrained_network(data.seed), 1.0
        with np.load(STARTING_WEIGHTS) as start:
            load_weights(network, weights_of(network) | dict(start))
        if self.max_steps:
            learned = data.parts < Part.TEST
            sequences = data.sequences[learned]
            train, validation = (
                np.flatnonzero(sequences.linked & (data.parts[learned] == part))
                for part in (Part.TRAIN, Part.VALIDATION)
            )
            if not len(train):
                train, validation = validation, train
            reader = self._reader(sequences)
            network, self.temperature_ = fine_tune(
                network, reader, train, validation, self.max_steps, data.seed, progress
            )
        self._network, self.weights_ = network, weights_of(network)

    def _scorer(self, queries: Queries) -> Scorer:
        terms = self._terms(queries)
        return lambda run: reduce(np.add, terms(run).values())

    def _terms(self, queries: Queries) -> Callable[[slice], dict[str, Floats]]:
        ask, known = self._reader(queries.sequences).ask, self._surroundings
        sizes = {"kind of place": len(known.categories.names), "similar people": len(known.peers)}
        omitted = {name for name, count in sizes.items() if not count}

        @torch.no_grad()
        def terms(run: slice) -> dict[str, Floats]:
            rows, elapsed_s = queries.rows[run], queries.elapsed_s[run]
            batches = [
                self._network(ask(rows[i : i + BATCH_SIZE], elapsed_s[i : i + BATCH_SIZE]))
                for i in range(0, len(rows), BATCH_SIZE)
            ]
            named = {
                name: torch.cat([each[name] for each in batches]).div_(self.temperature_)
                for name in batches[0]
                if name not in omitted
            }
            named["desirability"] -= named["desirability"].mean(1, keepdim=True)
            named["distance"] -= total(named).logsumexp(1, keepdim=True)
            return {name: term.numpy() for name, term in named.items()}

        return terms

    def untrained_network(self, seed: int) -> Network:
        bare = Queries.from_cells(0, self.domain.end_s)
        sample = self._reader(bare.sequences).ask(bare.rows, bare.elapsed_s)
        with seeded(seed):
            return Network(sample, len(self.ring_edges_km_))

    def _reader(self, sequences: Sequences) -> Reader:
        return Reader(self._surroundings, sequences, self.window)

    @cached_property
    def _surroundings(self) -> Surroundings:
        cells = self.domain.cells
        return Surroundings(
            Rings(cells, self.ring_edges_km_),
            DistanceKernels(cells),
            Crowd(len(cells), **self.counts_),
            Peers(len(cells), **self.peers_),
            Categories(**self.categories_),
        )

    @cached_property
    def _network(self) -> Network:
        return load_weights(self.untrained_network(seed=0), self.weights_)
