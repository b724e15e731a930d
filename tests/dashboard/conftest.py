import pytest

from mobility_core.models import Entry
from mobility_core.workspace import Job
from tests.dashboard.driving import new_tab
from tests.making import QUICK


@pytest.fixture
def fits_at_once(monkeypatch):
    """Fits are quick ones, made in this process."""
    create, status = Entry.create, Job.status

    def small(entry, **settings):
        return create(entry, **QUICK.get(entry.family, {}) | settings)

    monkeypatch.setattr(Entry, "create", small)
    monkeypatch.setattr(Job, "status", lambda job: job.fit.complete() or status(job))


@pytest.fixture
def app(fits_at_once):
    return new_tab()
