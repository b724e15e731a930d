"""Times and durations, on scales that suit a network."""

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.durations import DAY, HOUR

NEVER = 3.0  # the `log_time` since something that never happened
WAVES = (np.cos, np.sin)  # which encode an angle as two features


def clock(local_s: Floats) -> Floats:
    """The times of day and of week as angles, and 1 at the weekend: (3, times)."""
    days = (local_s / DAY + 3) % 7  # 1970 began on a Thursday
    return np.array([2 * np.pi * (days % 1), 2 * np.pi * days / 7, days >= 5], np.float32)


def log_time(seconds: Floats) -> Floats:
    """A duration on a log scale: -2 for no time, 0 for an hour, and 3 for a year or more."""
    return np.log(np.clip(seconds + 10, 10, 365 * DAY) / HOUR, dtype=np.float32) / 3
