"""Open Matrix files: HDF5 with matrices in /data, and lists of zones' ids in /lookup."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mobility_core.arrays import Floats
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sources import limits
from mobility_core.checkins.sources.matrix import HEADER, load_pairs
from mobility_core.checkins.sources.text import STRAY
from mobility_core.errors import InputError

MAGIC = b"\x89HDF"


def matrix_names(path: Path) -> list[str]:
    """The names of the matrices, without the random draws that our exports keep beside `trips`."""
    with _opened(path) as file:
        found = list(file.list_matrices())
    if not found:
        raise InputError("The OMX file holds no matrix. Save it again with one.")
    return [name for name in found if not (name.startswith("draw_") and "trips" in found)]


def load_omx(ledger: Ledger, path: Path, name: str) -> list[str]:
    """Define `part` from a matrix. Zones are numbered from 1 until `lookups` finds their ids."""
    if ledger.omx and ledger.omx[0] != path:
        raise InputError("Only one OMX file can be read at a time. Choose one (--table).")
    values = read_matrix(path, name)
    ledger.omx = path, values.shape
    rows, columns = np.nonzero(np.isfinite(values) & (values != 0))
    cells = pa.table([rows + 1, columns + 1, values[rows, columns].astype(float)], HEADER)
    return load_pairs(ledger, cells)


def read_matrix(path: Path, name: str) -> Floats:
    """The values of a matrix, with infinity in place of the code in its `NA` attribute."""
    with _opened(path) as file:
        matrix = file.data[name]
        if matrix.ndim != 2 or matrix.dtype.kind not in "iufb":
            raise InputError(
                f"'{name}' in the OMX file is not a matrix of rows and columns. Choose another."
            )
        stored = _values(file, matrix)
        code = np.ravel(matrix.attrs.get("NA", np.nan))[:1].astype(float)
    # A code such as 1e20 is rounded in single precision.
    return np.where(stored == (code.astype("f4") if stored.dtype == "f4" else code), np.inf, stored)


def read_lookups(path: Path) -> dict[str, tuple[list[str], str]]:
    """Each lookup's entries as text, and its attribute `dim`, which may tie it to one axis."""
    lookups = {}
    with _opened(path) as file:
        for name in file.list_mappings():
            lookup = file.lookup[name]
            marks = [np.ravel(mark)[0] for k, mark in lookup.attrs.items() if k.lower() == "dim"]
            entries = list(map(_text, _values(file, lookup).ravel().tolist()))
            lookups[name] = entries, "".join(map(_text, marks))
    return lookups


def _values(file: Any, array: Any) -> np.ndarray:
    """Read an HDF5 array, unless it is too large or is stored in another file."""
    if array.external or array.is_virtual or array.file.filename != file.filename:
        raise InputError("The OMX file keeps its numbers in other files. Save it as one file.")
    limits.check_count("The OMX file", "cells", array.size, limits.MOST_MATRIX_CELLS)
    return array[()]


def _text(entry: object) -> str:
    if isinstance(entry, bytes):
        return entry.decode(errors=STRAY).strip()
    return str(entry).removesuffix(".0")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openmatrix  # Slow to import, and most files never need it.

    try:
        with openmatrix.open_file(path) as file:
            yield file
    except InputError:
        raise
    except (OSError, LookupError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError("The file is damaged, or is HDF5 but not OMX. Save it again.") from error
