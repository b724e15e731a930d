"""The deterrence curves of trips between zones, which a saved model keeps."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from mobility_core.dataset.cell_counts import count_pairs, learned_rows
from mobility_core.dataset.domain import Domain
from mobility_core.flows.deterrence import Curve, calibration_sample, fit_curves

if TYPE_CHECKING:
    from mobility_core.dataset.dataset import Dataset


def counted_curves(data: "Dataset", domain: Domain) -> list[Curve]:
    """Fitted to the counts before rare pairs are smoothed, which would lend them its own curve."""
    rows, every = learned_rows(data), np.arange(len(domain.cells))
    origins = calibration_sample(np.unique(rows.origin), len(every))
    pairs = count_pairs(data, rows[np.isin(rows.origin, origins)])
    trips = csr_array((pairs.robust, (pairs.origin, pairs.destination)), (len(every),) * 2)
    return fit_curves(trips[origins].toarray(), domain.move_costs(origins, every))
