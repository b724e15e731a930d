"""Simulated people who may be shared, and their file of check-ins."""

from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility_core import analysis
from mobility_core.analysis import Simulation
from mobility_core.exports.disclosure import StandIns
from mobility_core.exports.formats import write_csv
from mobility_core.exports.spreadsheets import as_text
from mobility_core.models import Model
from mobility_core.progress import Progress

ROWS_AT_ONCE = 250_000


def shareable_people(
    model: Model, people: int, days: float | None, seed: int, everything: bool, progress: Progress
) -> Simulation:
    """Draw people from a fitted `simulator`, and pass them through `disclosure`."""
    if everything:
        drawn = analysis.simulate(model, people, days, seed, progress)
        return replace(drawn, notes=[*drawn.notes, StandIns.WAIVED])
    stand_ins = StandIns(model.domain)
    drawn = analysis.simulate(model, people, days, seed, progress, start_in=stand_ins.covered)
    moved, note = stand_ins.apply(drawn.people, seed)
    moved = replace(moved, utc_offset_min=drawn.offsets_min[moved.cell])
    return replace(drawn, people=moved, notes=[*drawn.notes, note])


def write_checkins(simulation: Simulation, file: IO[bytes]) -> None:
    """The table of `Simulation.to_frame` as CSV, with its times in ISO 8601."""
    ids = as_text(simulation.domain.cells.ids.to_series()).to_numpy()
    rows = simulation.to_frame()

    def table(part: pd.DataFrame) -> pa.Table:
        time = np.datetime_as_string(part["time"].to_numpy("datetime64[s]"), timezone="UTC")
        return pa.table(dict(part.assign(time=time, cell=ids[part["cell"].cat.codes]).items()))

    parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    write_csv(map(table, parts), file)
