"""`mobility compare`."""

import argparse
import shlex
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mobility_core as mc
from mobility_core import MODELS, Dataset
from mobility_core.cli.flow_options import add_flow_options
from mobility_core.cli.options import (
    add_cell_options,
    add_read_options,
    checkins_of,
    dataset_of,
    left_out,
    model_named,
    read_options,
)
from mobility_core.cli.output import add_json_option, note, print_json, progress_bar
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

USUAL = "markov,gravity,regularized-histogram,latent,affinity"
N_GUESSES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        metavar="A,B",
        help=f"any of {', '.join(MODELS)}; your own, as mine.py:Class; or a .csv or .parquet file "
        f"of predictions (default: {USUAL}; for counts, those that suit new zones)",
    )
    parser.add_argument(
        "--protocol",
        choices=[name for name in PROTOCOLS if name != "all"],
        default="future",
        help="what to hold out (default: %(default)s)",
    )
    parser.add_argument(
        "--elapsed",
        choices=["known", "unknown"],
        help="whether models are told the time until each check-in (default: by protocol)",
    )
    parser.add_argument(
        "--split",
        metavar="X",
        help="hold out the rows from this date on; or a column of the rows or of the zones that "
        "says train, val or test (or 1, or true)",
    )
    parser.add_argument(
        "--balanced", action="store_true", help="scale counts to each zone's arrivals as well"
    )
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="to average over")
    parser.add_argument(
        "--out", type=Path, nargs="+", default=[], metavar="TABLE", help="write as .md or .tex"
    )
    parser.add_argument(
        "--rows", type=Path, metavar="PARQUET", help="only save the rows, for your own program"
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        metavar="PARQUET",
        help="save each target's outcome, and the guesses",
    )
    add_json_option(parser)
    add_read_options(parser, several=True)
    add_cell_options(parser)
    add_flow_options(parser)


def run(arguments: argparse.Namespace) -> None:
    contenders = [_contender(text) for text in _listed(arguments.models or USUAL)]
    if odd := [path for path in arguments.out if path.suffix not in score_tables.WRITERS]:
        raise mc.InputError(f"Cannot write {odd[0]}. A table's name ends in .md or .tex.")
    if arguments.rows and (arguments.predictions or arguments.out):
        raise mc.InputError("--rows scores nothing. Leave it out, for scores or predictions.")
    data = dataset_of(checkins_of(arguments, arguments.protocol), arguments, arguments.protocol)
    if arguments.rows:
        _save(rows_table(data), arguments.rows)
        note(f"Wrote {arguments.rows}. Answer with a file of row, cell and probability.")
        return

    if arguments.models is None:
        arguments.models = _usual(data)
        contenders = list(_listed(arguments.models))
    known = arguments.elapsed and arguments.elapsed == "known"
    n_guesses = N_GUESSES if arguments.predictions else 0
    with progress_bar("Comparing") as progress:
        compared = Comparison.run(
            contenders, data, arguments.seeds, known, progress, arguments.balanced, n_guesses
        )
    if arguments.predictions:
        rows = pd.concat(compared.results, names=["model", None]).reset_index("model")
        columns = ["model", "user", "region", "origin", "time", "cell", "trips"]
        columns += [
            "rank",
            "log_probability",
            "row",
            "kind",
            "chance_of_new",
            "guesses",
            "probabilities",
        ]
        if arguments.seeds > 1:
            columns.append("seed")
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
            "models": _in_full(compared.table, compared.results),
        }
        print_json(found | {"seeds": compared.seeds} | left_out(data.checkins, data))
    else:
        _print_table(compared)


def _usual(data: Dataset) -> str:
    """A model of single pairs or places has nothing to say of zones that it has not seen."""
    if data.sampling_unit in ("people", "trips"):
        return USUAL
    names = "levy,gravity" if data.within else "levy,gravity,radiation,latent"
    return f"{names},attributes" if data.has("attributes") else names


def _listed(text: str) -> list[str]:
    """Names may be parted by spaces too, but a path may hold them."""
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
    """Files go by their names alone: their folders may say who or where the user is."""
    models = ",".join(Path(each).name for each in _listed(arguments.models))
    words = ["mobility", "compare", *(path.name for path in arguments.file), "--models", models]
    words += ["--seeds", str(arguments.seeds), *flags_for(read_options(arguments), data)]
    words += ["--elapsed", arguments.elapsed] if arguments.elapsed else []
    words += ["--balanced"] if arguments.balanced else []
    return " ".join(shlex.join(words).splitlines())


def _in_full(table: pd.DataFrame, results: Results) -> dict[str, Any]:
    models = {name: scores.dropna().to_dict() for name, scores in table.astype(object).iterrows()}
    for average in ("pooled", "per-person"):
        board = leaderboard(results, average).set_index("metric").replace(np.nan, None)
        for name, rows in board.groupby("model"):
            models[name][average.replace("-", "_")] = rows.drop(columns="model").to_dict("index")
    if "new_place_recall@10" in table.dropna(axis=1):
        new = {name: among_new_places(rows) for name, rows in results.items()}
        board = leaderboard(new).query("metric not in ['nll', 'error_km']")
        for name, rows in board.set_index("metric").replace(np.nan, None).groupby("model"):
            models[name]["among_new_places"] = rows.drop(columns="model").to_dict("index")
    for by in next(iter(results.values())).columns.intersection(["kind", "history"]):
        for name, rows in breakdown(results, by).set_index("group").groupby("model"):
            models[name][f"by_{by}"] = rows.drop(columns="model").to_dict("index")
    return models


def _print_table(compared: Comparison) -> None:
    table, results = compared.table, compared.results
    print(_caption(compared))
    board = leaderboard(results).query("metric == 'nll'").set_index("model")
    distance = [] if "cpc_without_stays" in table else ["error_km"]
    columns = [*score_tables.headings(table), *distance, "fit_seconds"]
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
