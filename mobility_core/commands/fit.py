"""Fit a model on all of a file, and save it."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core import MODELS
from mobility_core.commands.options import (
    add_cell_options,
    add_read_options,
    dataset_of,
    read_options,
)
from mobility_core.commands.output import add_json_option, check_output, print_json, progress_bar
from mobility_core.models import lookup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="NAME", help=", ".join(MODELS))
    parser.add_argument(
        "--out", required=True, type=Path, metavar="MODEL", help="the file to write"
    )
    add_json_option(parser)
    add_read_options(parser)
    add_cell_options(parser)


def run(arguments: argparse.Namespace) -> None:
    name = lookup(arguments.model).name
    check_output(arguments.out, arguments.file)
    data = dataset_of(mc.read_checkins(arguments.file, read_options(arguments)), arguments)
    with progress_bar(name) as progress:
        model = mc.fit(name, data, progress)
    mc.save_model(model, arguments.out)
    n_cells = len(model.domain.cells)
    if arguments.json:
        print_json({"model": name, "cells": n_cells, "out": str(arguments.out)})
        return
    print(f"Saved {name}, fitted on {n_cells:,} cells, to {arguments.out}")
