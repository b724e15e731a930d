"""Show how a file is read, and what is dropped from it."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core.commands.options import (
    add_cell_options,
    add_read_options,
    dataset_of,
    read_options,
)
from mobility_core.commands.output import add_json_option, check_output, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="PARQUET", help="save the cleaned table")
    add_json_option(parser)
    add_read_options(parser)
    add_cell_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.out, arguments.file)
    checkins = mc.read_checkins(arguments.file, read_options(arguments))
    summary = checkins.summary()
    if arguments.cell_km is not None or arguments.grid or arguments.bounds:
        summary["cells"] = len(dataset_of(checkins, arguments).cells)
    if arguments.out:
        checkins.save(arguments.out)
    if arguments.json:
        print_json(summary)
        return

    lines = {
        "Check-ins": f"{checkins.n_checkins:,} of {checkins.rows_read:,} rows",
        "People": f"{checkins.n_users:,}",
        "Time": f"{checkins.start:%Y-%m-%d %H:%M} to {checkins.end:%Y-%m-%d %H:%M} UTC",
        "Bounds": ",".join(f"{edge:.4f}" for edge in checkins.bounds) + " (S,W,N,E)",
        "Columns": ", ".join(f"{role} = {name}" for role, name in checkins.columns.items()),
    }
    if "cells" in summary:
        lines["Cells"] = f"{summary['cells']:,} occupied"
    for label, text in lines.items():
        print(f"{label:<10} {text}")
    for entry in checkins.dropped:
        examples = ", ".join(map(str, entry.lines))
        print(f"{'Dropped':<10} {entry.rows:,}: {entry.reason} (such as line {examples})")
    for note in checkins.notes:
        print(f"{'Note':<10} {note}")
