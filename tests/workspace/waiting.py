import time


def wait_for(job, condition):
    deadline = time.monotonic() + 120
    while not condition(status := job.status()):
        assert time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


def finish(job):
    job.submit()
    return wait_for(job, lambda status: not status.is_live)
