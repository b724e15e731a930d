import numpy as np
import pytest

import mobility_core as mc
from tests.making import checkins

HOMES, WORK, BAR, CAFE, HIDEOUT = (0, 3, 6, 9), 15, 20, 21, 40


def routine(home, random):
    """Four weeks of nights at home and weekdays at work. Those from the first two homes go out."""
    for day in range(28):
        stops = [(7, home), *[(9, WORK)] * (day % 7 < 5), (22, home)]
        stops += [(19, BAR if random.random() < 0.7 else CAFE)] * (home in HOMES[:2])
        yield from ((24 * day + hour + random.random(), place) for hour, place in stops)


@pytest.fixture(scope="session")
def commuters():
    """Sixty people with planted routines, and one who alone visits a hideout."""
    random = np.random.default_rng(0)
    people = {f"p{n}": list(routine(HOMES[n % 4], random)) for n in range(60)}
    people["loner"] = list(routine(HIDEOUT, random))
    return mc.Dataset(checkins(**people), cell_km=1)


@pytest.fixture(scope="session")
def place(commuters):
    """The number of each planted place's cell."""
    return dict(zip([*HOMES, WORK, BAR, CAFE, HIDEOUT], commuters.cells.lon.argsort(), strict=True))


@pytest.fixture(scope="session")
def simulator(commuters):
    return mc.MODELS["simulator"].create().fit(commuters)


@pytest.fixture(scope="session")
def simulation(simulator):
    return mc.analysis.simulate(simulator, 400, 14)
