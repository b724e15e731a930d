"""A model answers only with a data set of its own cells."""

import inspect

import pytest

import mobility_core as mc
from mobility_core import analysis
from tests.making import quick_fit

FUNCTIONS = {name: getattr(analysis, name) for name in analysis.__all__}
WITH_BOTH = [
    name
    for name, each in FUNCTIONS.items()
    if inspect.isfunction(each) and {"model", "data"} <= inspect.signature(each).parameters.keys()
]


@pytest.fixture(scope="module")
def model(town):
    return quick_fit("cluster", town)


@pytest.fixture(scope="module")
def coarser(town):
    return mc.Dataset(town.checkins, cell_km=3)


@pytest.mark.parametrize("name", WITH_BOTH)
def test_other_cells_are_refused(name, model, coarser):
    known = {"model": model, "data": coarser, "query": model.domain.ask(0)}
    known |= {"cell": 1, "source": 0, "destination": 1}
    wanted = inspect.signature(FUNCTIONS[name]).parameters
    with pytest.raises(mc.InputError, match="fitted on other places"):
        FUNCTIONS[name](**{key: value for key, value in known.items() if key in wanted})


def test_regions_of_other_cells_are_refused(model, town, coarser):
    with pytest.raises(mc.InputError, match="fitted on other places"):
        analysis.ties(model, town, 0, regions=mc.regions(coarser, 2))
