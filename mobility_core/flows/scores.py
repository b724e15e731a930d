"""How alike two tables of flows are."""

import numpy as np

from mobility_core.arrays import Floats


def common_part(observed: Floats, modelled: Floats) -> float:
    """The common part of commuters (CPC): 2 sum(min) / (sum + sum). NaN if both are empty."""
    total = observed.sum() + modelled.sum()
    return float(2 * np.minimum(observed, modelled).sum() / total) if total > 0 else np.nan
