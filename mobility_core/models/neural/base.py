"""The `Model` that fits, saves and scores a sequence network."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints, Texts
from mobility_core.dataset import Dataset, Part, Queries, Sequences
from mobility_core.models.base import Model, Scorer
from mobility_core.models.neural.devices import CPU, on_best_device
from mobility_core.models.neural.training import Network, Schedule, Trainer
from mobility_core.models.neural.windows import Windows
from mobility_core.models.weights import seeded, weights_of
from mobility_core.progress import Progress, stage

MOST_PERSONAL_WEIGHTS = 50_000_000  # people x cells; beyond it, the least active people get none
STATES_AT_ONCE = 16_384


@dataclass(eq=False)
class NetworkModel(Schedule, Model):
    """A subclass builds its `Network`. Weights are kept as NumPy arrays, so they load anywhere."""

    @abstractmethod
    def _build(self) -> Network:
        """An untrained network for `self.domain` and `self.users_`."""

    def _pretrain(self, network: Network, data: Dataset, progress: Progress) -> None:
        """Set any weights that are learned before training starts."""

    def _schedule(self) -> Schedule:
        return self

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.users_: Texts = self._most_active_users(data)
        trainer = on_best_device(partial(self._train, data), progress)
        self._network = trainer.network.to(CPU).eval()  # predictions need no GPU
        self.size_ = sum(weights.numel() for weights in self._network.parameters())
        self.epoch_seconds_ = trainer.epoch_seconds
        self.weights_ = weights_of(self._network)

    def _train(self, data: Dataset, device: torch.device, progress: Progress) -> Trainer:
        train, validation = data.targets(Part.TRAIN), data.targets(Part.VALIDATION)
        if not len(train):
            train, validation = validation, train
        with seeded(data.seed, gpus=[] if device == CPU else [device]):
            network = self._build().to(device)
            # Starting from popularity saves the many steps that it takes to learn it.
            arrivals = np.bincount(data.sequences.cell[train], minlength=len(self.domain.cells))
            log_shares = np.log(arrivals + 0.5)
            network.output.bias.data.copy_(torch.as_tensor(log_shares - log_shares.mean()))
            self._pretrain(network, data, stage(progress, 0, 0.03))
            person = self._person(data.sequences)
            trainer = Trainer(network, self._schedule(), data.sequences, person, data.seed)
            # The validation rows are people's most recent, so training ends with a pass over them.
            latest = validation if data.holdout.learns_validation else validation[:0]
            trainer.run(train, validation, latest, stage(progress, 0.03, 1))
        return trainer

    def _most_active_users(self, data: Dataset) -> Texts:
        """The people who get weights of their own, sorted."""
        learned = data.sequences.person[data.targets(*data.holdout.learned)]
        people, n_targets = np.unique(learned, return_counts=True)
        most = MOST_PERSONAL_WEIGHTS // len(self.domain.cells)
        return np.sort(data.users[people[np.argsort(-n_targets, kind="stable")[:most]]])

    def _person(self, sequences: Sequences) -> Ints:
        """Each row's person as an index into the personal weights, or 0 if they have none."""
        return sequences.people_among(self.users_) + 1

    @cached_property
    def _network(self) -> Network:
        with seeded(0):  # Building it on the "meta" device would import torch's compiler.
            network = self._build()
        weights = {name: torch.from_numpy(each) for name, each in self.weights_.items()}
        network.load_state_dict(weights, assign=True)  # with no copy, since they can be large
        return network.eval()

    def _scorer(self, queries: Queries) -> Scorer:
        sequences, person = queries.sequences, self._person(queries.sequences)
        run_size = self._runs(queries)[0].stop
        page_size = -(-STATES_AT_ONCE // run_size) * run_size  # so that no run spans two pages

        @lru_cache(maxsize=1)
        def read(page: int) -> Tensor:
            rows = queries.rows[page * page_size :][:page_size]
            windows = Windows.for_scoring(sequences, rows, self.window)
            groups = windows.groups(4096)
            batches = (windows.batch(group, sequences, person, CPU) for group in groups)
            states = torch.cat([self._network.read(batch) for batch in batches])
            return states[np.concatenate(groups).argsort()]

        @torch.no_grad()
        def score(run: slice) -> Floats:
            people = torch.as_tensor(person[queries.rows[run]])
            page, first = divmod(run.start, page_size)
            states = read(page)[first : first + len(people)]
            return self._network.logits(states, people).log_softmax(1).numpy()

        return score

    @property
    def n_parameters(self) -> int:
        return self.size_
