"""The `mobility` command: a thin caller of the Python API."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from tqdm import tqdm

import mobility_core as mc
from mobility_core.api import scores
from mobility_core.arguments import build_parser, dataset_of, read_options
from mobility_core.dataset import PROTOCOLS
from mobility_core.models import lookup
from mobility_core.progress import Progress
from mobility_core.storage import atomic_write
from mobility_core.workspace import Fit


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
            COMMANDS[arguments.command](arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (mc.InputError, OSError) as error:
        print(f"mobility: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def app(arguments: argparse.Namespace) -> None:
    launch = resolve_name("dashboard.launch:launch")  # the engine itself never imports Streamlit
    launch(arguments.file, arguments.port, arguments.address)


def inspect(arguments: argparse.Namespace) -> None:
    _check_output(arguments.out, arguments.file)
    checkins = mc.read_checkins(arguments.file, read_options(arguments))
    summary = checkins.summary()
    if arguments.cell_km is not None or arguments.grid or arguments.bounds:
        summary["cells"] = len(dataset_of(checkins, arguments).cells)
    if arguments.out:
        checkins.save(arguments.out)
    if arguments.json:
        _print_json(summary)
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


def compare(arguments: argparse.Namespace) -> None:
    names = [lookup(name).name for name in arguments.models]
    _check_output(arguments.predictions, arguments.file)
    protocol = PROTOCOLS[arguments.protocol]
    options = replace(read_options(arguments), clean=protocol.cleaned)
    data = dataset_of(mc.read_checkins(arguments.file, options), arguments, arguments.protocol)
    fits = [Fit(name, data) for name in names]
    for each in fits:
        with _progress_bar(each.name) as progress:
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
        _print_json({"data": data.summary(), "models": models})
        return
    print(protocol.summary)
    print(", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in data.summary().items()))
    print(table.to_string(float_format="{:.3f}".format, na_rep="", index_names=False))


def fit(arguments: argparse.Namespace) -> None:
    name = lookup(arguments.model).name
    _check_output(arguments.out, arguments.file)
    data = dataset_of(mc.read_checkins(arguments.file, read_options(arguments)), arguments)
    with _progress_bar(name) as progress:
        model = mc.fit(name, data, progress)
    mc.save_model(model, arguments.out)
    n_cells = len(model.domain.cells)
    if arguments.json:
        _print_json({"model": name, "cells": n_cells, "out": str(arguments.out)})
        return
    print(f"Saved {name}, fitted on {n_cells:,} cells, to {arguments.out}")


def predict(arguments: argparse.Namespace) -> None:
    model = mc.load_model(arguments.model)
    history = mc.read_checkins(arguments.file, read_options(arguments))
    for entry in history.dropped:
        warnings.warn(f"{entry.rows:,} rows were left out: {entry.reason}.", stacklevel=1)
    table = mc.predict(model, history, arguments.top, arguments.after)
    if arguments.json:
        _print_json({"predictions": table.to_dict("records")})
        return
    print(table.to_string(index=False, float_format="{:.4f}".format))


COMMANDS: dict[str, Callable[[argparse.Namespace], None]] = {
    command.__name__: command for command in (app, inspect, compare, fit, predict)
}


def _check_output(out: Path | None, source: Path) -> None:
    """Refuse before the long work, and never write over the input."""
    if out is None:
        return
    if out.is_dir() or not out.parent.is_dir():
        raise mc.InputError(f"Cannot write {out}. Name a file in a folder that exists.")
    if out.exists() and source.exists() and out.samefile(source):
        raise mc.InputError(f"{out} is the input file. Choose another name for the output.")


@contextmanager
def _progress_bar(title: str) -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed} elapsed, up to {remaining} left"
    # In a log, a line now and then is enough.
    every_s = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=1, bar_format=layout, delay=0.5, mininterval=every_s, smoothing=0) as bar:

        def progress(share: float, doing: str) -> None:
            bar.set_description_str(f"{title}: {doing}", refresh=False)
            bar.update(max(share - bar.n, 0))

        yield progress
        progress(1, "Done")


def _print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))
