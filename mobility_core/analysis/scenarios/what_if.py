"""Closures and changes of pull or cost, as a table of all the cells."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from mobility_core.analysis.contributions import check_fitted_on
from mobility_core.analysis.scenarios.baseline import Baseline
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.analysis.search import Place, cell_of
from mobility_core.analysis.simulation import check_data
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare
from mobility_core.models import Model


def what_if(
    model: Model,
    desirability: Mapping[Place, float] | None = None,
    distance_cost: float = 1.0,
    interval: str | int | None = None,
) -> pd.DataFrame:
    """The cells, with the model's arrivals `before` and `after`, the `change` and the `ratio`.

    `desirability` multiplies the pull of some places, so {"Paris": 0} closes Paris. With a
    `distance_cost` of 2, every move costs what one twice as long does today. `interval` is as in
    `departures_from`. A `Scenario` can do this and more.
    """
    plan, cells = Scenario(free_arrivals=True), model.domain.cells
    interval = model.domain.interval_of(interval)
    for place, factor in (desirability or {}).items():
        zone = cells.ids[cell_of(cells, place)]
        plan = plan.scale_pull(zone, factor) if factor else plan.close(zone)
    if distance_cost != 1:
        plan = plan.scale_costs([], [], distance_cost)
    return _table(Baseline.of(model, interval, everything=True), plan, interval)


def what_if_people(
    model: Model, data: Dataset, closed: Iterable[Place] = (), categories: Iterable[str] = ()
) -> pd.DataFrame:
    """Like `what_if`, where a `simulator` fitted on `data` says where the displaced visits go.

    Closing `categories`, such as "Bar", takes from each cell the visits of those kinds.
    """
    model.domain.check_places(data.cells)
    check_data(data)
    plan = Scenario(habits=True)
    for place in [closed] if isinstance(closed, str) else closed:
        plan = plan.close(data.cells.ids[cell_of(data.cells, place)])
    for name in [categories] if isinstance(categories, str) else categories:
        plan = plan.close_category(name)
    return _table(replace(Baseline.of(data, everything=True), simulator=model), plan, None)


def _table(today: Baseline, plan: Scenario, interval: int | None) -> pd.DataFrame:
    def arrivals(start: Baseline, tried: Scenario) -> pd.DataFrame:
        zones = start.forecast(tried).zones.sort_index()
        table = today.domain.cells.to_frame().loc[zones.index].assign(place=zones["place"])
        ratio = (zones["after"] / zones["before"]).where(zones["before"] > 0, 1)
        return table.join(zones[["before", "after", "change"]]).assign(ratio=ratio)

    def shared(data: Dataset) -> pd.DataFrame:
        """The same from the protected flows, which merge each rarely visited cell into another."""
        check_fitted_on(today.domain, data)
        safe = replace(Baseline.of(data, interval), simulator=today.simulator)
        hidden = set(data.cells.ids.difference(safe.flows.places["cell"]))
        kept = [each for each in plan.changes if getattr(each, "zone", None) not in hidden]
        return arrivals(safe, replace(plan, changes=tuple(kept)))

    return declare(arrivals(today, plan), shared)
