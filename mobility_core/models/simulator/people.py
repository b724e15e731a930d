"""Whole people, drawn one check-in after another, all of them in step."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.dataset import Sequences
from mobility_core.models.simulator.crowd import part_of_day
from mobility_core.progress import Progress

if TYPE_CHECKING:
    from mobility_core.models.simulator.simulator import Simulator

BATCH_SIZE = 512  # people, so that their memories stay in the processor's cache


def draw_people(
    model: "Simulator",
    users: Texts,
    span_s: float,
    random: np.random.Generator,
    progress: Progress,
    most: float,
    start_in: Bools | bool = True,
) -> Sequences:
    """Each lives through some span of the real calendar, and is then moved to the first.

    Nobody has more than `most` check-ins, and the first is in a cell that `start_in` marks.
    """
    offset_min, presence = model.offsets_min, model.crowd.presence * start_in
    cell = random.choice(len(offset_min), len(users), p=presence / presence.sum())
    start_s, time_s = model.timing.draw_first(60.0 * offset_min[cell], span_s, random)
    # In the same time zone, they start where people are at that hour.
    moments = {"offset": offset_min[cell], "part": part_of_day(time_s + 60.0 * offset_min[cell])}
    for (offset, part), who in pd.DataFrame(moments).groupby(list(moments)).indices.items():
        weights = presence * model.crowd.timeliness[part] * (offset_min == offset)
        cell[who] = random.choice(len(weights), len(who), p=weights / weights.sum())

    steps = []
    drawn = _steps(model, cell, time_s, start_s, span_s, random)
    for person, cells, since_s in islice(drawn, int(most)):
        steps.append((person, cells, since_s))
        progress(1 - (span_s - since_s).sum() / (len(users) * span_s), "Drawing people")
    person, cell, since_s = map(np.concatenate, zip(*steps, strict=True))
    order = np.argsort(person, kind="stable")
    person, cell, time_s = person[order], cell[order], model.timing.starts_s[0] + since_s[order]
    linked = _linked(model, np.arange(len(person)) - np.searchsorted(person, person))
    return Sequences(users, person, cell, time_s, offset_min[cell], linked)


def _steps(
    model: "Simulator",
    cell: Ints,
    time_s: Floats,
    start_s: Floats,
    span_s: float,
    random: np.random.Generator,
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Everyone's first check-in, then the second of those who have one, and so on.

    Each step gives the people, their cells, and the seconds since their start.
    """
    person, length, offset_min = np.arange(len(cell), dtype=np.int32), 1, model.offsets_min
    cells, times_s = cell[:, None].astype(np.int32), time_s[:, None]
    traits = random.multivariate_normal(model.trait_mean_, model.trait_covariance_, len(cell))
    yield person, cells[:, 0], time_s - start_s
    while len(person):
        # Those who are still going get room for as many check-ins again.
        cells, times_s = np.tile(cells, 2), np.tile(times_s, 2)
        going, room, flat = np.arange(len(person)), 2 * length, cells.ravel()
        past = Sequences(
            person.astype(str),
            going.repeat(room),
            flat,
            times_s.ravel(),
            offset_min[flat],
            _linked(model, np.arange(len(flat)) % room),
        )
        while len(going) and length < room:
            for batch in np.array_split(going, len(going) // BATCH_SIZE + 1):
                rows, who = batch * room + length, person[batch]
                wait_s, flat[rows] = model.draw_next(
                    past, rows - 1, start_s[who], traits[who], random
                )
                past.time_s[rows] = past.time_s[rows - 1] + wait_s
                past.utc_offset_min[rows] = offset_min[flat[rows]]
            since_s = times_s[going, length] - start_s[person[going]]
            going = going[since_s < span_s]
            yield person[going], cells[going, length], since_s[since_s < span_s]
            length += 1
        person, cells, times_s = person[going], cells[going], times_s[going]


def _linked(model: "Simulator", position: Ints) -> Bools:
    """Whether the check-in before leads to each: in a file of trips, only to every second one."""
    return position % 2 == 1 if model.in_trips_ else position > 0
