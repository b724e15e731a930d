"""Asking a model about the held-out rows of its data set."""

import numpy as np
import pandas as pd

from mobility_core.dataset import PROTOCOLS, Dataset, Part, Queries
from mobility_core.errors import InputError
from mobility_core.evaluation.metrics import outcomes, target_scores
from mobility_core.models import Model
from mobility_core.progress import Progress, silent


def held_out_queries(data: Dataset, part: Part = Part.TEST) -> Queries:
    """One query for each target, with the elapsed time if the protocol reveals it."""
    targets = data.targets(part)
    if not len(targets):
        raise InputError(
            f"The protocol '{data.protocol}' leaves nothing to test on. 'future' needs a person "
            "with several check-ins, and 'people' needs at least five people who move."
        )
    known = PROTOCOLS[data.protocol].elapsed_known
    elapsed_s = data.sequences.gap_s[targets] if known else np.nan
    return Queries.after(data.sequences, targets - 1, elapsed_s)


def evaluate(
    model: Model, data: Dataset, progress: Progress = silent, part: Part = Part.TEST
) -> pd.DataFrame:
    """A row per target: `user`, `time`, `cell`, `rank`, `log_probability`, `ahead` and `tied`.

    `model` must have been fitted on `data`. Where cells tie, `rank` is their mean rank.
    """
    queries = held_out_queries(data, part)
    targets = data.sequences[queries.rows + 1]
    blocks = []
    for run, log_probabilities in model.blocks(queries):
        progress(run.start / len(queries), "Scoring the held-out check-ins")
        blocks.append(outcomes(log_probabilities, targets.cell[run]))
    results = pd.concat(blocks, ignore_index=True)
    who_when_where = {
        "user": targets.users[targets.person],
        "time": pd.to_datetime(np.rint(targets.time_s * 1e6), unit="us", utc=True),
        "cell": data.cells.ids[targets.cell],
        "rank": results["ahead"] + (results["tied"] + 1) / 2,
    }
    return pd.DataFrame(who_when_where).join(results)


def summarise(model: Model, results: pd.DataFrame) -> dict[str, float]:
    """The metrics pooled over targets, with the model's size and fitting time."""
    summary = target_scores(results).mean().to_dict()
    summary |= {"parameters": model.n_parameters, "fit_seconds": model.fit_seconds_}
    if hasattr(model, "epoch_seconds_"):
        summary["epoch_seconds"] = model.epoch_seconds_
    return summary
