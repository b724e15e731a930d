"""Array types and helpers. Shapes are given where an array is declared."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.str_]
Shapes = NDArray[np.object_]  # Shapely geometries, which put longitude first


def renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """`np.unique` with its inverse, for cells or people: it needs no sort, and far less memory."""
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[numbers]


def sum_by(group: Ints, values: ArrayLike, n_groups: int = 0) -> Floats:
    """The sum of `values` in each group. Unlike `np.bincount`'s, it is of floats even if empty."""
    return np.bincount(group, np.asarray(values, float), n_groups).astype(float)


def whole(trips: ArrayLike) -> Ints:
    """Rounded up, so that a fraction of a trip still shows as one."""
    return np.ceil(np.round(np.asarray(trips), 6)).astype(int)
