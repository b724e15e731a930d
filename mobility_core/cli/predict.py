"""`mobility predict`."""

import argparse
import json
from functools import partial, reduce
from pathlib import Path

import pandas as pd

import mobility_core as mc
from mobility_core.analysis.histories import read_history
from mobility_core.cli.inputs import left_out, read_files
from mobility_core.cli.options import add_json_option, add_read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="Use this model, which `mobility fit` saved.")
    parser.add_argument(
        "--top",
        type=int,
        default=10,
        metavar="K",
        help="List K places each (default: %(default)s).",
    )
    parser.add_argument(
        "--after", metavar="2h", help="Give the time until the next check-in, if you know it."
    )
    parser.add_argument(
        "--only-new", action="store_true", help="Rank only the places a person has not been to."
    )
    add_json_option(parser)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> None:
    model = mc.load_model(arguments.model)
    history = read_files(arguments, read=partial(read_history, model))
    table = mc.predict(model, history, arguments.top, arguments.after, arguments.only_new)
    if arguments.json:  # On a large table, pandas writes JSON many times faster than `print_json`.
        rows = table.to_json(orient="records", double_precision=15)
        print(f'{{"predictions": {rows}, {json.dumps(left_out(history)).removeprefix("{")}')
    else:
        print(_aligned(table))


def _aligned(table: pd.DataFrame) -> str:
    """Like `to_string`, but ten times as fast, and with terminal control codes replaced."""
    columns = []
    for name, values in table.items():
        texts = values.map("{:.4f}".format) if values.dtype.kind == "f" else values.astype("str")
        texts = pd.concat([pd.Series([name]), texts], ignore_index=True)
        texts = texts.str.replace(r"[\x00-\x1f\x7f-\x9f]", "?", regex=True)
        columns.append(texts.str.rjust(texts.str.len().max()))
    return "\n".join(reduce(lambda line, column: line + "  " + column, columns).tolist())
