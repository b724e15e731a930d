"""Hurricane Sandy cut the power to Lower Manhattan. Where did its visitors go instead?"""

from functools import reduce

import numpy as np
import pandas as pd
import shapely

import mobility_core as mc
from mobility_core import analysis

BEFORE = "2012-09-01..2012-10-27 weekdays"
DURING = pd.Timestamp("2012-10-29 21:00"), pd.Timestamp("2012-11-03")  # local time
# Manhattan south of 39th Street, as longitudes and latitudes.
DARK = shapely.Polygon(
    [(-74.022, 40.698), (-73.997, 40.704), (-73.972, 40.709), (-73.966, 40.745), (-74.008, 40.762)]
)


def table(checkins: mc.CheckIns) -> pd.DataFrame:
    """Check-ins outside the dark area, scored by each answer's shares among the open cells.

    Every answer adds the lost visits to the same smooth map of ordinary weekdays.
    """
    everything = mc.Dataset(checkins, cell_km=1)
    data, cells, rows = everything.variant(slice=BEFORE), everything.cells, everything.sequences
    is_dark = shapely.contains_xy(DARK, cells.lon, cells.lat)
    closed, local = np.flatnonzero(is_dark).tolist(), pd.to_datetime(rows.local_s, unit="s")
    during = rows[(local >= DURING[0]) & (local < DURING[1]) & ~is_dark[rows.cell]]

    plan = reduce(mc.Scenario.close, cells.ids[closed], mc.Scenario())
    counted = mc.forecast(data, plan, everything=True).zones["change"].reindex(range(len(cells)))
    trips = analysis.what_if(mc.fit("affinity", data), dict.fromkeys(closed, 0))
    people = analysis.what_if_people(mc.fit("simulator", data), data, closed)
    usual = trips["before"].to_numpy() * ~is_dark
    gains = {
        "In proportion": usual,
        "Counted flows": counted.fillna(0),
        "The flows of `affinity`": trips["change"],
        "People with habits": people["change"],
    }
    lost, times_square = trips["before"][is_dark].sum(), analysis.find_cell(cells, "Times Square")

    answers, surprises = [], []
    draws = np.random.default_rng(0).poisson(size=(2000, len(rows.users)))[:, during.person]
    for name, gain in gains.items():
        gain = np.asarray(gain) * ~is_dark
        after = usual + lost * gain / gain.sum()
        surprises.append(-np.log(after[during.cell] / after.sum()))
        worse = surprises[-1] - surprises[0]
        low, high = np.quantile(draws @ worse / draws.sum(axis=1), [0.025, 0.975])
        answers.append(
            {
                f"{len(closed)} cells closed": name,
                "NLL": f"{surprises[-1].mean():.3f}",
                "Difference from the first (95%)": f"{low:+.3f} to {high:+.3f}"
                if worse.any()
                else "",
                f"Times Square ({np.sum(during.cell == times_square)} came)": round(
                    len(during) * after[times_square] / after.sum()
                ),
            }
        )
    return pd.DataFrame(answers)
