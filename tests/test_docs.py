"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

import mobility_core as mc
import sample_data

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    names = {"__name__": "__main__"}
    exec("\n".join(blocks), names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md"])
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(sample_data.__file__).parent, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    run_examples(page)
    assert "probability" in capsys.readouterr().out


def test_the_fusion_example_runs(tmp_path, monkeypatch, town_file):
    (tmp_path / "sample_data").mkdir()
    shutil.copy(town_file, tmp_path / "sample_data/simulated_city.csv.gz")  # smaller, so quicker
    monkeypatch.chdir(tmp_path)
    assert len(run_examples("docs/fusion.md")["cells"]) > 0


def test_the_example_model_joins_a_comparison(monkeypatch, capsys):
    monkeypatch.chdir(Path(sample_data.__file__).parent.parent)
    run_examples("docs/evaluation.md")
    assert "Busiest" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [each for each in targets if not (page.parent / each).exists()] == []


def test_every_model_is_documented():
    text = (ROOT / "docs/models.md").read_text("utf-8")
    assert [name for name in mc.MODELS if f"`{name}`" not in text] == []


def test_the_simulation_example_runs(tmp_path, monkeypatch, town_file):
    (tmp_path / "sample_data").mkdir()
    shutil.copy(town_file, tmp_path / "sample_data/simulated_city.csv.gz")
    monkeypatch.chdir(tmp_path)
    assert run_examples("docs/simulation.md")["closure"]["change"].any()
