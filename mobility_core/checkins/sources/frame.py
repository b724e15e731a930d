"""Load a pandas DataFrame. Its rows are numbered from 1, whatever its index."""

import numpy as np
import pandas as pd

from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sources import limits
from mobility_core.errors import InputError


def load_frame(ledger: Ledger, frame: pd.DataFrame) -> list[str]:
    if frame.empty:
        raise InputError("The table is empty. It needs a row per check-in.")
    limits.check_count("The table", "columns", frame.shape[1], limits.MOST_COLUMNS)
    if hasattr(frame, "geom_type") and frame.crs:  # A GeoDataFrame
        frame = frame.to_crs("OGC:CRS84")
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    fields = {f"c{i}": _for_duckdb(column) for i, (_, column) in enumerate(frame.items())}
    ledger.db.register("frame", pd.DataFrame({"line": np.arange(len(frame)) + 1, **fields}))
    ledger.db.execute("""
        CREATE TABLE records AS SELECT line, COLUMNS(* EXCLUDE line)::TEXT FROM frame;
        CREATE VIEW part AS FROM records
    """)
    has_header = not all(isinstance(name, int) for name in frame.columns)
    return [str(name) if has_header else "" for name in frame.columns]


def _for_duckdb(column: pd.Series) -> pd.Series:
    """Prepare a column for DuckDB, which turns numbers and times into text faster than pandas.

    Other objects are converted here, because DuckDB would guess their types.
    """
    column = column.reset_index(drop=True)
    if column.dtype.kind == "f":
        return column.convert_dtypes()  # Otherwise one missing id would turn the id 7 into 7.0.
    return column if column.dtype.kind in "iubM" else column.astype("str")
