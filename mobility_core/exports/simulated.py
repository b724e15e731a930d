"""Simulated people's file of check-ins."""

from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility_core.analysis import Simulation
from mobility_core.exports.formats import write_csv
from mobility_core.exports.spreadsheets import as_text

ROWS_AT_ONCE = 250_000


def write_checkins(simulation: Simulation, file: IO[bytes]) -> None:
    """The table of `Simulation.to_frame` as CSV, with its times in ISO 8601."""
    ids = as_text(simulation.domain.cells.ids.to_series()).to_numpy()
    rows = simulation.to_frame()

    def table(part: pd.DataFrame) -> pa.Table:
        time = np.datetime_as_string(part["time"].to_numpy("datetime64[s]"), timezone="UTC")
        places = {name: ids[part[name].cat.codes] for name in ("cell", "home")}
        return pa.table(dict(part.assign(time=time, **places).items()))

    parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    write_csv(map(table, parts), file)
