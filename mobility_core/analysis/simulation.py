"""Simulated people, and how they compare with the real ones."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from mobility_core.analysis.contributions import Contributions
from mobility_core.analysis.stand_ins import StandIns
from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset, Domain, Sequences
from mobility_core.dataset.declarations import PERSONAL, declare
from mobility_core.dataset.flows import FEW
from mobility_core.dataset.measures import distributions, measures
from mobility_core.durations import DAY
from mobility_core.errors import InputError, check_whole_number
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models import Model, entry_of
from mobility_core.progress import Progress, silent

if TYPE_CHECKING:
    from mobility_core.models.simulator.simulator import Simulator

SIMULATOR = "simulator"
PREFIX = "simulated-"  # of every person's id, so that the label travels with any part of a file
MOST_CHECKINS = 50_000_000


@dataclass(frozen=True, eq=False)
class Simulation:
    """The check-ins of people who do not exist, over `days` from `start_s`."""

    domain: Domain
    people: Sequences
    homes: Ints  # the cell of each of `people.users`
    start_s: float
    days: float
    n_real: int  # the people whom they were learned from
    real_days: float  # the span of their data
    notes: list[str]  # what a reader of the check-ins should know

    def to_frame(self) -> pd.DataFrame:
        """A row per check-in: `user`, `time` (UTC), `lat`, `lon`, `cell`, `utc_offset_min`, `home`.

        The position is the centre of the cell, and `home` is the cell in which the person lives.
        `read_checkins` takes this table as it is.
        """
        people, cells = self.people, self.domain.cells
        return pd.DataFrame(
            {
                "user": pd.Categorical.from_codes(people.person, people.users),
                "time": pd.to_datetime(people.time_s.astype(np.int64), unit="s", utc=True),
                "lat": cells.lat.round(6)[people.cell],
                "lon": cells.lon.round(6)[people.cell],
                "cell": pd.Categorical.from_codes(people.cell, cells.ids),
                "utc_offset_min": people.utc_offset_min,
                "home": pd.Categorical.from_codes(self.homes[people.person], cells.ids),
            }
        )

    def compare(self, data: Dataset) -> pd.DataFrame:
        """The distributions of seven measures, for the `real` people and the `simulated` ones.

        There is a row per `measure` and bin, which holds the values `up_to` a limit. Both are
        cut into spans of the same days. The bins of the measure "map" are the places, ranked by
        all their real check-ins. `agreement` sums the table up.
        """
        self.domain.check_places(data.cells)
        start_s, all_days, span_days = self.start_s, self.real_days, min(self.days, self.real_days)
        simulated = measures(_in_spans(self.people, start_s, span_days, self.days), data.cells)

        visits = np.bincount(self.people.cell, minlength=len(data.cells))

        def against(people: Sequences, checkins: Floats, is_listed: Bools) -> pd.DataFrame:
            real = measures(_in_spans(people, start_s, span_days, all_days), data.cells)
            rank = pd.Series(checkins).where(is_listed).rank(method="first", ascending=False)
            by_place = pd.DataFrame({"real": checkins, "simulated": visits})
            by_place = (by_place / by_place.sum()).groupby(rank.fillna(np.inf)).sum()
            by_place = by_place.reset_index(names="up_to").assign(measure="map")
            return pd.concat([distributions(real, simulated), by_place], ignore_index=True)

        def shared(_: Dataset) -> pd.DataFrame:
            people, behind = data.sequences, Contributions.cells(data)
            people = people[people.position < np.sort(np.bincount(people.person))[-3]]
            return against(people, behind.trips * behind.kept, behind.people >= MIN_PEOPLE)

        checkins = np.bincount(data.sequences.cell, minlength=len(data.cells)).astype(float)
        is_enough = len(data.users) >= 10 * MIN_PEOPLE  # a bin holds a tenth of the people
        return declare(
            against(data.sequences, checkins, checkins >= 0), shared if is_enough else PERSONAL
        )


def simulate(
    model: Model,
    people: int,
    days: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
    everything: bool = False,
) -> Simulation:
    """So many people from a fitted `simulator`, each of whom checks in within the `days`.

    By default that is a week, or the data's span if it is shorter. The same seed gives the same
    people, and the same homes for any `days`. Unless `everything` is asked for, nobody goes to a
    place that fewer than five real people visited.
    """
    simulator, seen, cells = as_simulator(model), real_days(model), model.domain.cells
    days = min(seen, 7) if days is None else days
    check_size(people, days)
    if (expected := people * checkins_per_person(model, days)) > MOST_CHECKINS:
        raise InputError(
            f"That would be about {expected:,.0f} check-ins, and the limit is {MOST_CHECKINS:,}. "
            "Ask for fewer people or days, or run several seeds."
        )
    users = PREFIX + np.strings.zfill(np.arange(1, people + 1).astype(str), len(str(people)))
    stand_ins = None if everything else StandIns(model.domain, simulator.noisy_crowd.visitors)
    start_in, random = stand_ins.covered if stand_ins else True, np.random.default_rng(seed)
    drawn, homes = simulator.draw_people(users, days * DAY, start_in, random, progress)
    about = f"Positions are the centres of places {float(f'{cells.size_km:.2g}'):,g} km across."
    notes = [f"{about} No shorter move is simulated."] if cells.has_areas else []
    if days > seen:
        notes.append(f"The data ends with day {seen:,.0f}, so later days are a guess.")
    if stand_ins:
        notes += stand_ins.notes(drawn)
        drawn, homes = stand_ins.moved(drawn, homes, seed)
        drawn = replace(drawn, utc_offset_min=simulator.offsets_min[drawn.cell])
    else:
        notes.append(
            f"Simulated people go to places that {FEW} visited, which may single those out."
        )
    start_s = simulator.timing.starts_s[0]
    return Simulation(
        model.domain,
        drawn,
        homes,
        start_s,
        days,
        simulator.n_people_,
        seen,
        notes,
    )


def real_days(model: Model) -> float:
    """The whole days that a `simulator` learned from."""
    return as_simulator(model).timing.span_s / DAY


def check_data(data: Dataset) -> None:
    if data.checkins.weighted:
        raise InputError(
            "Simulated people cannot follow a survey's weights. To simulate people like the "
            "respondents themselves, read the file with no weight (--weight '')."
        )


def is_simulated(checkins: CheckIns) -> bool:
    """Whether the people in a file bear the ids that `simulate` gives."""
    if checkins.is_trips:
        return False
    return next(checkins.batches(["user"], 1))["user"][0].as_py().startswith(PREFIX)


def checkins_per_person(model: Model, days: float) -> float:
    """About how many a simulated person makes in so many days."""
    simulator = as_simulator(model)
    share = days / real_days(model)
    return 1 + share * simulator.n_checkins_ / simulator.n_people_


def check_size(people: int, days: float | None) -> None:
    check_whole_number("The number of people", people, 1, MOST_CHECKINS)
    if days is not None and not 0.01 <= days <= 3660:
        raise InputError(f"Simulate from 0.01 to 3,660 days, not {days:g}.")


def as_simulator(model: Model) -> "Simulator":
    if (name := entry_of(model).name) != SIMULATOR:
        raise InputError(f"People are drawn from the model {SIMULATOR}, and this is {name}.")
    return cast("Simulator", model)


def _in_spans(people: Sequences, start_s: float, span_days: float, all_days: float) -> Sequences:
    """Each person in each whole span, as a person of their own."""
    span = (people.time_s - start_s) // (span_days * DAY)
    begins = (people.position == 0) | (np.diff(span, prepend=-1) != 0)
    return replace(people, person=np.cumsum(begins))[(span >= 0) & (span < all_days // span_days)]
