"""Predict each person's next place from their history."""

import argparse
import warnings
from pathlib import Path

import mobility_core as mc
from mobility_core.commands.options import (
    add_read_options,
    checkins_of,
)
from mobility_core.commands.output import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file written by `mobility fit`")
    parser.add_argument("--top", type=int, default=10, metavar="K", help="default: %(default)s")
    parser.add_argument("--after", metavar="2h", help="the time until the next check-in, if known")
    add_json_option(parser)
    add_read_options(parser, several=True)


def run(arguments: argparse.Namespace) -> None:
    model = mc.load_model(arguments.model)
    history = checkins_of(arguments)
    for entry in history.dropped:
        warnings.warn(f"{entry.rows:,} rows were left out: {entry.reason}.", stacklevel=1)
    table = mc.predict(model, history, arguments.top, arguments.after)
    if arguments.json:
        print_json({"predictions": table.to_dict("records")})
        return
    print(table.to_string(index=False, float_format="{:.4f}".format))
