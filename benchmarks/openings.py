"""New zones against a planner's rules of thumb: a real opening, and each zone left out in turn."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import mobility_core as mc
from benchmarks import pages
from mobility_core import analysis
from mobility_core.flows.balancing import balancing_factors
from mobility_core.flows.scores import common_part
from mobility_core.space.sphere import distance_km

TAKEN = 0.75  # about what Fremont lost to Warm Springs, which was known only afterwards


def baseline(flows: Path, zones: Path, everything: bool = False) -> analysis.Baseline:
    return mc.baseline(mc.read_checkins(flows, mc.ReadOptions(zones=str(zones))), None, everything)


def table_of(flows: mc.Flows) -> pd.DataFrame:
    ids = flows.places["cell"].to_numpy()
    return pd.DataFrame(flows.trips.toarray(), ids, ids)


def ends(trips: pd.DataFrame, zone: str) -> np.ndarray:
    return np.vstack([trips.loc[zone], trips[zone]])


def rules_of_thumb(
    today: analysis.Baseline, old: pd.DataFrame, zone: str, real: np.ndarray, km: pd.DataFrame
) -> dict[str, float]:
    """`old` has no trips at the `zone`. Both rules know its totals, and gravity its stays too."""
    at = old.index.get_loc(zone)
    nearest = km[zone][old.sum(axis=0) + old.sum(axis=1) > 0].idxmin()
    copied = ends(old, nearest)
    swapped = [at, old.index.get_loc(nearest)]
    copied[:, swapped] = copied[:, swapped[::-1]]
    copied *= (real.sum(axis=1) / copied.sum(axis=1).clip(1e-9))[:, None]

    moves, friction = (
        old.to_numpy() * (1 - np.eye(len(old))),
        today.curves[0].friction(km.to_numpy()),
    )
    a, b = balancing_factors(friction, moves.sum(axis=1), moves.sum(axis=0))
    law = np.vstack([friction[at] * b, a * friction[:, at]])
    law *= ((real.sum(axis=1) - real[:, at]) / law.sum(axis=1))[:, None]
    law[:, at] = real[:, at]
    return {"Copying the nearest": common_part(real, copied), "Gravity": common_part(real, law)}


def distances(flows: mc.Flows) -> pd.DataFrame:
    ids, lat, lon = (flows.places[each].to_numpy() for each in ("cell", "lat", "lon"))
    return pd.DataFrame(distance_km(lat[:, None], lon[:, None], lat, lon), ids, ids)


def left_out(today: analysis.Baseline) -> dict[str, float]:
    scores, trips, km = (
        analysis.new_zone_scores(today),
        table_of(today.flows),
        distances(today.flows),
    )
    rules = []
    for zone in scores["cell"]:
        old = trips.copy()
        old.loc[zone], old[zone] = 0.0, 0.0
        rules.append(rules_of_thumb(today, old, zone, ends(trips, zone), km))
    return {"Forecast": scores["cpc"].mean(), **pd.DataFrame(rules).mean()}


def opening(before: Path, after: Path, zones: Path) -> dict[str, dict[str, float]]:
    """Of the one zone that only the later table has."""
    today, later = baseline(before, zones), baseline(after, zones, everything=True).flows
    real, km = table_of(later), distances(later)
    old = table_of(baseline(before, zones, everything=True).flows)
    old = old.reindex_like(real).fillna(0)
    [zone] = real.index[(old.sum() == 0) & (real.sum() > 0)]
    lat, lon = later.places.set_index("cell").loc[zone, ["lat", "lon"]]
    rules, scores = rules_of_thumb(today, old, zone, ends(real, zone), km), {}
    for share, told in {0: "", TAKEN: f", told that {TAKEN:.0%} of its trips are not new"}.items():
        plan = mc.Scenario().new_zone(zone, lat, lon, real.loc[zone].sum(), real[zone].sum(), share)
        found = ends(today.forecast(plan).matrix.reindex_like(real), zone)
        scores[f"{zone} opens{told}"] = {"Forecast": common_part(ends(real, zone), found), **rules}
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path, help="counts between stations, before one opened")
    parser.add_argument("after", type=Path)
    parser.add_argument("stations", type=Path)
    parser.add_argument("--also", nargs=2, type=Path, metavar=("FLOWS", "ZONES"))
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args()
    rows = {"Each station left out": left_out(baseline(given.before, given.stations, True))}
    if given.also:
        rows["Each tract left out"] = left_out(baseline(given.also[0], given.also[1], True))
    rows |= opening(given.before, given.after, given.stations)
    table = pd.DataFrame(rows).T.map("{:.3f}".format).rename_axis("CPC").reset_index()
    pages.publish(given.page, "openings", table)


if __name__ == "__main__":
    main()
