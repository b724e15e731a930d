"""Fits a user's own model without the test answers, and checks it for data leakage."""

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Part, Queries
from mobility_core.errors import InputError
from mobility_core.evaluation.scoring import held_out_queries
from mobility_core.models import Model
from mobility_core.progress import Progress

MOST_TARGETS, MOST_HISTORIES = 2000, 12
SUSPECT_Z = 4.5  # At this z-score, about 3 in a million models with no leak are refused.


def fit_without_leaks(model: Model, data: Dataset, progress: Progress) -> Model:
    """Fit `model` on a copy of `data` that has the held-out rows moved to random cells.

    Raises:
        InputError: The model predicts those random cells, which shows that it learns from held-out
            rows. Or its answer to a query depends on rows that come after the query.
    """
    decoy = _with_random_answers(data)
    fitted, name = model.fit(decoy, progress), type(model).__name__
    if _looks_ahead(fitted, held_out_queries(data)):
        raise InputError(
            f"{name} fails the leak test: its answer changes when the rows after a query are "
            "removed. It may use `queries.sequences` only up to each of `queries.rows`."
        )
    if _knows_the_answers(fitted, decoy):
        raise InputError(
            f"{name} fails the leak test: it learns from held-out rows. Fit on `data.transitions()`"
            ", or on the rows of `data.sequences` where `data.parts` is below 2."
        )
    fitted.domain = data.domain
    return fitted


def _with_random_answers(data: Dataset) -> Dataset:
    decoy = data.variant()
    decoy.query(
        f"""UPDATE visits SET cell = hash(row) % {len(data.cells)} WHERE part = {Part.TEST};
            UPDATE visits SET origin = before FROM (
                SELECT row AS own, lag(cell) OVER (ORDER BY row) AS before FROM visits)
            WHERE row = own AND linked"""
    )
    return decoy


def _looks_ahead(model: Model, queries: Queries) -> bool:
    """Whether the model's answer to a query changes when all later rows are removed."""
    sequences, sample = queries.sequences, _evenly_spaced(len(queries), MOST_HISTORIES)
    rows, first = np.unique(queries.rows[sample], return_index=True)
    elapsed_s = queries.elapsed_s[sample][first]
    together = model.log_probabilities(Queries.after(sequences, rows, elapsed_s))
    for row, elapsed, answer in zip(rows, elapsed_s, together, strict=True):
        try:
            alone = model.log_probabilities(Queries.after(sequences[: row + 1], row, elapsed))[0]
        except IndexError:
            return True
        if not np.allclose(np.exp(alone), np.exp(answer), rtol=1e-2, atol=1e-6):
            return True
    return False


def _knows_the_answers(model: Model, decoy: Dataset) -> bool:
    """A z-test of the random targets' ranks, which are uniform if the model has not seen them."""
    from scipy.stats import rankdata  # Too slow to import for every command.

    queries = held_out_queries(decoy)
    sample = _evenly_spaced(len(queries), MOST_TARGETS)
    asked = Queries.after(queries.sequences, queries.rows[sample], queries.elapsed_s[sample])
    truth, rank_sum, variance = decoy.sequences.cell[decoy.targets(Part.TEST)[sample]], 0.0, 0.0
    for run, block in model.blocks(asked):
        ranks: Floats = rankdata(block, axis=1) - (block.shape[1] + 1) / 2
        rank_sum += ranks[np.arange(len(ranks)), truth[run]].sum()
        variance += ranks.var(axis=1).sum()
    return bool(rank_sum > SUSPECT_Z * np.sqrt(variance))


def _evenly_spaced(n: int, most: int) -> slice:
    return slice(None, None, n // most + 1)
