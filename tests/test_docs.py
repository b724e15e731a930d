"""The manual's examples run, and its links lead somewhere."""

import pydoc
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import mobility_core as mc
import sample_data
from mobility_core.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def run_examples(page):
    names = {"__name__": "__main__"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text_of(page), re.S)), names)
    return names


def run_commands(page):
    """Those that need no download and start no server."""
    commands = re.findall(r"^mobility (?!app|\w+ NYC)(.*)", text_of(page), re.M)
    assert {main(each.split()) for each in commands} == {0}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(Path(sample_data.__file__).parent, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def small_clone(clone, town_file):
    """With a smaller city, for the examples that train a network."""
    pd.read_csv(town_file).to_csv(clone / "sample_data/simulated_city.csv.gz", index=False)
    return clone


def test_the_readme_runs(clone, capsys):
    run_examples("README.md")
    assert "probability" in capsys.readouterr().out
    run_commands("README.md")
    assert pd.read_csv("weekly.csv", index_col="origin").sum(axis=1).values == pytest.approx(1)


def test_the_reference_runs(clone, capsys):
    run_examples("docs/reference.md")
    assert "probability" in capsys.readouterr().out


def test_the_findings_example_runs(clone):
    assert 1 < len(run_examples("docs/findings.md")["by_region"].cells) <= 16
    run_commands("docs/findings.md")


def test_the_input_example_runs(clone):
    assert run_examples("docs/input.md")["checkins"].shape == "check-ins"


def test_the_notebook_example_draws_a_map(clone):
    assert "Paris" in run_examples("docs/tour.md")["paris"].to_svg()


def test_the_fusion_example_runs(small_clone):
    names = run_examples("docs/fusion.md")
    assert names["why"]["factor"].prod() == pytest.approx(
        names["chances"]["probability"].max(), rel=1e-3
    )


def test_the_epidemiologists_path_runs(small_clone):
    assert run_examples("docs/simulation.md")["closure"].zones["change"].any()
    run_commands("docs/simulation.md")
    assert "draw_20" in pd.read_csv("shares.csv")


def test_the_researchers_path_runs(small_clone, capsys):
    run_examples("docs/evaluation.md")
    assert "Busiest" in capsys.readouterr().out
    own = re.search(r"```python\n(.*?)```", text_of("docs/evaluation.md"), re.S)[1]
    Path("mine.py").write_text(own, "utf-8")
    run_commands("docs/evaluation.md")
    assert set(pd.read_csv("mine.csv")["source"]) == {"Busiest model"}
    assert "gravity" in Path("table.tex").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_help_that_is_pointed_to_exists():
    names = [name for page in PAGES for name in re.findall(r'help\("(.*?)"\)', text_of(page))]
    assert names
    assert [name for name in names if pydoc.locate(name).__doc__.count("\n") < 10] == []


def test_every_model_is_documented():
    assert [name for name in mc.MODELS if f"`{name}`" not in text_of("docs/models.md")] == []
    assert f"{len(mc.MODELS)} models" in text_of("README.md")
