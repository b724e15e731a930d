"""Stored uploads, the model cache, and background fits."""

from mobility_core.workspace.fits import Fit
from mobility_core.workspace.home import default_home
from mobility_core.workspace.jobs import Job, Status
from mobility_core.workspace.uploads import Upload

__all__ = ["Fit", "Job", "Status", "Upload", "default_home"]
