"""Fits in the background. All state is in files, so a job outlives the page that asked for it."""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from mobility_core.models import lookup
from mobility_core.storage import write_json
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.home import digest, private_folder

_workers: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


class Status(NamedTuple):
    state: Literal["idle", "queued", "running", "done", "cancelled", "failed"]
    message: str = ""  # what is happening, or what went wrong
    share: float = 0.0
    seconds_left: float | None = None

    @property
    def is_live(self) -> bool:
        return self.state in ("queued", "running")


class Ticket(NamedTuple):
    """The files through which a page and a worker speak about one job."""

    request: Path  # exists from submission until the job has ended

    @property
    def progress(self) -> Path:
        return self.request.with_suffix(".progress")

    @property
    def cancel(self) -> Path:
        return self.request.with_suffix(".cancel")

    @property
    def ending(self) -> Path:
        return self.request.with_suffix(".ending")

    def close(self, ending: Status | None = None) -> None:
        """End the job. `ending` says why, unless it succeeded."""
        if ending:
            write_json(self.ending, ending)
        for path in (self.request, self.progress, self.cancel):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Job:
    """Jobs run in turn, in a few queues, so that a quick fit never waits for a slow one."""

    fit: Fit

    @property
    def key(self) -> str:
        return digest(self.fit.results_path.parts[-3:])

    def submit(self) -> None:
        """Queue the fit, unless it is done or queued already. Its check-ins must stay on disk."""
        fit, ticket = self.fit, self._ticket
        if fit.is_done or ticket.request.exists():
            return
        ticket.ending.unlink(missing_ok=True)
        ticket.cancel.unlink(missing_ok=True)
        zones = fit.data.zones
        request = {
            "name": fit.name,
            "checkins": str(fit.data.checkins.path.absolute()),
            "data": fit.data.settings | {"zones": zones and str(Path(zones).absolute())},
            "elapsed_known": fit.elapsed_known,
            "settings": fit.settings,
            "home": str(private_folder(fit.home)),
        }
        write_json(ticket.request, request)
        self._ensure_worker()

    def cancel(self) -> None:
        ticket = self._ticket
        if not ticket.progress.exists():
            ticket.close(Status("cancelled"))
        ticket.cancel.touch()

    def status(self) -> Status:
        ticket = self._ticket
        # Look at the request first: a worker leaves its outcome before it removes that.
        if pending := ticket.request.exists():
            self._ensure_worker()
        if self.fit.is_done:
            return Status("done", share=1)
        try:
            if not pending:
                return Status(*json.loads(ticket.ending.read_text()))
            share, doing, started = json.loads(ticket.progress.read_text())
        except (FileNotFoundError, PermissionError):  # Windows refuses a file being replaced
            return Status("queued", "Waiting to start") if pending else Status("idle")
        seconds_left = (time.time() - started) * (1 - share) / share if share > 0.04 else None
        return Status("running", doing, share, seconds_left)

    @property
    def _queue(self) -> Path:
        family = lookup(self.fit.name).family
        lane: str = "quick" if family in ("counts", "latent") else family
        if self.fit.settings.get("resamples"):
            lane = "resamples"
        return private_folder(self.fit.home, "queues", lane)

    @property
    def _ticket(self) -> Ticket:
        return Ticket(self._queue / f"{self.key}.request")

    def _ensure_worker(self) -> None:
        queue = self._queue
        with _starting:
            if (worker := _workers.get(queue)) and worker.poll() is None:
                return
            if _workers.pop(queue, None) and worker and worker.returncode > 0:
                message = f"The fitting process could not run. See {queue / 'log'}."
                self._ticket.close(Status("failed", message))
                return
            try:
                # The system frees this lock when its holder dies, however that happens.
                with worker_lock(queue, timeout_s=0):
                    pass
            except Timeout:
                return
            with (queue / "log").open("wb") as log:
                _workers[queue] = subprocess.Popen(
                    # -P: a user's folder of scripts must not shadow the engine's imports.
                    [sys.executable, "-P", "-m", f"{__package__}.worker", queue],
                    # Idle threads must not spin: workers and the page share the cores.
                    env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )


def worker_lock(queue: Path, timeout_s: float) -> FileLock:
    return FileLock(queue / "lock", timeout=timeout_s)
