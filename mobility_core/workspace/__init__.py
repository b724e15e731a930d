"""Stored uploads, the model cache, and background fits."""

from mobility_core.workspace.fits import Fit
from mobility_core.workspace.holdings import Holding, holdings
from mobility_core.workspace.home import default_home
from mobility_core.workspace.jobs import Job
from mobility_core.workspace.queues import Status, Ticket, all_tickets
from mobility_core.workspace.uploads import Upload

__all__ = [
    "Fit",
    "Holding",
    "Job",
    "Status",
    "Ticket",
    "Upload",
    "all_tickets",
    "default_home",
    "holdings",
]
