"""A model's top-k predictions, for many queries at once."""

import numpy as np
import pandas as pd

from mobility_core.dataset import Dataset, Queries
from mobility_core.evaluation.scoring import distinct_queries, held_out_queries
from mobility_core.models import Model


def likeliest(model: Model, queries: Queries, top: int, only_new: bool = False) -> pd.DataFrame:
    """A row per `query` and `rank`, up to `top`: the number of the `cell`, and its `probability`.

    With `only_new`, cells that the person has visited are left out. `chance_of_new` is then the
    total probability of the remaining cells, and `if_new` is this cell's share of that total.
    """
    top, tables = min(top, len(model.domain.cells)), []
    for run, block in model.blocks(queries):
        if only_new:
            block = block.copy()
            block[queries.sequences.visited(queries.rows[run])] = np.nan  # NaN is sorted last.
        best = np.argpartition(-block, top - 1, axis=1)[:, :top]
        order = np.lexsort((best, -np.take_along_axis(block, best, axis=1)))
        best = np.take_along_axis(best, order, axis=1)
        query, position = np.indices(best.shape).reshape(2, -1)
        table = {
            "query": run.start + query,
            "rank": position + 1,
            "cell": best.ravel(),
            "probability": np.exp(block[query, best.ravel()], dtype=float),
        }
        if only_new:
            chance = np.nansum(np.exp(block, dtype=float), axis=1)[query]
            table |= {"if_new": table["probability"] / chance.clip(1e-300), "chance_of_new": chance}
        tables.append(pd.DataFrame(table))
    found = pd.concat(tables, ignore_index=True)
    return found.dropna(ignore_index=True) if only_new else found


def guesses(model: Model, data: Dataset, elapsed_known: bool, top: int) -> pd.DataFrame:
    """A row per held-out target: the ids of the `top` `guesses`, and their `probabilities`."""
    queries, query = distinct_queries(model, held_out_queries(data, elapsed_known=elapsed_known))
    table = likeliest(model, queries, top)
    columns = {"guesses": data.cells.ids[table["cell"]], "probabilities": table["probability"]}
    lists = {name: [*each.to_numpy().reshape(len(queries), -1)] for name, each in columns.items()}
    return pd.DataFrame(lists).iloc[query].reset_index(drop=True)
