import pytest

from mobility_core.workspace import queues


@pytest.fixture(autouse=True)
def stop_workers():
    yield
    while queues._workers:
        _, worker = queues._workers.popitem()
        worker.kill()
        worker.wait()
