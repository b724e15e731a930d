"""The process that works through one queue of jobs."""

import contextlib
import json
import os
import sys
import time
import traceback
from functools import lru_cache
from pathlib import Path

from filelock import Timeout

from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset
from mobility_core.errors import InputError
from mobility_core.storage import write_json
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.jobs import Status, Ticket, worker_lock

LINGER_S = 15  # the next request often follows soon, and then starts at once


class Cancelled(Exception):
    pass


def serve(queue: Path) -> None:
    with contextlib.suppress(Timeout), worker_lock(queue, timeout_s=1):
        for ticket in _waiting(queue):
            # Begun by a worker that died. Trying again unasked could repeat that for ever.
            if ticket.progress.exists():
                message = "The fitting process was ended part-way, perhaps for lack of memory."
                ticket.close(Status("failed", message))
        idle_since = time.monotonic()
        while time.monotonic() - idle_since < LINGER_S:
            for ticket in _waiting(queue)[:1]:
                ticket.close(_attempt(ticket))
                idle_since = time.monotonic()
            time.sleep(0.05)


def _waiting(queue: Path) -> list[Ticket]:
    """Oldest first."""
    submitted = {}
    for request in queue.glob("*.request"):
        with contextlib.suppress(FileNotFoundError):  # cancelled this instant
            submitted[Ticket(request)] = request.stat().st_mtime_ns
    return sorted(submitted, key=submitted.__getitem__)


def _attempt(ticket: Ticket) -> Status | None:
    started, reported = time.time(), 0.0

    def progress(share: float, doing: str) -> None:
        nonlocal reported
        if time.time() - reported < 0.2:
            return
        if ticket.cancel.exists():
            raise Cancelled
        with contextlib.suppress(PermissionError):  # on Windows, while the page reads it
            write_json(ticket.progress, [share, doing, started])
        reported = time.time()

    try:
        progress(0, "Preparing the data")
        request = json.loads(ticket.request.read_text())
        data = _dataset(request["checkins"], json.dumps(request["data"]))
        home = Path(request["home"])
        Fit(request["name"], data, request["settings"], home, request["elapsed_known"]).complete(
            progress
        )
    except Cancelled:
        return Status("cancelled")
    except (InputError, OSError) as error:
        return Status("failed", str(error))
    except Exception as error:
        traceback.print_exc()
        return Status("failed", f"{error!r}. Details are in {ticket.request.with_name('log')}.")
    return None


@lru_cache(maxsize=1)
def _dataset(checkins: str, settings: str) -> Dataset:
    return Dataset(CheckIns.load(Path(checkins)), **json.loads(settings))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # the page comes first
    serve(Path(sys.argv[1]))
