"""`mobility fit`."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core import DEFAULT_MODEL, MODELS
from mobility_core.cli.inputs import left_out, model_named, note_missing_ids, read_dataset
from mobility_core.cli.options import add_data_options, add_json_option
from mobility_core.cli.output import note, print_json, progress_bar
from mobility_core.figures.words import places_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar="NAME",
        help=f"Fit one of: {', '.join(MODELS)}. Give your own model as mine.py:Class. The default "
        "is %(default)s.",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="Write this file.")
    parser.add_argument(
        "--types", type=int, metavar="N", help="Give the cluster model N types of traveller."
    )
    add_json_option(parser)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    chosen = model_named(arguments.model)
    name = chosen if isinstance(chosen, str) else chosen.__name__
    data = read_dataset(arguments)
    with progress_bar(name) as progress:
        settings = {} if arguments.types is None else {"n_types": arguments.types}
        model = mc.fit(chosen, data, progress, **settings)
    mc.save_model(model, arguments.out)
    note(
        "The model file holds every visited place, however few its visitors, such as one person's "
        "home. Keep it as private as the data, and share what `mobility export` writes instead."
    )
    note_missing_ids(data.checkins)
    if arguments.json:
        saved = {"model": name, "cells": len(data.cells), "out": str(arguments.out)}
        print_json(saved | left_out(data))
        return
    print(f"Saved {name}, fitted on {places_of(data)}, to {arguments.out}")
