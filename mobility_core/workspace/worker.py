"""The process that works through one queue of jobs."""

import contextlib
import json
import sys
import time
import traceback
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import Timeout

from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset
from mobility_core.errors import InputError
from mobility_core.progress import Progress
from mobility_core.storage import DISK_ERRORS, disk_error_message, write_json
from mobility_core.workspace.contents import discard_unclaimed_fits
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.queues import AHEAD, JobFiles, Queue, Status, pending_jobs

LINGER_S = 15  # an idle worker waits this long, since another request often follows soon


class Cancelled(Exception):
    pass


def serve(queue: Queue) -> None:
    with contextlib.suppress(Timeout), queue.lock(timeout_s=1):
        for job_files in queue.waiting():
            # A worker died during this job. Retrying it could kill every later worker too.
            if job_files.progress.exists():
                message = "The fitting process was ended part-way, perhaps for lack of memory."
                job_files.close(Status("failed", message))
        idle_since = time.monotonic()
        while time.monotonic() - idle_since < LINGER_S:
            if queue.folder.name == AHEAD and queue.waiting():
                _let_others_finish(queue)
                idle_since = time.monotonic()
            for job_files in queue.waiting()[:1]:
                job_files.close(_attempt(job_files, queue))
                idle_since = time.monotonic()
            time.sleep(0.05)


def _let_others_finish(queue: Queue) -> None:
    """Delay prefetching while other queues have jobs, since a page is waiting for those."""
    deadline = time.monotonic() + LINGER_S
    while time.monotonic() < deadline and set(pending_jobs()) - set(queue.waiting()):
        time.sleep(0.1)


def _attempt(job_files: JobFiles, queue: Queue) -> Status | None:
    """Run one job. Returns None on success, or else the status that it ended with."""
    started, reported = time.time(), 0.0

    def progress(share: float, doing: str) -> None:
        nonlocal reported
        if time.time() - reported < 0.2:
            return
        if job_files.cancel_flag.exists():
            raise Cancelled
        write_json(job_files.progress, [share, doing, started])
        reported = time.time()

    try:
        progress(0, "Preparing the data")
        if not (request := job_files.read()):
            raise Cancelled
        _complete(request, progress)
    except Cancelled:
        return Status("cancelled")
    except InputError as error:
        return Status("failed", str(error))
    except DISK_ERRORS as error:
        return Status("failed", disk_error_message(error))
    except Exception as error:
        traceback.print_exc()  # only to the log, since a visitor may see the message
        return Status("failed", f"The fit failed ({type(error).__name__}). {queue.see_the_log}")
    return None


def _complete(request: dict[str, Any], progress: Progress) -> None:
    data, home = _dataset(request["checkins"], json.dumps(request["data"])), Path(request["home"])
    fit = Fit(request["name"], data, request["settings"], home, **request["scoring"])
    try:
        fit.complete(progress)
    finally:
        if not data.checkins.path.exists():  # the user deleted the data set during the fit
            discard_unclaimed_fits(home, data.checkins)


@lru_cache(maxsize=1)
def _dataset(checkins: str, settings: str) -> Dataset:
    return Dataset(CheckIns.load(Path(checkins)), **json.loads(settings))


if __name__ == "__main__":
    serve(Queue(Path(sys.argv[1])))
