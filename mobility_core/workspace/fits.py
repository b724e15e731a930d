"""The model cache."""

import contextlib
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mobility_core import checksums
from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset
from mobility_core.errors import InputError
from mobility_core.evaluation import evaluate, held_out_queries
from mobility_core.fingerprints import digest
from mobility_core.models import DEFAULT_MODEL, Model, entry_of, load_model, lookup, save_model
from mobility_core.models.base import BASE_SHARE
from mobility_core.models.files import DamagedModelError
from mobility_core.progress import Progress, silent, stage
from mobility_core.storage import atomic_write, delete_file, write_json
from mobility_core.workspace.home import default_home, private_folder, private_lock

FEW_CELLS = 5000  # up to this many, the default model fits in seconds and needs no early form
BRIEF_CELLS, BRIEF_CHECKINS = 500, 300_000  # up to these, it fits faster than a worker starts
SCORING_VERSION = 4  # raise it when `evaluate` changes, to invalidate cached results
# These families have no base model. Calling `simpler` to find that out would import torch.
WITHOUT_BASE = ("network", "fusion", "simulator")


@dataclass(frozen=True, eq=False)
class Fit:
    """The cache entry for one model on one data set. The model need not be fitted yet."""

    name: str
    data: Dataset
    settings: dict[str, Any] = field(default_factory=dict)
    home: Path = field(default_factory=default_home)
    elapsed_known: bool | None = None  # whether scoring gives the time; None: the protocol's
    scored: bool = True  # whether `complete` also scores the model on held-out rows

    @cached_property
    def folder(self) -> Path:
        key = digest([self.data.fingerprint, self._key_parts])
        return private_folder(self.home, *fits_of(self.data.checkins), f"{self.name}-{key}")

    @property
    def _key_parts(self) -> list[Any]:
        """The name, version and settings of the model and, recursively, of its base model."""
        base = self._base
        return [self.name, lookup(self.name).version, self.settings, base and base._key_parts]

    @cached_property
    def _base(self) -> "Fit | None":
        """The fit of the model's `simpler` form, which warm-starts it, if it has one."""
        entry = lookup(self.name)
        if entry.family in WITHOUT_BASE or not (simpler := entry.create(**self.settings).simpler()):
            return None
        defaults = asdict(type(simpler)())
        settings = {
            name: value for name, value in asdict(simpler).items() if value != defaults[name]
        }
        return Fit(entry_of(simpler).name, self.data, settings, self.home)

    @property
    def early(self) -> "Fit | None":
        """A quicker fit that can answer until this one is done, if this one is slow."""
        if self.settings:
            return None
        if self.name == DEFAULT_MODEL and len(self.data.cells) > FEW_CELLS:
            return replace(self, name="latent", scored=False)
        settings = lookup(self.name).early
        return replace(self, settings=settings, scored=False) if settings else None

    @property
    def is_brief(self) -> bool:
        """Whether fitting takes less time than starting a worker process."""
        if self.data.checkins.n_checkins > BRIEF_CHECKINS:
            return False
        if self.name == DEFAULT_MODEL and not self.settings:
            return len(self.data.cells) <= BRIEF_CELLS
        return self.settings == {"max_steps": 0} and not self.scored

    @property
    def is_done(self) -> bool:
        """Whether `complete` has nothing left to compute."""
        return self.model_path.exists() and self.last_path.exists()

    @property
    def obstacle(self) -> str | None:
        """Why the model cannot be fitted on this data, or None if it can."""
        return lookup(self.name).obstacle(self.data)

    def load(self) -> Model | None:
        """The cached model, or None. A damaged file, or one of another model, is deleted."""
        if not self.model_path.exists():
            return None
        with contextlib.suppress(DamagedModelError):
            model = load_model(self.model_path)
            if entry_of(model).name == self.name and model.domain.cells.tiling == self.data.tiling:
                model.domain.rings.cells = self.data.cells  # the user may have renamed places
                return model
        delete_file(self.model_path)
        return None

    def model(self, progress: Progress = silent) -> Model:
        """Load the model from the cache, or else fit it and store it there."""
        if self.obstacle:
            raise InputError(self.obstacle)
        if model := self.load():
            return model
        # A second process that wants the same fit waits here, and then finds it done.
        with private_lock(self.folder):
            if model := self.load():
                return model
            for outdated in self.folder.glob("results-*"):
                delete_file(outdated)
            write_json(self.folder.with_name("about.json"), self.data.checkins.overview)
            model = self._fit(progress)
            save_model(model, self.model_path)
            return model

    def _fit(self, progress: Progress) -> Model:
        model = lookup(self.name).create(**self.settings)
        if (base := self._base) is None:
            return model.fit(self.data, progress)
        share = 0 if base.model_path.exists() else BASE_SHARE
        return model.fit(
            self.data, stage(progress, share, 1), base.model(stage(progress, 0, share))
        )

    def results(self, progress: Progress = silent) -> pd.DataFrame:
        """The cached result of `evaluate`, which has a row for each held-out target."""
        with contextlib.suppress(FileNotFoundError):
            if self.model_path.exists() and checksums.is_intact(self.results_path):
                return pd.read_parquet(self.results_path)
        held_out_queries(self.data)  # raises before the slow fit if there is nothing to score
        model = self.model(stage(progress, 0, 0.9))
        results = evaluate(
            model, self.data, stage(progress, 0.9, 1), elapsed_known=self.elapsed_known
        )
        table = pa.Table.from_pandas(results)
        metadata = table.schema.metadata | {checksums.KEY: checksums.BLANK}
        with atomic_write(self.results_path) as partial:
            pq.write_table(table.replace_schema_metadata(metadata), partial)
            checksums.stamp(partial)
        return results

    def complete(self, progress: Progress = silent) -> None:
        """Fit the model, and score it too if `scored` is set and there are held-out rows."""
        if self.last_path == self.model_path:
            self.model(progress)
        else:
            self.results(progress)

    @property
    def last_path(self) -> Path:
        """The last file that `complete` writes."""
        tested = self.scored and self.data.protocol != "all"
        return self.results_path if tested else self.model_path

    @property
    def model_path(self) -> Path:
        return self.folder / "model.npz"

    @property
    def results_path(self) -> Path:
        known = (
            self.data.holdout.elapsed_known if self.elapsed_known is None else self.elapsed_known
        )
        told = known and lookup(self.name).uses_elapsed
        return self.folder / f"results-{'timed' if told else 'untimed'}-{SCORING_VERSION}.parquet"


def fits_of(checkins: CheckIns) -> tuple[str, str]:
    """The path, within the workspace, of the folder for all models of these check-ins."""
    return "fits", checkins.fingerprint[:20]
