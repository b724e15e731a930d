"""`mobility compare`."""

import argparse
import shlex
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import mobility_core as mc
from mobility_core import MODELS, Dataset
from mobility_core.cli.inputs import left_out, model_named, read_dataset, read_options
from mobility_core.cli.options import add_data_options, add_json_option
from mobility_core.cli.output import note, print_json, progress_bar
from mobility_core.comparison import Comparison, Contender
from mobility_core.dataset import PROTOCOLS
from mobility_core.evaluation import among_new_places, breakdown, leaderboard
from mobility_core.evaluation.predictions import rows_table
from mobility_core.evaluation.ranking import Results
from mobility_core.exports import score_tables
from mobility_core.figures.command_line import flags_for
from mobility_core.figures.words import places_of
from mobility_core.overwriting import protect
from mobility_core.storage import atomic_write

DEFAULT_MODELS = "markov,gravity,regularized-histogram,latent,affinity"
N_GUESSES = 10
# What --predictions saves, of the columns that the results have.
SAVED_COLUMNS = ["model", "user", "region", "origin", "time", "cell", "trips", "rank"]
SAVED_COLUMNS += ["log_probability", "row", "kind", "chance_of_new", "guesses", "probabilities"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        metavar="A,B",
        help=f"Compare any of: {', '.join(MODELS)}. Give your own model as mine.py:Class, or its "
        f"predictions as a .csv or .parquet file. The default is {DEFAULT_MODELS}. For counts of "
        "trips, it is the models that can predict zones which they have not seen.",
    )
    parser.add_argument(
        "--protocol",
        choices=[name for name in PROTOCOLS if name != "all"],
        default="future",
        help="Choose which rows are held out for testing. 'future', the default, takes each "
        "person's last check-ins, and 'people' takes whole people. The others follow papers.",
    )
    parser.add_argument(
        "--elapsed",
        choices=["known", "unknown"],
        help="Say whether models know the time until the next check-in. By default, the protocol "
        "decides.",
    )
    parser.add_argument(
        "--split",
        metavar="X",
        help="Give a date, to test on the rows from then on. Or name a column of the rows or of "
        "the zones that says train, val or test. In that column, 1 and true also mean test.",
    )
    parser.add_argument(
        "--balanced", action="store_true", help="For counts, match each zone's arrivals too."
    )
    parser.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="Average the scores over N random seeds."
    )
    parser.add_argument(
        "--out",
        type=Path,
        nargs="+",
        default=[],
        metavar="TABLE",
        help="Write the scores as a Markdown (.md) or LaTeX (.tex) table.",
    )
    for flag, meaning in (
        ("--rows", "Score nothing, and save the training and test rows for your own program."),
        ("--predictions", "Save each model's top ten guesses and its result for every test row."),
    ):
        parser.add_argument(flag, type=Path, metavar="PARQUET", help=meaning)
    add_json_option(parser)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    contenders = [_contender(text) for text in _split_models(arguments.models or DEFAULT_MODELS)]
    if unknown := [path for path in arguments.out if path.suffix not in score_tables.WRITERS]:
        raise mc.InputError(f"Cannot write {unknown[0]}. A table's name ends in .md or .tex.")
    if arguments.rows and (arguments.predictions or arguments.out):
        raise mc.InputError("--rows scores nothing. Leave it out, for scores or predictions.")
    data = read_dataset(arguments)
    if arguments.rows:
        _save(rows_table(data), arguments.rows)
        note(f"Wrote {arguments.rows}. Answer with a file of row, cell and probability.")
        return

    if arguments.models is None:
        arguments.models = _default_models(data)
        contenders = list(_split_models(arguments.models))
    elapsed_known = arguments.elapsed and arguments.elapsed == "known"
    n_guesses = N_GUESSES if arguments.predictions else 0
    with progress_bar("Comparing") as progress:
        compared = Comparison.run(
            contenders,
            data,
            arguments.seeds,
            elapsed_known,
            progress,
            arguments.balanced,
            n_guesses,
        )
    if arguments.predictions:
        rows = pd.concat(compared.results, names=["model", None]).reset_index("model")
        columns = [*SAVED_COLUMNS, "seed"] if arguments.seeds > 1 else SAVED_COLUMNS
        _save(rows.filter(columns), arguments.predictions)
    for path in arguments.out:
        scores, caption = compared.table.sort_values("nll"), _caption(compared)
        if arguments.seeds > 1:
            caption += " After ± is the standard deviation over seeds."
        table = score_tables.WRITERS[path.suffix](scores, caption, _command(arguments, data))
        with atomic_write(path) as partial:
            partial.write_text(table, "utf-8")
    if arguments.json:
        found = {
            "data": data.summary(),
            "places": places_of(data),
            "models": _all_scores(compared.table, compared.results),
        }
        print_json(found | {"seeds": compared.seeds} | left_out(data))
    else:
        _print_table(compared)


def _default_models(data: Dataset) -> str:
    """The default models. Where whole zones are held out, those must predict unseen zones."""
    if data.sampling_unit in ("people", "trips"):
        return DEFAULT_MODELS
    names = "levy,gravity" if data.within else "levy,gravity,radiation,latent"
    return f"{names},attributes" if data.has("attributes") else names


def _split_models(text: str) -> list[str]:
    """Split --models at commas. Names are split at spaces too, but paths are not."""
    parts = [each.strip() for each in text.split(",")]
    words = [word for each in parts for word in ([each] if "." in each else each.lower().split())]
    return list(dict.fromkeys(words)) or [text]


def _contender(text: str) -> Contender:
    if text.lower().endswith((".csv", ".csv.gz", ".parquet")):
        protect(Path(text))
        return Path(text)
    return model_named(text)


def _save(table: pd.DataFrame, path: Path) -> None:
    with atomic_write(path) as partial:
        table.to_parquet(partial, index=False)


def _caption(compared: Comparison) -> str:
    counts, seeds = compared.data.summary(), ", ".join(map(str, compared.seeds))
    seeded = f"Means over seeds {seeds}" if len(compared.seeds) > 1 else f"Seed {seeds}"
    ending = f"{seeded}. mobility-explorer {version('mobility-explorer')}."
    places = places_of(compared.data)
    if compared.data.checkins.is_counts:
        both = ", and each destination's" if compared.balanced else ""
        return (
            f"{compared.data.holdout.summary} Each origin's total is known{both}. "
            f"{counts['transitions']:,} trips between {places}. Lengths are in "
            f"{compared.data.domain.unit}, and leave out stays. {ending}"
        )
    people = f" by {counts['users']:,} people" if counts["users"] else ""
    return (
        f"Protocol {compared.data.protocol}. {compared.data.holdout.summary} The elapsed time is "
        f"{'known' if compared.elapsed_known else 'unknown'}. {counts['checkins']:,} check-ins"
        f"{people}; {counts['test_targets']:,} targets among {places}. {ending}"
    )


def _command(arguments: argparse.Namespace, data: Dataset) -> str:
    """The command that repeats this run. It omits folders, which could identify the user."""
    models = ",".join(Path(each).name for each in _split_models(arguments.models))
    words = ["mobility", "compare", *(path.name for path in arguments.file), "--models", models]
    words += ["--seeds", str(arguments.seeds), *flags_for(read_options(arguments), data)]
    if arguments.elapsed:
        words += ["--elapsed", arguments.elapsed]
    if arguments.balanced:
        words.append("--balanced")
    return " ".join(shlex.join(words).splitlines())


def _all_scores(table: pd.DataFrame, results: Results) -> dict[str, Any]:
    """Every score, interval and breakdown of each model, for --json."""
    models = {name: scores.dropna().to_dict() for name, scores in table.astype(object).iterrows()}

    def add(key: str, scores: pd.DataFrame, index: str) -> None:
        for name, rows in scores.set_index(index).groupby("model"):
            models[name][key] = rows.drop(columns="model").to_dict("index")

    add("pooled", leaderboard(results, "pooled"), "metric")
    add("per_person", leaderboard(results, "per-person"), "metric")
    if "new_place_recall@10" in table.dropna(axis=1):
        board = leaderboard({name: among_new_places(rows) for name, rows in results.items()})
        add("among_new_places", board.query("metric not in ['nll', 'error_km']"), "metric")
    for by in next(iter(results.values())).columns.intersection(["kind", "history"]):
        add(f"by_{by}", breakdown(results, by), "group")
    return models


def _print_table(compared: Comparison) -> None:
    table, results = compared.table, compared.results
    print(_caption(compared))
    board = leaderboard(results).query("metric == 'nll'").set_index("model")
    distance = [] if "cpc_without_stays" in table else ["error_km"]
    columns = [*score_tables.main_scores(table), *distance, "fit_seconds"]
    shown = table.loc[board.index, columns].assign(
        nll=[
            f"{row.value:.3f} ± {(row.high - row.low) / 2:.3f}".removesuffix(" ± nan")
            for row in board.itertuples()
        ],
        by_nll=board["verdict"],
    )
    print(shown.to_string(float_format="{:.3f}".format, index_names=False))
    print(
        f"After ± is a 95% interval, over {compared.data.sampling_unit}. "
        "--json gives every score, interval and breakdown."
    )
