"""Scores a model that runs in another program, through a file of rows and one of predictions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.arrays import Floats
from mobility_core.checkins import ReadOptions
from mobility_core.checkins.quantities import quantity
from mobility_core.checkins.sources.union import open_table
from mobility_core.dataset import Dataset, Part, Queries
from mobility_core.errors import InputError
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.tables import log
from mobility_core.progress import Progress


def rows_table(data: Dataset) -> pd.DataFrame:
    """Every check-in, in order of person and time, for training a model in another program.

    The columns are `row`, `user`, `time` (UTC), `utc_offset_min`, `cell`, `lat` and `lon` (of the
    cell), `linked` (to the row before), `part` (train, validation or test) and `target`, which is
    true of the rows to predict. Counts have a row per pair instead, with its `origin`, its
    destination `cell` and its `trips`, and a `user` only if the file gives one. There is no `time`
    if the file has none.
    """
    rows, cells = data.sequences, data.cells
    table = {
        "row": np.arange(len(rows)),
        "user": rows.users[rows.person],
        "time": rows.times,
        "utc_offset_min": rows.utc_offset_min,
        "cell": cells.ids[rows.cell],
        "lat": cells.lat[rows.cell],
        "lon": cells.lon[rows.cell],
        "linked": rows.linked,
        "part": np.array([part.name.lower() for part in Part])[data.parts],
        "target": np.isin(np.arange(len(rows)), data.targets(Part.TEST)),
    }
    if rows.category is not None:
        table["category"] = pd.Categorical.from_codes(rows.category, rows.categories)
    frame = pd.DataFrame(table)
    if not data.checkins.has_times:
        frame = frame.drop(columns=["time", "utc_offset_min"])
    if data.checkins.is_counts:
        frame = frame.assign(origin=frame["cell"].shift(), trips=data.weights)[rows.linked]
        return frame.drop(columns="linked" if data.checkins.has_people else ["linked", "user"])
    return frame


@dataclass(eq=False)
class Predictions(Model):
    """A table of `row`, `cell` and `probability`, for the targets of `rows_table`.

    The cells that a row leaves out share the rest of its probability equally.
    """

    path: Path

    def _fit(self, data: Dataset, progress: Progress) -> None:
        if data.horizon:
            raise InputError("A file of predictions cannot be scored with a horizon.")
        table, targets = self._read(), data.targets(Part.TEST)
        cell = data.cells.ids.get_indexer(table["cell"])
        totals = table.groupby("row")["probability"].sum()
        faults = {
            "an unknown cell": table["cell"][cell < 0],
            "no prediction for the row": np.setdiff1d(targets, totals.index),
            "a prediction for what is no target, the row": np.setdiff1d(totals.index, targets),
            "a cell twice in the row": table["row"][table.duplicated(["row", "cell"])],
            "a missing or negative probability in the row": table["row"][
                ~(table["probability"] >= 0)
            ],
            "probabilities that add up to over 1 in the row": totals.index[totals > 1.01],
        }
        for fault, found in faults.items():
            if len(found):
                raise InputError(
                    f"{self.path.name} has {fault} {np.asarray(found)[0]}. It must answer for the "
                    "targets that `--rows` writes with these same options."
                )
        shape = len(data.sequences), len(data.cells)
        self._chances = csr_array((table["probability"] + 1e-30, (table["row"], cell)), shape)

    def _read(self) -> pd.DataFrame:
        with open_table(self.path, ReadOptions()) as table:
            row, cell, probability = map(table.get, ("row", "cell", "probability"))
            if row and cell and probability:
                found = table.fetch(
                    row=quantity(row), cell=cell.label, probability=quantity(probability)
                )
                if (found["row"] % 1 == 0).all():
                    return found.astype({"row": int})
        raise InputError(
            f"{self.path.name} needs the columns row (a whole number), cell and probability."
        )

    def _scorer(self, queries: Queries) -> Scorer:
        def score(run: slice) -> Floats:
            given = self._chances[queries.rows[run] + 1].toarray()
            rest = (1 - given.sum(axis=1)).clip(0) / (given == 0).sum(axis=1).clip(1)
            chances = np.where(given > 0, given, rest[:, None])
            return log(chances / chances.sum(axis=1, keepdims=True))

        return score
