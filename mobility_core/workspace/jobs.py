"""Fits in the background. All state is in files, so a job outlives the page that asked for it."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from mobility_core.models import lookup
from mobility_core.storage import write_json
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.home import digest, private_folder
from mobility_core.workspace.queues import QUICK, Queue, Status, Ticket


@dataclass(frozen=True)
class Job:
    """Jobs run in turn, in a few queues, so that a quick fit never waits for a slow one."""

    fit: Fit

    @property
    def key(self) -> str:
        return digest(str(self.fit.last_path))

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
            "scoring": {"elapsed_known": fit.elapsed_known, "scored": fit.scored},
            "settings": fit.settings,
            "home": str(private_folder(fit.home)),
        }
        write_json(ticket.request, request)
        self._ensure_worker()

    def cancel(self) -> None:
        self._ticket.withdraw()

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
            return Status("queued", "Waiting for its turn") if pending else Status("idle")
        seconds_left = (time.time() - started) * (1 - share) / share if share > 0.04 else None
        return Status("running", doing, share, seconds_left)

    @property
    def _queue(self) -> Queue:
        if self.fit.settings.get("resamples"):
            return Queue.named("resamples")
        family = lookup(self.fit.name).family
        return Queue.named(QUICK if family in ("counts", "latent") else family)

    @property
    def _ticket(self) -> Ticket:
        return Ticket(self._queue.folder / f"{self.key}.request")

    def _ensure_worker(self) -> None:
        if not self._queue.staff():
            message = f"The fitting process could not run. {self._queue.where_details_are}"
            self._ticket.close(Status("failed", message))
