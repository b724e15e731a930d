"""Queues of jobs, each a folder of files with at most one worker process."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from filelock import FileLock, Timeout

from mobility_core.storage import delete_file, read_json, write_json
from mobility_core.workspace.home import default_home, private_folder, private_lock

QUICK, AHEAD = "quick", "ahead"

_workers: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


class Status(NamedTuple):
    state: Literal["idle", "queued", "running", "done", "cancelled", "failed"]
    message: str = ""  # what is happening, or what went wrong
    share: float = 0.0
    seconds_left: float | None = None

    @property
    def is_live(self) -> bool:
        return self.state in ("queued", "running")


class JobFiles(NamedTuple):
    """The files through which a page and a worker communicate about one job."""

    request: Path  # exists from submission until the job has ended

    @property
    def progress(self) -> Path:
        return self.request.with_suffix(".progress")

    @property
    def cancel_flag(self) -> Path:
        return self.request.with_suffix(".cancel")

    @property
    def ending(self) -> Path:
        return self.request.with_suffix(".ending")

    def read(self) -> dict[str, Any]:
        """The job's request, or an empty dict if the job has ended."""
        return read_json(self.request) or {}

    def status(self) -> Status:
        """Read the job's status. If the job is pending and its worker has gone, start another."""
        queue = Queue(self.request.parent)
        if self.request.exists() and not queue.start_worker():
            self.close(Status("failed", f"The fitting process could not run. {queue.see_the_log}"))
        if not self.request.exists():
            return Status(*read_json(self.ending) or ["idle"])
        if not (progress := read_json(self.progress)):
            return Status("queued", "Waiting for its turn")
        share, doing, started = progress
        seconds_left = (time.time() - started) * (1 - share) / share if share > 0.04 else None
        return Status("running", doing, share, seconds_left)

    def cancel(self) -> None:
        with contextlib.suppress(OSError):  # a full disk must not prevent deleting a data set
            if not self.progress.exists():
                self.close(Status("cancelled"))
            self.cancel_flag.touch(0o600)

    def close(self, ending: Status | None = None) -> None:
        """End the job. `ending` records a failure or a cancellation, and is None for success."""
        try:
            if ending:
                write_json(self.ending, ending)
        finally:
            delete_file(self.request)
        delete_file(self.progress)
        delete_file(self.cancel_flag)


class Queue(NamedTuple):
    folder: Path

    @classmethod
    def named(cls, name: str) -> Self:
        """All visitors share the queues, so the number of worker processes is bounded."""
        return cls(private_folder(default_home(), "queues", name))

    @property
    def see_the_log(self) -> str:
        return f"Details are in the workspace, in queues/{self.folder.name}/log."

    def waiting(self) -> list[JobFiles]:
        """The running job and the queued ones, oldest first."""
        submitted = {}
        for request in self.folder.glob("*.request"):
            with contextlib.suppress(FileNotFoundError):  # cancelled this instant
                submitted[JobFiles(request)] = request.stat().st_mtime_ns
        return sorted(submitted, key=submitted.__getitem__)

    def lock(self, timeout_s: float) -> FileLock:
        """The lock that a worker holds while it lives. The system frees it if the worker dies."""
        return private_lock(self.folder, timeout_s)

    def start_worker(self) -> bool:
        """Start a worker unless one is running. Returns False once after a worker has crashed."""
        with _starting:
            if (worker := _workers.get(self.folder)) and worker.poll() is None:
                return True
            if _workers.pop(self.folder, None) and worker and worker.returncode > 0:
                return False
            with contextlib.suppress(Timeout):
                with self.lock(timeout_s=0):  # times out if another server's worker holds it
                    pass
                _workers[self.folder] = self._spawn()
            return True

    def _spawn(self) -> subprocess.Popen[bytes]:
        (self.folder / "log").touch(0o600)
        with (self.folder / "log").open("wb") as log:
            worker = subprocess.Popen(
                # -P: a user's folder of scripts must not shadow the engine's imports.
                [sys.executable, "-P", "-m", f"{__package__}.worker", self.folder],
                # Idle threads must not spin: workers and the page share the cores.
                env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # The worker outlives the server and its terminal. Windows uses the flags instead.
                start_new_session=True,
                creationflags=self._windows_flags,
            )
        if sys.platform != "win32":
            # Prefetching gets only slightly less CPU, since a page may end up waiting for it.
            _lower_priority(worker.pid, 8 if self.folder.name == AHEAD else 5)
        return worker

    @property
    def _windows_flags(self) -> int:
        """Give the worker a hidden console and a low priority.

        With DETACHED_PROCESS, a virtual environment's python.exe would open a visible console.
        """
        if sys.platform != "win32":
            return 0
        return subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS


def _lower_priority(pid: int, niceness: int) -> None:
    """Raise the niceness of a process and of its autogroup, by which Linux shares out the CPU."""
    with contextlib.suppress(OSError):  # other systems have no such file
        os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + niceness)
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness), "ascii")


def start_quick_worker() -> None:
    Queue.named(QUICK).start_worker()


def pending_jobs() -> list[JobFiles]:
    """The jobs that are running or queued, in all queues."""
    return [each for folder in default_home().glob("queues/*") for each in Queue(folder).waiting()]
