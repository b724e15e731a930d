"""How the fusion network meets the model interface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset, Part, Queries, Sequences
from mobility_core.errors import InputError
from mobility_core.models.base import Model, Scorer
from mobility_core.models.fusion.crowd import Crowd
from mobility_core.models.fusion.evidence import Evidence, gather
from mobility_core.models.fusion.history import History, Recall
from mobility_core.models.fusion.nearness import Nearness
from mobility_core.models.fusion.network import Network, total
from mobility_core.models.fusion.training import BATCH_SIZE, Reader, Trainer
from mobility_core.progress import Progress


@dataclass(eq=False)
class Fusion(Model):
    """log P(j) = distance + desirability + affinity + habits + context, normalised over j.

    The first three are the latent-factor model's terms, with weights that follow the person and
    the moment. The last two come from attention over the person's own check-ins, which are read
    from the query: a new one counts at once. docs/fusion.md gives the equations.
    """

    window: int = 1024  # check-ins read for one prediction
    max_steps: int = 1600

    def __post_init__(self) -> None:
        if min(self.window, self.max_steps) < 1:
            raise InputError("window and max_steps must each be at least 1.")

    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities.

        As in the latent models, the normaliser is counted with distance, and desirability
        averages zero over the cells.
        """
        return self._terms(queries)(slice(None))

    @property
    def n_parameters(self) -> int:
        return sum(weights.size for weights in self.weights_.values())

    def _fit(self, data: Dataset, progress: Progress) -> None:
        progress(0, "Counting where people go")
        learned = data.parts < Part.TEST
        sequences = data.sequences[learned]
        counts = Crowd.count(sequences, self._nearness.neighbours).counts
        self.counts_ = {name: getattr(counts, name) for name in ("data", "indices", "indptr")}
        self._crowd = Crowd(counts)

        train, validation = (
            np.flatnonzero(sequences.linked & (data.parts[learned] == part))
            for part in (Part.TRAIN, Part.VALIDATION)
        )
        if not len(train):
            train, validation = validation, train
        trainer = Trainer(self._reader(sequences), sequences, train, validation, data.seed)
        self._network = trainer.run(
            self._build(trainer.sample(), data.seed), self.max_steps, progress
        )
        self.sharpness_ = trainer.sharpness(self._network)
        self.weights_ = {name: each.numpy() for name, each in self._network.state_dict().items()}

    def _scorer(self, queries: Queries) -> Scorer:
        terms = self._terms(queries)
        return lambda run: np.add.reduce(list(terms(run).values()))

    def _terms(self, queries: Queries) -> Callable[[slice], dict[str, Floats]]:
        read = self._reader(queries.sequences)

        @torch.no_grad()
        def terms(run: slice) -> dict[str, Floats]:
            rows, elapsed_s = queries.rows[run], queries.elapsed_s[run]
            batches = [
                self._network(read(rows[i : i + BATCH_SIZE], elapsed_s[i : i + BATCH_SIZE]))
                for i in range(0, len(rows), BATCH_SIZE)
            ]
            named = {
                name: self.sharpness_ * torch.cat([each[name] for each in batches])
                for name in batches[0]
            }
            named["desirability"] -= named["desirability"].mean(1, keepdim=True)
            named["distance"] -= total(named).logsumexp(1, keepdim=True)
            return {name: term.numpy() for name, term in named.items()}

        return terms

    def _build(self, sample: Evidence, seed: int) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return Network(sample, len(self.domain.rings), self._nearness)

    def _reader(self, sequences: Sequences) -> Reader:
        history = History(sequences, self.domain.rings)

        def read(rows: Ints, elapsed_s: Floats) -> Evidence:
            return gather(Recall(history, rows, elapsed_s, self.window), self._crowd)

        return read

    @cached_property
    def _nearness(self) -> Nearness:
        return Nearness(self.domain.cells)

    @cached_property
    def _crowd(self) -> Crowd:
        data, indices, indptr = (self.counts_[name] for name in ("data", "indices", "indptr"))
        return Crowd(csr_array((data, indices, indptr), (len(indptr) - 1, len(self.domain.cells))))

    @cached_property
    def _network(self) -> Network:
        bare = Queries.from_cells(0, self.domain.end_s)
        network = self._build(self._reader(bare.sequences)(bare.rows, bare.elapsed_s), seed=0)
        network.load_state_dict({name: torch.tensor(each) for name, each in self.weights_.items()})
        return network
