"""`mobility inspect`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mobility_core import MODELS, CheckIns, Dataset
from mobility_core.analysis.profile import profile
from mobility_core.cli.inputs import read_dataset
from mobility_core.cli.options import add_data_options, add_json_option
from mobility_core.cli.output import print_json
from mobility_core.dataset import PROTOCOLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="PARQUET", help="Save the cleaned table.")
    parser.add_argument(
        "--protocol",
        choices=list(PROTOCOLS),
        default="all",
        help="Also show which check-ins this evaluation protocol filters out.",
    )
    add_json_option(parser)
    add_data_options(parser, flows=False)


def run(arguments: argparse.Namespace) -> None:
    data = read_dataset(arguments, quiet=True)  # The dropped rows are printed below.
    checkins = data.checkins
    summary = checkins.summary() | {"medians": profile(checkins).medians()}
    summary["unavailable"] = {
        name: reason
        for name, entry in MODELS.items()
        if (reason := data.why_unavailable(entry.needs))
    }
    if checkins.zones or data.settings != Dataset(checkins).settings:
        summary |= {"cells": len(data.cells), "filtered": data.removed()}
    if arguments.out:
        checkins.save(arguments.out)
    if arguments.json:
        print_json(summary)
        return
    for label, text in _lines(checkins, summary):
        print(f"{label:<10} {text}")


def _lines(checkins: CheckIns, summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    rows = f"{checkins.rows_kept:,} of {checkins.rows_read:,} rows"
    yield "Shape", checkins.shape
    yield "Trips" if checkins.is_trips else "Check-ins", f"{checkins.total:,.0f}, from {rows}"
    yield "People", f"{checkins.n_users:,}" if checkins.has_people else "no ids"
    if checkins.n_places:
        yield "Places", f"{checkins.n_places:,}"
    if checkins.has_times:
        yield "Time", f"{checkins.start:%Y-%m-%d %H:%M} to {checkins.end:%Y-%m-%d %H:%M} UTC"
    yield "Bounds", ",".join(f"{edge:.4f}" for edge in checkins.bounds) + " (S,W,N,E)"
    yield "Columns", ", ".join(f"{role} = {name}" for role, name in checkins.columns.items())
    yield "Medians", ", ".join(f"{name} = {n:,g}" for name, n in summary["medians"].items())
    for entry in checkins.dropped:
        yield "Dropped", f"{entry.rows:,}: {entry.reason} (such as line {entry.examples})"
    left = checkins.n_checkins
    for reason, n in summary.get("filtered", {}).items():
        left -= n
        yield "Filtered", f"{n:,}: {reason} ({left:,} left)"
    if "cells" in summary:
        yield "Cells", f"{summary['cells']:,} occupied"
    for note in checkins.notes:
        yield "Note", note
    if unavailable := summary["unavailable"]:
        yield "Note", f"Unavailable: {', '.join(unavailable)}. {min(unavailable.values())}"
