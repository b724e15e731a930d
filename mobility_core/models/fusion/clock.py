"""Times and durations, on scales that suit a network."""

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.durations import DAY, HOUR

NEVER = 3.0  # on the scale of `log_time`


def clock(local_s: Floats) -> Floats:
    """The angle of the day, the angle of the week, and 1 at the weekend: (3, times)."""
    days = (local_s / DAY + 3) % 7  # 1970 began on a Thursday
    return np.array([2 * np.pi * (days % 1), 2 * np.pi * days / 7, days >= 5], np.float32)


def log_time(seconds: Floats) -> Floats:
    """From -2 at no time, through 0 at an hour, to 3 at a year or more."""
    return np.log(np.clip(seconds + 10, 10, 365 * DAY) / HOUR, dtype=np.float32) / 3
