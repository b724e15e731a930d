"""Where people live, and how they divide their time among places."""

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.views import Sequences
from mobility_core.durations import DAY, HOUR

NIGHT_S = 5 * HOUR  # from midnight
FEWEST_RESIDENTS = 20  # with fewer, a home's shares are noise


def time_by_place(people: Sequences, period_s: float = DAY) -> pd.DataFrame:
    """A row per `person` and `cell`, with its `share` of their time, and the `night_s` there.

    A person stays where they checked in until they next do. Their last check-in lasts until
    `period_s` after their first, if that is still to come. So a diary of one day has its night.
    """
    until_s, last = np.roll(people.time_s, -1), people.latest
    until_s[last] = people.time_s[people.first[last]] + period_s
    stay_s = (until_s - people.time_s).clip(0)
    night_s = _nights_until(people.local_s + stay_s) - _nights_until(people.local_s)
    rows = {"person": people.person, "cell": people.cell, "share": stay_s, "night_s": night_s}
    time = pd.DataFrame(rows)[stay_s > 0].groupby(["person", "cell"], as_index=False).sum()
    return time.assign(share=time["share"] / time.groupby("person")["share"].transform("sum"))


def homes_of(people: Sequences) -> Ints:
    """For each of `people.users`, the cell of most of their nights, or -1 if they have no rows."""
    time = time_by_place(people).sort_values(["night_s", "share"])
    homes = time.groupby("person")["cell"].last()
    return homes.reindex(range(len(people.users)), fill_value=-1).to_numpy(np.int64)


def _nights_until(local_s: Floats) -> Floats:
    return local_s // DAY * NIGHT_S + np.minimum(local_s % DAY, NIGHT_S)
