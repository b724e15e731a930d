"""Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from mobility_core.progress import Progress


def print_json(document: Any) -> None:
    """JSON has no NaN or infinity, so those are printed as null."""
    finite = json.loads(json.dumps(document), parse_constant=lambda _: None)
    print(json.dumps(finite, indent=2))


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
