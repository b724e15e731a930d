from dataclasses import replace

import mobility_core as mc
from mobility_core.workspace import Fit, Job, queues
from tests.making import checkins, hourly
from tests.workspace.waiting import finish, wait_for


def test_a_job_leaves_its_fit_in_the_cache_and_a_failure_says_why(town):
    job = Job(Fit("latent", town))
    assert job.status().state == "idle"
    assert finish(job).state == "done"
    assert Fit("latent", replace(town)).is_done

    failed = finish(Job(Fit("markov", mc.Dataset(checkins(a=hourly(0), b=hourly(1))))))
    assert failed.state == "failed"
    assert "no transitions to learn from" in failed.message


def test_a_network_shows_progress_lets_quick_fits_by_and_can_be_cancelled(town, hold):
    hold("Mssrm")
    running, waiting = Job(Fit("mssrm", town)), Job(Fit("lstm", town))
    running.submit()
    wait_for(running, lambda status: status.share > 0)
    waiting.submit()
    assert finish(Job(Fit("markov", town))).state == "done"
    assert (running.status().state, waiting.status().state) == ("running", "queued")

    waiting.files.cancel()
    running.files.cancel()
    assert wait_for(running, lambda status: not status.is_live).state == "cancelled"
    assert waiting.status().state == "cancelled"
    assert not running.fit.is_done


def test_a_killed_worker_ends_in_a_message_and_the_fit_can_be_tried_again(town, hold):
    gate = hold("Mssrm")
    job = Job(Fit("mssrm", mc.Dataset(town.checkins, cell_km=5), {"max_steps": 2}))
    job.submit()
    wait_for(job, lambda status: status.state == "running")
    [worker] = queues._workers.values()
    worker.kill()
    gate.unlink()
    assert "ended part-way" in wait_for(job, lambda status: not status.is_live).message
    assert finish(job).state == "done"
