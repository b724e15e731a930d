"""Score models on held-out check-ins."""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

import mobility_core as mc
from mobility_core import MODELS
from mobility_core.api import scores
from mobility_core.commands.options import (
    add_cell_options,
    add_read_options,
    dataset_of,
    read_options,
)
from mobility_core.commands.output import add_json_option, check_output, print_json, progress_bar
from mobility_core.dataset import PROTOCOLS
from mobility_core.models import lookup
from mobility_core.storage import atomic_write
from mobility_core.workspace import Fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        type=_names,
        default="markov,regularized-histogram,latent,affinity,cluster",
        metavar="A,B",
        help=f"any of {', '.join(MODELS)} (default: %(default)s)",
    )
    parser.add_argument(
        "--protocol",
        choices=[name for name in PROTOCOLS if name != "all"],
        default="future",
        help="what to hold out (default: %(default)s)",
    )
    parser.add_argument("--predictions", type=Path, metavar="PARQUET", help="save every outcome")
    add_json_option(parser)
    add_read_options(parser)
    add_cell_options(parser)


def run(arguments: argparse.Namespace) -> None:
    names = [lookup(name).name for name in arguments.models]
    check_output(arguments.predictions, arguments.file)
    protocol = PROTOCOLS[arguments.protocol]
    options = replace(read_options(arguments), clean=protocol.cleaned)
    data = dataset_of(mc.read_checkins(arguments.file, options), arguments, arguments.protocol)
    fits = [Fit(name, data) for name in names]
    for each in fits:
        with progress_bar(each.name) as progress:
            each.complete(progress)
    table = scores(fits)

    if arguments.predictions:
        results = pd.concat({each.name: each.results() for each in fits}, names=["model", None])
        columns = ["model", "user", "time", "cell", "rank", "log_probability"]
        with atomic_write(arguments.predictions) as partial:
            results.reset_index("model")[columns].to_parquet(partial, index=False)
    if arguments.json:
        models = {
            name: {metric: value for metric, value in row.items() if pd.notna(value)}
            for name, row in table.to_dict("index").items()
        }
        print_json({"data": data.summary(), "models": models})
        return
    print(protocol.summary)
    print(", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in data.summary().items()))
    print(table.to_string(float_format="{:.3f}".format, na_rep="", index_names=False))


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split())) or [text]
