import os

import pytest

from mobility_core.workspace import queues

# Runs at the start of each worker.
WAIT_AT_THE_GATE = """
import pathlib, time
from mobility_core import Model

def fit(self, data, progress, base=None, fit=Model.fit):
    while pathlib.Path(__file__).with_name(type(self).__name__).exists():
        progress(0.5, "Waiting")
        time.sleep(0.05)
    return fit(self, data, progress, base)

Model.fit = fit
"""


@pytest.fixture(autouse=True)
def stop_workers():
    yield
    while queues._workers:
        _, worker = queues._workers.popitem()
        worker.kill()
        worker.wait()


@pytest.fixture
def hold(tmp_path, monkeypatch):
    """`hold("Mssrm")` keeps workers' fits of that class running until the file returned is gone."""
    (gates := tmp_path / "gates").mkdir()
    (gates / "sitecustomize.py").write_text(WAIT_AT_THE_GATE)
    monkeypatch.setenv("PYTHONPATH", str(gates), prepend=os.pathsep)

    def close_gate(model_class):
        (gates / model_class).touch()
        return gates / model_class

    return close_gate
