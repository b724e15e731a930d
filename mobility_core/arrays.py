"""Array types. Shapes are given in comments and docstrings where an array is declared."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.str_]
Shapes = NDArray[np.object_]  # Shapely geometries, which put longitude first
