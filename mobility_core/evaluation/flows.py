"""The flows of held-out zones, as observed and as modelled."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array, vstack

from mobility_core.dataset import Dataset, Domain, Part
from mobility_core.dataset.flows import Release
from mobility_core.evaluation.scoring import held_out_queries, refuse_leaks
from mobility_core.flows.flows import COUNTED
from mobility_core.flows.scores import side_by_side
from mobility_core.models import Model
from mobility_core.models.counts.tables import flow_table


def held_out_flows(model: Model, data: Dataset, balanced: bool = False) -> pd.DataFrame:
    """A row per pair that starts in a held-out zone, for a model that was fitted on `data`.

    The columns are `origin` and `destination` (cell numbers), the `cost` or distance, and the
    `observed` and `modelled` trips. The model shares out each origin's observed total. If
    `balanced`, it is then scaled to each destination's observed total too.
    """
    held_out_queries(data)  # Raises InputError if nothing is held out.
    refuse_leaks(model, data, Part.TEST)
    observed = flow_table(data.transitions(Part.TEST), len(data.cells))
    origins = np.flatnonzero(observed.sum(axis=1))
    blocks = model.blocks(model.domain.ask(origins))
    chances = vstack([csr_array(np.exp(block)) for _, block in blocks], "csr", float)
    chances = eye_array(len(data.cells), format="csr")[origins].T @ chances  # a row for each cell
    return flow_pairs(data.domain, observed, csr_array(chances), balanced)


def flow_pairs(
    domain: Domain, trips: csr_array, chances: csr_array, balanced: bool
) -> pd.DataFrame:
    """The table of `held_out_flows`, from the observed trips and a model's probabilities."""
    observed = Release(domain, None, True, COUNTED).flows(trips)
    arrivals = observed.arrivals if balanced else np.full(len(domain.cells), np.nan)
    modelled = replace(observed, trips=chances).balanced(observed.departures, arrivals)
    return side_by_side(observed, modelled, domain.cost)
