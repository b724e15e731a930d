"""A researcher's own model, split and seeds."""

import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.dataset import Part
from mobility_core.models.base import OWN_CLASSES
from tests.making import START, lisbon_zones, quick_fit

OWN = """
from dataclasses import dataclass
import numpy as np
import mobility_core as mc

@dataclass(eq=False)
class Busiest(mc.Model):
    def _fit(self, data, progress):
        moves = data.transitions()
        arrivals = np.bincount(moves.destination, moves.count, len(data.cells)) + 0.5
        self.log_shares_ = np.log(arrivals / arrivals.sum())

    def _scorer(self, queries):
        return lambda run: np.tile(self.log_shares_, (len(queries.rows[run]), 1))
"""


def sure_of(cells, n_cells):
    return np.log((np.eye(n_cells)[cells] + 1e-3) / (1 + 1e-3 * n_cells))


@dataclass(eq=False)
class Memoriser(mc.Model):
    def _fit(self, data, progress):
        self.cells_ = data.sequences.cell

    def _scorer(self, queries):
        return lambda run: sure_of(self.cells_[queries.rows[run] + 1], len(self.domain.cells))


class Peeker(Memoriser):
    def _scorer(self, queries):
        later = np.roll(queries.sequences.cell, -1)
        return lambda run: sure_of(later[queries.rows[run]], len(self.domain.cells))


class Careless(mc.Model):
    """Counts moves over every row."""

    def _fit(self, data, progress):
        cell, self.counts_ = data.sequences.cell, np.full((len(data.cells),) * 2, 0.01)
        np.add.at(self.counts_, (cell[:-1], cell[1:]), 1)

    def _scorer(self, queries):
        chances = self.counts_ / self.counts_.sum(axis=1, keepdims=True)
        return lambda run: np.log(chances[queries.sources[run]])


@pytest.mark.parametrize(
    ("cheat", "cause"),
    [(Memoriser, "held-out rows"), (Careless, "held-out rows"), (Peeker(), "rows after a query")],
)
def test_a_leak_is_refused(town, cheat, cause):
    with pytest.raises(mc.InputError, match=f"leak test.*{cause}"):
        mc.compare([cheat], town)


@pytest.mark.parametrize("protocol", ["future", "people"])
def test_honest_models_pass_the_leak_test_with_their_usual_scores(town, protocol):
    names = ["markov", "personal-mix", "gravity"]
    own = [mc.MODELS[name].create() for name in names]
    scores = mc.compare([*names, *own], replace(town, protocol=protocol))["nll"].to_numpy()
    assert scores[3:] == pytest.approx(scores[:3])


def compare(town_file, capsys, *options):
    assert main(["compare", str(town_file), "--cell-km", "1", *map(str, options)]) == 0
    return capsys.readouterr().out


def test_a_class_and_a_file_get_the_same_intervals_and_strata(town_file, tmp_path, capsys):
    compare(town_file, capsys, "--rows", tmp_path / "rows.parquet")
    rows = pd.read_parquet(tmp_path / "rows.parquet")
    arrivals = rows.query("linked and part != 'test'")["cell"].value_counts()
    shares = arrivals.reindex(rows["cell"].unique(), fill_value=0) + 0.5
    shares = (shares / shares.sum())[arrivals.index].rename("probability").reset_index()
    rows.query("target")[["row"]].merge(shares, "cross").to_csv(tmp_path / "my file.csv")
    (tmp_path / "mine.py").write_text(OWN)

    listed = f"popularity,{tmp_path / 'mine.py'}:Busiest,{tmp_path / 'my file.csv'}"
    models = json.loads(compare(town_file, capsys, "--models", listed, "--json"))["models"]
    for name in ("Busiest", "my file"):
        for key, part in (("pooled", "nll"), ("by_kind", "new place")):
            ours, theirs = (models[each][key][part] for each in ("popularity", name))
            assert theirs | {"verdict": 0} == pytest.approx(ours | {"verdict": 0}, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[1:], "no prediction for the row"),
        (lambda t: t.assign(cell="nowhere"), "unknown cell nowhere"),
        (lambda t: t.assign(probability=7), "add up to over 1"),
        (lambda t: t.drop(columns="row"), "needs the columns"),
    ],
)
def test_a_faulty_file_of_predictions_names_its_fault(town, tmp_path, change, cause):
    table = pd.DataFrame({"row": town.targets(Part.TEST), "cell": town.cells.ids[0]})
    change(table.assign(probability=0.5)).to_csv(tmp_path / "p.csv")
    with pytest.raises(mc.InputError, match=cause):
        mc.compare([tmp_path / "p.csv"], town)


def test_seeds_are_averaged_and_the_tables_say_how_to_repeat_them(
    town, town_file, tmp_path, capsys
):
    each = [mc.compare(["markov"], replace(town, protocol="people", seed=n)) for n in range(3)]
    nll = pd.concat(each)["nll"]
    tables = tmp_path / "t.md", tmp_path / "t.tex"
    options = "--models", "markov,histogram", "--protocol", "people", "--seeds", 3
    compare(town_file, capsys, *options, "--out", *tables)
    markdown, latex = (path.read_text("utf-8") for path in tables)
    assert f"| markov | **{nll.mean():.3f} ± {nll.std():.3f}** |" in markdown
    assert rf"markov & \textbf{{{nll.mean():.3f} $\pm$ {nll.std():.3f}}} &" in latex
    assert r"20\% of the people" in latex
    for text in (markdown, latex):
        for part in (
            "seeds 0, 1, 2",
            "1,200 check-ins",
            "mobility-explorer 0.",
            "--protocol=people",
        ):
            assert part in text
        assert str(town_file.parent) not in text


def test_a_date_holds_out_the_rows_from_then_on_by_local_time(town):
    rows = town.checkins.to_frame()
    local = rows["time"].dt.tz_localize(None) + pd.to_timedelta(rows["utc_offset_min"], "min")
    date = f"{local.quantile(0.7):%Y-%m-%d}"
    parts = replace(town, split=date).parts
    assert ((parts == Part.TEST) == (local >= date)).all()
    assert local[parts == Part.TRAIN].max() <= local[parts == Part.VALIDATION].min()


def test_a_column_of_the_zones_holds_out_the_trips_from_them(town, tmp_path):
    path = lisbon_zones(tmp_path / "zones.json")
    zones = json.loads(path.read_text())
    for n, zone in enumerate(zones["features"]):
        zone["properties"]["fold"] = ["test", "train"][n % 2]
    path.write_text(json.dumps(zones))
    data = replace(town, cell_km=None, zones=path, split="fold")
    fold = data.cells.attributes["fold"]
    assert set(fold[data.transitions(Part.TEST).origin]) == {"test"}
    assert set(fold[data.transitions().origin]) == {"train"}


@pytest.mark.parametrize(("text", "cause"), [("fold", "not a date"), ("1999-01-01", "runs from")])
def test_an_unusable_split_says_why(town, text, cause):
    with pytest.raises(mc.InputError, match=cause):
        replace(town, split=text).summary()


def test_a_column_of_the_rows_holds_out_those_that_it_marks(town_file, tmp_path, capsys):
    rows = pd.read_csv(town_file)
    tested = rows.groupby("user").cumcount() >= 33
    rows.assign(fold=np.where(tested, "test", "train")).to_csv(tmp_path / "t.csv", index=False)
    found = compare(tmp_path / "t.csv", capsys, "--models", "markov", "--split", "fold", "--json")
    assert json.loads(found)["data"]["test_targets"] == tested.sum()


def three_parts(marks):
    """Training rows go round places 0, 1 and 2. The others go round 0, 3 and 2."""
    rows = [
        (user, START + pd.Timedelta(hours=n), 0.5, 10 + place / 50, marks[max(n // 30 - 1, 0)])
        for user in "abcdef"
        for n, place in enumerate([0, 1, 2] * 20 + [0, 3, 2] * 20)
    ]
    table = pd.DataFrame(rows, columns=["user", "time", "lat", "lon", "part"])
    return mc.Dataset(mc.read_checkins(table, mc.ReadOptions(split="part")), 1, split="part")


@pytest.mark.parametrize("marks", [("train", "val", "test"), ("Train", " Validation", "TEST")])
def test_a_column_names_all_three_parts(marks):
    data = three_parts(marks)
    assert data.parts.tolist() == ([0] * 60 + [1] * 30 + [2] * 30) * 6
    assert data.transitions().count.sum() == 59 * 6


@pytest.mark.parametrize("name", ["popularity", "markov", "markov-paper", "affinity", "mssrm"])
def test_no_model_learns_a_move_that_only_validation_rows_make(name):
    data = three_parts(["train", "val", "test"])
    chances = np.exp(quick_fit(name, data).log_probabilities(mc.Queries.after(data.sequences, 57)))
    assert chances[0, 3] <= chances[0].min() * 1.5 + 0.01  # had it been learned, a third


def test_a_column_of_the_zones_names_all_three_parts(town, tmp_path):
    path = lisbon_zones(tmp_path / "zones.json")
    zones = json.loads(path.read_text())
    for n, zone in enumerate(zones["features"]):
        zone["properties"]["fold"] = ["train", "val", "test"][n % 3]
    path.write_text(json.dumps(zones))
    data = replace(town, cell_km=None, zones=path, split="fold")
    fold = data.cells.attributes["fold"]
    assert set(fold[data.transitions(Part.VALIDATION).origin]) == {"val"}
    assert set(fold[data.transitions().origin]) == {"train"}


@dataclass(eq=False)
class Smoothed(mc.Model):
    smoothing: float = 1.0

    def _fit(self, data, progress):
        moves, n = data.transitions(), len(data.cells)
        counts = np.full((n, n), self.smoothing)
        np.add.at(counts, (moves.origin, moves.destination), moves.count)
        self.keep(np.log(counts / counts.sum(axis=1, keepdims=True)))

    def keep(self, table):
        self.tables_ = {"log": table}

    def _scorer(self, queries):
        return lambda run: self.tables_["log"][queries.sources[run]]


def test_an_own_model_is_fitted_saved_and_exported(town, tmp_path):
    model = mc.fit(Smoothed(smoothing=0.1), town)
    mc.save_model(model, tmp_path / "own.npz")
    loaded = mc.load_model(tmp_path / "own.npz")
    assert (type(loaded), loaded.smoothing) == (Smoothed, 0.1)
    assert mc.evaluate(loaded, town).equals(mc.evaluate(model, town))
    assert mc.predict(loaded, town.checkins).equals(mc.predict(model, town.checkins))

    mc.export(loaded, tmp_path / "all.csv", format="matrix", everything=True)
    matrix = pd.read_csv(tmp_path / "all.csv", index_col="origin").to_numpy()
    left = np.unique(town.transitions().origin)
    assert matrix[left] == pytest.approx(np.exp(model.tables_["log"])[left], abs=1e-4)
    assert len(mc.flows_of(loaded).places) == len(mc.flows_of(town).places) < len(town.cells)


class KeepsAFrame(Smoothed):
    def keep(self, table):
        self.tables_ = {"log": pd.DataFrame(table)}


class ForgetsTheUnderscore(Smoothed):
    def keep(self, table):
        self.tables_, self.table = {}, table

    def _scorer(self, queries):
        return lambda run: self.table[queries.sources[run]]


class FallsBack(ForgetsTheUnderscore):
    table = np.zeros((1000, 1))


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (KeepsAFrame, "`tables_/log` is not a number"),
        (ForgetsTheUnderscore, "would not work once loaded.*'table'"),
        (FallsBack, "other answers"),
    ],
)
def test_an_own_model_that_would_not_load_whole_is_not_saved(town, tmp_path, kind, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.save_model(mc.fit(kind, town), tmp_path / "own.npz")
    assert not (tmp_path / "own.npz").exists()


def test_what_a_class_declares_is_heeded(town):
    class Personal(Smoothed):
        answers_for_places = False

    class OfZones(Smoothed):
        needs = "attributes"

    with pytest.raises(mc.InputError, match="Personal predicts from a person's history"):
        mc.flows_of(mc.fit(Personal, town))
    with pytest.raises(mc.InputError, match="OfZones is unavailable"):
        mc.compare([OfZones], town)


def test_a_saved_own_model_runs_no_code_but_that_which_is_given(town_file, tmp_path, capsys):
    (code := tmp_path / "mine.py").write_text(OWN)
    model, out = str(tmp_path / "own.npz"), str(tmp_path / "flows.csv")
    assert main(["fit", str(town_file), "--model", f"{code}:Busiest", "--out", model]) == 0
    del OWN_CLASSES["Busiest"]  # as in a new process
    assert main(["export", model, "--out", out]) == 2
    assert "--code mine.py" in capsys.readouterr().err
    assert main(["export", model, "--out", out, "--code", str(code)]) == 0
    assert set(pd.read_csv(out)["source"]) == {"Busiest model"}


def test_predictions_have_the_rows_ids_and_the_guesses(town, town_file, tmp_path, capsys):
    compare(town_file, capsys, "--rows", tmp_path / "rows.parquet")
    out = tmp_path / "outcomes.parquet"
    compare(town_file, capsys, "--models", "gravity,personal-mix", "--predictions", out)
    outcomes, rows = pd.read_parquet(out), pd.read_parquet(tmp_path / "rows.parquet")
    same = ["user", "time", "cell"]
    assert rows.loc[outcomes["row"], same].reset_index(drop=True).equals(outcomes[same])
    hits = outcomes[outcomes["rank"].isin(range(1, 6))]
    assert hits["model"].nunique() == 2
    for hit in hits.itertuples():
        place = hit.guesses.tolist().index(hit.cell)
        assert hit.probabilities[place] == pytest.approx(np.exp(hit.log_probability))


@pytest.mark.parametrize(
    ("cells", "said"),
    [("--by-place", r"\d+ venues"), ("--cell-km=1", "squares about 1.km"), ("--h3=8", "hexagons")],
)
def test_the_caption_says_what_was_ranked(town_file, capsys, cells, said):
    assert main(["compare", str(town_file), "--models", "markov", cells]) == 0
    assert re.search(f"targets among .*{said}", capsys.readouterr().out)
