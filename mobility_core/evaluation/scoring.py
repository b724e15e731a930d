"""Scores a model on the held-out rows of its data set."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.arrays import Ints, renumber
from mobility_core.dataset import Dataset, Part, Queries, Sequences
from mobility_core.errors import InputError
from mobility_core.evaluation.first_visits import NEW_PLACE, first_visit_scores, new_place_outcomes
from mobility_core.evaluation.metrics import mean_scores, outcomes, overall_scores, trips_of
from mobility_core.models import Model, entry_of
from mobility_core.progress import Progress, silent

KINDS = ("stay", "return", NEW_PLACE)


def held_out_queries(
    data: Dataset, part: Part = Part.TEST, elapsed_known: bool | None = None
) -> Queries:
    """The queries on which a model is scored, one for each target in `part`.

    With `elapsed_known`, they include the time until the target. By default, the protocol decides.
    Raises InputError if the protocol holds nothing out.
    """
    targets = data.targets(part)
    if not len(targets):
        raise InputError(
            f"The protocol '{data.protocol}' leaves nothing to test on. 'future' needs a person "
            "with several check-ins, and 'people' needs at least five people who move."
        )
    if elapsed_known is None:
        elapsed_known = data.holdout.elapsed_known
    elapsed_s = data.sequences.gap_s[targets] if elapsed_known else np.nan
    if data.horizon:  # A person's pairs overlap in time, so a history would reveal the answer.
        return Queries.from_cells(data.sequences.cell[targets - 1], data.domain.end_s, elapsed_s)
    return Queries.after(data.sequences, targets - 1, elapsed_s)


def evaluate(
    model: Model,
    data: Dataset,
    progress: Progress = silent,
    part: Part = Part.TEST,
    elapsed_known: bool | None = None,
) -> pd.DataFrame:
    """Score a model that was fitted on `data`: a row per held-out check-in, or target.

    user, time, cell  the target; there is no time if the file has none
    kind              whether it is a stay, a return to one of the person's cells, or a new place
    history           how many check-ins the person made before it
    rank              its rank among all cells; for a tie, the mean of the tied ranks
    flow_overlap      predicted over observed test flow between its two cells, at most 1
    log_probability   of its cell, floored at that of `PROBABILITY_FLOOR`
    ahead, tied       how many cells rank above it, and tie with it (itself included)
    confidence        the probability of the model's first choice
    error_km          from that first choice to the target
    chance_of_new     the probability of all the cells that the person had not been to
    visited_ahead, visited_tied   those of `ahead` and `tied` that the person had been to
    row               the target's row in `data.sequences`, and in `predictions.rows_table`

    In a table of counts, a target is a pair of an `origin` and a destination `cell`, weighted by
    its `trips` in every score. Its `kind` is a stay or a move, and it has no columns about history
    or new places. It has a `region` if regions are held out, and a `user` if the file has one.

    `evaluation.summarise` and `evaluation.leaderboard` turn the table into metrics.

    Raises:
        InputError: The model was fitted on other places, or may have seen the held-out rows.
    """
    queries = held_out_queries(data, part, elapsed_known)
    refuse_leaks(model, data, part)
    rows, n_cells = data.targets(part), len(data.cells)
    targets, truth = _describe(data, rows), data.sequences.cell[rows]
    trips = trips_of(targets).to_numpy()
    # Modelled flows are summed only for observed pairs. Those are numbered from 1, since a sparse
    # matrix does not store 0.
    pairs, pair = np.unique(queries.sources * np.int64(n_cells) + truth, return_inverse=True)
    numbered = csr_array((np.arange(len(pairs)) + 1, np.divmod(pairs, n_cells)), (n_cells, n_cells))
    modelled = np.zeros(len(pairs))

    questions, question = distinct_queries(model, queries)
    by_question, blocks = np.argsort(question, kind="stable"), []
    ends = np.r_[0, np.cumsum(np.bincount(question))]
    for run, log_probabilities in model.blocks(questions):
        progress(run.start / len(questions), "Scoring the held-out rows")
        asked = by_question[ends[run.start] : ends[run.stop]]
        row = question[asked] - run.start
        blocks.append(outcomes(log_probabilities, row, truth[asked], data.cells))
        if not data.checkins.is_counts:
            blocks[-1] |= new_place_outcomes(log_probabilities, row, data.sequences, rows[asked])
        seen = numbered[questions.sources[run]].tocoo()
        chances = np.exp(log_probabilities[seen.row, seen.col], dtype=float)
        np.add.at(modelled, seen.data - 1, chances * np.bincount(row, trips[asked])[seen.row])
    order = by_question.argsort()
    scored = {name: np.concatenate([each[name] for each in blocks])[order] for name in blocks[0]}
    return targets.assign(
        rank=scored["ahead"] + (scored["tied"] + 1) / 2,
        flow_overlap=np.minimum(modelled / np.bincount(pair, trips), 1)[pair],
        **scored,
        row=rows,
    )


def summarise(model: Model, results: pd.DataFrame) -> dict[str, float]:
    """Each metric by name, pooled over `evaluate`'s table, and the model's size and fit time."""
    summary = mean_scores(results).to_dict() | overall_scores(results)
    if "chance_of_new" in results:
        summary |= first_visit_scores(results)
    summary |= {"parameters": model.n_parameters, "fit_seconds": model.fit_seconds_}
    if hasattr(model, "epoch_seconds_"):
        summary["epoch_seconds"] = model.epoch_seconds_
    return summary


def _describe(data: Dataset, rows: Ints) -> pd.DataFrame:
    """The columns of `evaluate`'s table that are the same for every model."""
    sequences, ids, table = data.sequences, data.cells.ids, pd.DataFrame()
    origin, cell = sequences.cell[rows - 1], sequences.cell[rows]
    if data.sampling_unit == "regions":
        table["region"] = np.asarray(data.cells.attributes[data.within], str)[origin]
    if data.checkins.has_people or not data.checkins.is_counts:
        table["user"] = sequences.users[sequences.person[rows]]
    if data.checkins.has_times:
        table["time"] = sequences[rows].times
    if data.checkins.is_counts:
        kind = pd.Categorical.from_codes((origin != cell).astype(int), ["stay", "move"])
        return table.assign(origin=ids[origin], cell=ids[cell], trips=data.weights[rows], kind=kind)
    kind = pd.Categorical.from_codes(_kinds(sequences, rows), KINDS)
    return table.assign(cell=ids[cell], kind=kind, history=rows - sequences.first[rows])


def refuse_leaks(model: Model, data: Dataset, part: Part) -> None:
    """Raise InputError unless the model was fitted on this split, or only on earlier rows."""
    own = model.domain
    own.check_places(data.cells)
    earlier = (
        data.checkins.has_times and own.end_s < data.sequences.time_s[data.targets(part)].min()
    )
    if not (earlier or own.learned_like(data.domain)):
        raise InputError(
            f"This model may have learned from the rows that '{data.protocol}' holds out here, so "
            "its scores would flatter it. Fit it on this data set, with the same protocol and seed."
        )


def distinct_queries(model: Model, queries: Queries) -> tuple[Queries, Ints]:
    """Merge the queries that the model cannot tell apart. Also return each one's new index."""
    if entry_of(model).uses_history:
        return queries, np.arange(len(queries))
    intervals = model.domain.intervals
    interval = np.where(
        np.isnan(queries.elapsed_s), len(intervals), intervals.of(queries.elapsed_s)
    )
    distinct, question = renumber(queries.sources * (len(intervals) + 1) + interval)
    sources, interval = np.divmod(distinct, len(intervals) + 1)
    elapsed_s = np.r_[intervals.starts_s, np.nan][interval]
    return Queries.from_cells(sources, model.domain.end_s, elapsed_s), question


def _kinds(sequences: Sequences, rows: Ints) -> Ints:
    stays = sequences.cell[rows] == sequences.cell[rows - 1]
    return np.select([stays, sequences.is_first_visit[rows]], [0, 2], 1)
