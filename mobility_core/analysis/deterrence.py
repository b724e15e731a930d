"""The cost of distance in plain terms, such as how many times less likely at 10 km than at 1 km.

A `curve` is the rows of `distance_cost` for one type and one interval. Between rings it is read off
as a power law. Pages do not read it beyond the distances that were travelled.
"""

import numpy as np
import pandas as pd

from mobility_core.analysis.factors import latent
from mobility_core.arrays import Floats
from mobility_core.models import Model

ROUND_KM = np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()
WELL_TRAVELLED = 20  # moves; with fewer, the cost of a ring is mostly its prior


def travelled(curve: pd.DataFrame) -> pd.DataFrame:
    """The rows for moves, out to the longest seen. Beyond that, a curve is only its prior."""
    curve = curve.astype({"support": float, "observed": float, "rho": float})
    return curve[curve["ring"].between(1, curve["ring"][curve["support"] > 0].max())]


def cost_at(curve: pd.DataFrame, distance_km: float) -> float:
    """`rho` at a distance, or NaN if no move was that short or that long."""
    rows = travelled(curve).dropna(subset="rho")
    km = rows["distance_km"].to_numpy()
    # A ring reaches a little to either side of its middle.
    if not len(km) or not km[0] / 1.3 <= distance_km <= km[-1] * 1.1:
        return np.nan
    return float(np.interp(np.log(distance_km), np.log(km), rows["rho"]))


def read_off(rho: Floats, rho_km: Floats, at_km: Floats) -> Floats:
    """`rho` at any distances. Past either end, it follows the power law that fits that half."""
    log_km, half = np.log(rho_km), max(len(rho_km) // 2, 2)
    near, far = (np.polyfit(log_km[end], rho[end], 1)[0] for end in np.s_[:half, -half:])
    beyond = np.log(at_km) - np.log(at_km).clip(log_km[0], log_km[-1])
    return np.interp(np.log(at_km), log_km, rho) + beyond * np.where(beyond < 0, near, far)


def ratio(curve: pd.DataFrame, near_km: float, far_km: float) -> float:
    """The chance of a place at `far_km` over that of an equally desirable one at `near_km`."""
    return float(np.exp(cost_at(curve, far_km) - cost_at(curve, near_km)))


def half_as_likely_km(curve: pd.DataFrame, near_km: float) -> float | None:
    """The first distance at which a place is half as likely as one at `near_km`, if any."""
    rows = travelled(curve)
    rows = rows[rows["distance_km"] > near_km]
    log_km = np.log(np.r_[near_km, rows["distance_km"]])
    fall = np.r_[0, cost_at(curve, near_km) - rows["rho"]]
    if not (past := np.flatnonzero(fall >= np.log(2))).size:
        return None
    step = slice(past[0] - 1, past[0] + 1)
    return float(np.exp(np.interp(np.log(2), fall[step], log_km[step])))


def against(model: Model, costs: pd.DataFrame, near_km: float) -> Floats:
    """For each row of `costs`: the model's `rho`, less its own at `near_km` on the same curve."""
    rho = latent(model).baseline.factors.rho[costs["type"] - 1, costs["interval"], costs["ring"]]
    curves = costs.assign(rho=rho).groupby(["type", "interval"])
    at_near = np.array([cost_at(curve, near_km) for _, curve in curves])
    return rho - at_near[curves.ngroup()]


def round_distances_km(costs: pd.DataFrame) -> list[float]:
    """Those of 1, 2, 5, 10 and so on that lie among the distances travelled."""
    km = travelled(costs)["distance_km"]
    return ROUND_KM[(km.min() / 1.3 <= ROUND_KM) & (km.max() >= ROUND_KM)].tolist()


def usual_distances_km(costs: pd.DataFrame) -> tuple[float, float]:
    """1 km and 10 km if the data has both, and otherwise a short move and up to ten times that."""
    marks, moves = (
        round_distances_km(costs),
        travelled(costs).groupby("distance_km")["support"].sum(),
    )
    short_km = (moves.cumsum() >= 0.05 * moves.sum()).idxmax()  # the very shortest may be few
    near = next((km for km in marks[:-1] if km >= short_km / 1.3), marks[0])
    near = 1.0 if {1.0, 10.0} <= {*marks} else near
    return near, max(km for km in marks if km <= 10.01 * near)
