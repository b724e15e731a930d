"""Testing many places or pairs at once, without finding something by chance."""

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.arrays import Bools


def discoveries(p_values: ArrayLike, weights: ArrayLike, false_rate: float) -> Bools:
    """Which tests pass Benjamini and Hochberg's rule, at a false discovery rate of `false_rate`.

    `weights` share out the risk. Over all possible tests, any left out included, they add up to 1.
    """
    weighted = np.divide(p_values, weights)
    ordered = np.sort(weighted)
    passed = ordered[ordered <= false_rate * np.arange(1, len(ordered) + 1)]
    return weighted <= passed.max(initial=-1)
