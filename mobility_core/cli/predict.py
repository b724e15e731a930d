"""`mobility predict`."""

import argparse
import json
from functools import partial, reduce
from pathlib import Path

import pandas as pd

import mobility_core as mc
from mobility_core.analysis.histories import read_history
from mobility_core.cli.options import add_read_options, checkins_of, left_out
from mobility_core.cli.output import add_json_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file written by `mobility fit`")
    parser.add_argument("--top", type=int, default=10, metavar="K", help="default: %(default)s")
    parser.add_argument("--after", metavar="2h", help="the time until the next check-in, if known")
    parser.add_argument(
        "--only-new", action="store_true", help="rank the places that each person has not been to"
    )
    add_json_option(parser)
    add_read_options(parser, several=True)


def run(arguments: argparse.Namespace) -> None:
    model = mc.load_model(arguments.model)
    history = checkins_of(arguments, read=partial(read_history, model))
    table = mc.predict(model, history, arguments.top, arguments.after, arguments.only_new)
    if arguments.json:  # `print_json` would take many times as long as the predictions did
        rows = table.to_json(orient="records", double_precision=15)
        print(f'{{"predictions": {rows}, {json.dumps(left_out(history)).removeprefix("{")}')
    else:
        print(_aligned(table))


def _aligned(table: pd.DataFrame) -> str:
    """As `to_string` would, in a tenth of the time, and with no control codes for the terminal."""
    columns = []
    for name, values in table.items():
        texts = values.map("{:.4f}".format) if values.dtype.kind == "f" else values.astype("str")
        texts = pd.concat([pd.Series([name]), texts], ignore_index=True)
        texts = texts.str.replace(r"[\x00-\x1f\x7f-\x9f]", "?", regex=True)
        columns.append(texts.str.rjust(texts.str.len().max()))
    return "\n".join(reduce(lambda line, column: line + "  " + column, columns).tolist())
