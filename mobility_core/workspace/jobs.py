"""Fits in the background. All state is in files, so a job outlives the page that asked for it."""

from dataclasses import dataclass
from pathlib import Path

from mobility_core.fingerprints import digest
from mobility_core.models import lookup
from mobility_core.storage import delete_file, write_json
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.home import private_folder
from mobility_core.workspace.queues import AHEAD, QUICK, JobFiles, Queue, Status


@dataclass(frozen=True)
class Job:
    """A fit for a worker process. Slow kinds of model have their own queues."""

    fit: Fit
    ahead: bool = False  # whether it is prefetched, at a low priority, before a page needs it

    @property
    def key(self) -> str:
        return digest(str(self.fit.last_path))

    def submit(self) -> None:
        """Queue the fit, unless it is done or queued already. Its check-ins must stay on disk."""
        fit, job_files = self.fit, self.files
        if fit.is_done or job_files.request.exists():
            return
        for leftover in (job_files.ending, job_files.cancel_flag, job_files.progress):
            delete_file(leftover)
        files = {name: fit.data.settings[name] for name in ("zones", "costs")}
        paths = {name: path and str(Path(path).absolute()) for name, path in files.items()}
        request = {
            "name": fit.name,
            "checkins": str(fit.data.checkins.path.absolute()),
            "data": fit.data.settings | paths,
            "scoring": {"elapsed_known": fit.elapsed_known, "scored": fit.scored},
            "settings": fit.settings,
            "ahead": self.ahead,
            "home": str(private_folder(fit.home)),
        }
        write_json(job_files.request, request)
        job_files.status()  # this starts a worker if none is running

    def status(self) -> Status:
        # A worker saves the fit and then closes the job, so the two are read in the opposite order.
        status = self.files.status()
        return Status("done", share=1) if self.fit.is_done else status

    @property
    def _queue(self) -> Queue:
        if self.fit.settings.get("resamples"):
            return Queue.named("resamples")
        family = lookup(self.fit.name).family
        return Queue.named(QUICK if family in ("counts", "latent") else family)

    @property
    def files(self) -> JobFiles:
        """The job's files. If prefetching has already started this fit, that job is used."""
        ahead = JobFiles(Queue.named(AHEAD).folder / f"{self.key}.request")
        if self.ahead or ahead.progress.exists():
            return ahead
        return JobFiles(self._queue.folder / f"{self.key}.request")
