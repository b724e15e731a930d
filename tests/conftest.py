import os

import pandas as pd
import pytest

import mobility_core as mc
from sample_data import SAMPLES

WORLD_FILE, CITY_FILE = SAMPLES.values()
os.environ["MOBILITY_PREFETCH"] = "0"  # or every server would fit models that no test looks at


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the real workspace."""
    monkeypatch.setenv("MOBILITY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    """Thirty people's first forty check-ins, from the simulated city."""
    rows = pd.read_csv(CITY_FILE)
    rows = rows[rows["user"].isin(rows["user"].unique()[:30])].groupby("user").head(40)
    path = tmp_path_factory.mktemp("files") / "town.csv"
    rows.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def town(town_file):
    return mc.Dataset(mc.read_checkins(town_file), cell_km=1, protocol="future")


@pytest.fixture(scope="session")
def world():
    return mc.Dataset(mc.read_checkins(WORLD_FILE))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, the browser tests share one server.

    A busy machine can lose a click, so each gets a second try, which the summary lists.
    """
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))
            item.add_marker(pytest.mark.flaky(reruns=1))
