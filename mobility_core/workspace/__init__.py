"""Stored uploads, the model cache, and background fits."""

from mobility_core.workspace.contents import stored_items
from mobility_core.workspace.fits import Fit
from mobility_core.workspace.home import default_home
from mobility_core.workspace.jobs import Job
from mobility_core.workspace.queues import JobFiles, Status, pending_jobs, start_quick_worker
from mobility_core.workspace.uploads import Upload

__all__ = [
    "Fit",
    "Job",
    "JobFiles",
    "Status",
    "Upload",
    "default_home",
    "pending_jobs",
    "start_quick_worker",
    "stored_items",
]
