"""Results go to standard output, and progress to standard error."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from mobility_core.progress import Progress


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def note(message: object) -> None:
    print(f"Note: {message}", file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed} elapsed, up to {remaining} left"
    # In a log, a line now and then is enough.
    every_s = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=1, bar_format=layout, delay=0.5, mininterval=every_s, smoothing=0) as bar:

        def progress(share: float, doing: str) -> None:
            bar.set_description_str(f"{title}: {doing}", refresh=False)
            bar.update(max(share - bar.n, 0))

        yield progress
        progress(1, "Done")


def add_sharing_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--everything", action="store_true", help="keep figures that rest on fewer than 5 people"
    )
