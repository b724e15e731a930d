"""The fewest cells that hold the next place with a chosen probability."""

import numpy as np

from mobility_core.arrays import Bools, Floats
from mobility_core.errors import InputError


def likely_sets(log_probabilities: Floats, level: float = 0.8) -> Bools:
    """For each row of (queries, cells), the likeliest cells whose total comes closest to `level`.

    Always taking the cell that crosses `level` would overshoot it by half a cell on average, so
    that cell joins only if at least half of it is needed. A set is never empty: where one cell is
    likelier than `level`, the set holds more than was asked.
    """
    if not 0 < level < 1:
        raise InputError(f"The probability of a set must lie between 0 and 1, not {level}.")
    order = np.argsort(-log_probabilities, axis=1, kind="stable")
    chance = np.exp(np.take_along_axis(log_probabilities, order, axis=1), dtype=float)
    joins = np.cumsum(chance, axis=1) - chance / 2 <= level
    joins[:, 0] = True
    sets = np.empty_like(joins)
    np.put_along_axis(sets, order, joins, axis=1)
    return sets
