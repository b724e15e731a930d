"""Progress reports from long work."""

from collections.abc import Callable

# Called with the share done (0 to 1) and what is happening. It may raise to stop the work.
Progress = Callable[[float, str], None]


def silent(share: float, doing: str) -> None:
    """The default: report to nobody."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Let one stage of the work report from 0 to 1 within its part of the whole."""
    return lambda share, doing: progress(start + (end - start) * min(share, 1), doing)
