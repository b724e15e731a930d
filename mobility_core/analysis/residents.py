"""Where each place's residents spend their time, which is what epidemic models take."""

import numpy as np
import pandas as pd

from mobility_core.analysis.simulation import Simulation
from mobility_core.analysis.uncertainty import LEVEL
from mobility_core.arrays import Floats
from mobility_core.dataset.declarations import declare
from mobility_core.durations import DAY, HOUR
from mobility_core.errors import InputError
from mobility_core.flows.trimming import WELL_OBSERVED

NIGHT_S = 5 * HOUR  # from midnight
FEWEST_RESIDENTS = 20  # with fewer, a home's shares are noise
RANGE_DRAWS, MOST_DRAWS = 100, 1000


def time_shares(simulation: Simulation, draws: int = 0, seed: int = 0) -> pd.DataFrame:
    """The `share` of their time that the residents of each `home` spend at each `destination`.

    A person stays where they checked in until they next do, and lives where they spend most of
    their nights. A home's shares add up to 1, and pairs with no time have no row. `residents` is
    the number of simulated people behind them.

    Each of the columns `draw_1` and so on is another such matrix. Draws vary as much as the shares
    would between samples of as many people as the real file has. `low` and `high` are their 90%
    range, which is blank under 20 residents. Neither allows for the model being wrong.
    """
    check_draws(draws)
    time, cells = _time_by_person(simulation), simulation.domain.cells.to_frame()
    person, share = time["person"].to_numpy(), time["share"].to_numpy()
    pairs, pair = np.unique(time["home"] * len(cells) + time["cell"], return_inverse=True)
    home, destination = np.divmod(pairs, len(cells))

    def shares(weights: Floats) -> Floats:
        total = np.bincount(pair, weights[person] * share)
        return total / np.bincount(home, total)[home]

    # The Bayesian bootstrap, in which a simulated person stands for a part of a real one.
    n_people, random = len(simulation.people.users), np.random.default_rng(seed)
    stands_for = min(simulation.n_real / n_people, 1)
    drawn = np.empty((max(draws, RANGE_DRAWS), len(pairs)), np.float32)
    for each in drawn:
        each[:] = shares(random.gamma(stands_for, size=n_people) + 1e-300)
    low, high = np.quantile(drawn[:RANGE_DRAWS], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    residents = np.bincount(time.drop_duplicates("person")["home"])[home]
    low, high = np.where(residents < FEWEST_RESIDENTS, np.nan, [low, high])
    ends = {"home": cells.iloc[home], "destination": cells.iloc[destination]}
    table = pd.DataFrame(
        {
            **{end: places["cell"].array for end, places in ends.items()},
            **{f"{end}_name": places["place"].array for end, places in ends.items()},
            "residents": residents,
            "share": shares(np.ones(n_people)),
            "low": low,
            "high": high,
            **{f"draw_{n + 1}": drawn[n] for n in range(draws)},
        }
    )
    is_named = simulation.domain.cell_counts.visitors >= WELL_OBSERVED
    return declare(table, lambda _: table[is_named[home] & is_named[destination]])


def check_draws(draws: int) -> None:
    if not 0 <= draws <= MOST_DRAWS:
        raise InputError(f"Ask for 0 to {MOST_DRAWS:,} draws, not {draws}.")


def _time_by_person(simulation: Simulation) -> pd.DataFrame:
    """A row per `person` and `cell`: its `share` of their time, and their `home`."""
    people = simulation.people
    until_s = np.roll(people.time_s, -1)
    until_s[people.latest] = simulation.start_s + simulation.days * DAY
    stay_s = np.maximum(until_s - people.time_s, 1e-3)  # times may be as coarse as dates
    night_s = _nights_until(people.local_s + stay_s) - _nights_until(people.local_s)
    rows = {"person": people.person, "cell": people.cell, "stay_s": stay_s, "night_s": night_s}
    time = (
        pd.DataFrame(rows).astype({"cell": int}).groupby(["person", "cell"], as_index=False).sum()
    )
    by_person = time.sort_values(["night_s", "stay_s"]).groupby("person")
    return time.assign(
        share=time["stay_s"] / by_person["stay_s"].transform("sum"),
        home=by_person["cell"].transform("last"),
    )


def _nights_until(local_s: Floats) -> Floats:
    return local_s // DAY * NIGHT_S + np.minimum(local_s % DAY, NIGHT_S)
