"""How well new zones are forecast, tested on the zones that exist."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.analysis.scenarios.baseline import Baseline
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.arrays import Floats
from mobility_core.dataset.declarations import about_no_one
from mobility_core.dataset.flows import counted_flows, other_id
from mobility_core.errors import InputError
from mobility_core.flows.flows import Flows
from mobility_core.flows.scores import common_part
from mobility_core.progress import Progress, silent

FEWEST_TRIPS, FEWEST_TESTED = 20, 20
MOST_SMOOTHED = 0.2  # of the trips
MOST_WORK = 10_000_000  # pairs with trips, times the zones that are tested


def new_zone_scores(today: Baseline, progress: Progress = silent) -> pd.DataFrame:
    """Each zone is removed in turn, and forecast as a new one from its position and its totals.

    `cpc` compares the forecast of its trips out and in with the counts, and `cpc_copying` does so
    for a copy of the nearest zone's pattern. Only the deterrence curve has seen the zone. A large
    table is tested on a sample of its zones. A saved model has only the protected counts, whose
    smoothed pairs are easier to forecast than the real ones. It is refused if they are many.
    """
    flows = counted_flows(today.data, None, True) if today.data else _mostly_counted(today.flows)
    trips, places, totals = flows.trips, flows.places, flows.departures + flows.arrivals
    tested = np.flatnonzero(totals >= FEWEST_TRIPS)
    if len(tested) < 4:
        raise InputError(f"This test needs four zones with {FEWEST_TRIPS} trips or more.")
    tested = tested[:: len(tested) // max(MOST_WORK // trips.nnz, FEWEST_TESTED) + 1]
    scores, name = {}, other_id(flows.cells.ids)
    for done, zone in enumerate(tested):
        progress(done / len(tested), "Forecasting each zone as if it were new")
        rest = np.delete(np.arange(len(places)), zone)
        without = replace(flows, places=places.iloc[rest], trips=trips[rest][:, rest])
        lat, lon = places.iloc[zone][["lat", "lon"]]
        homes, jobs = flows.departures[zone], flows.arrivals[zone]
        plan = Scenario().new_zone(name, lat, lon, homes, jobs)
        try:
            found = replace(today, flows=without, known_curves=today.curves[:1]).forecast(plan)
        except InputError:  # It is alone in its region, or far from all others.
            continue
        order = np.append(rest, zone)
        real = _ends(trips[order][:, order], len(rest))
        [nearest] = found.network.neighbours(len(rest), np.append(totals[rest] > 0, False), 1)
        copied = _ends(found.before.trips, nearest)
        copied[:, [nearest, -1]] = copied[:, [-1, nearest]]  # Its stays are copied as stays.
        copied *= (real.sum(axis=1) / copied.sum(axis=1).clip(1e-9))[:, None]
        forecast = _ends(found.after.trips, len(rest))
        scores[places.index[zone]] = common_part(real, forecast), common_part(real, copied)
    table = pd.DataFrame.from_dict(scores, orient="index", columns=["cpc", "cpc_copying"])
    return about_no_one(places[["cell", "place"]].join(table, how="inner"))


def _mostly_counted(flows: Flows) -> Flows:
    smoothed = np.average(flows.places["smoothed"], weights=flows.departures.clip(1e-9))
    if flows.everything or smoothed > MOST_SMOOTHED:
        raise InputError(
            f"{1 if flows.everything else smoothed:.0%} of these trips are estimates, so the test "
            "would score one estimate against another. Run it on the data: on What if in the "
            "dashboard, or with mc.analysis.new_zone_scores(mc.baseline(data))."
        )
    return flows


def _ends(trips: csr_array, zone: int) -> Floats:
    """(2, places): the zone's row and its column."""
    return np.vstack([trips[[zone]].toarray(), trips[:, [zone]].toarray().T])
