"""Every feature, through Python, the command line and the browser, on files of several shapes."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import mobility_core as mc
from benchmarks.speed.clock import command, seconds, spell
from mobility_core import analysis
from mobility_core.analysis.profile import profile
from mobility_core.evaluation import leaderboard
from mobility_core.storage import Scratch
from mobility_core.workspace import JobFiles
from tests.browser.driver import Visit, served, visiting

Timings = Iterator[tuple[str, str]]

PAGES = [
    *("Where next", "Desirability", "Distance", "What if", "Affinity"),
    *("Export", "Times", "Models", "Simulate", "Live"),
]
DRAWN = (
    "[data-test-script-state=notRunning] [data-testid=stMain] "
    ":is([data-testid=stDeckGlJsonChart], [data-testid=stPlotlyChart], "
    "[data-testid=stDownloadButton])"
)


def table(measure: Callable[[Path], Timings], files: dict[str, Path]) -> pd.DataFrame:
    columns: dict[str, dict[str, str]] = {name: {} for name in files}
    for name, path in files.items():
        for work, timing in measure(path):
            print(f"{name}, {work}: {timing}", flush=True)
            columns[name][work] = timing
    return pd.DataFrame(columns).rename_axis("Work").reset_index()


def python(path: Path) -> Timings:
    """Each step goes on from those before it."""
    started = time.perf_counter()

    def lap(work: str) -> tuple[str, str]:
        nonlocal started
        return work, spell(-started + (started := time.perf_counter()))

    checkins = mc.read_checkins(path)
    yield lap("`read_checkins`")
    profile(checkins)
    yield lap("`profile`")
    data, fits = mc.Dataset(checkins, protocol="future"), dict[str, mc.Model]()
    data.domain.cells.to_frame()
    yield lap("Lay and name the cells")
    for name in ("markov", "personal-mix", "gravity", "latent", "affinity", "cluster"):
        base = fits["affinity"] if name == "cluster" else None
        fits[name] = mc.MODELS[name].create().fit(data, base=base)
        yield lap(f"Fit `{name}`" + ", from `affinity`" * bool(base))
    results = {}
    for name in ("markov", "personal-mix", "latent", "cluster"):
        results[name] = mc.evaluate(fits[name], data)
        yield lap(f"`evaluate` `{name}`")
    model, cell = fits["affinity"], int(data.domain.cell_counts.visitors.argmax())
    answers: dict[str, Callable[[], object]] = {
        "leaderboard": partial(leaderboard, results),
        "predict": partial(mc.predict, fits["cluster"], checkins),
        "departures_from": partial(analysis.departures_from, model, data, cell),
        "arrivals_at": partial(analysis.arrivals_at, model, data, cell),
        "explain": partial(analysis.explain, model, data.domain.ask(cell), 0),
        "desirability": partial(analysis.desirability, model, data),
        "distance_cost": partial(analysis.distance_cost, model, data),
        "traveller_types": partial(analysis.traveller_types, fits["cluster"], data),
        "affinity_pairs": partial(analysis.affinity_pairs, model, data),
        "what_if": partial(analysis.what_if, model, {cell: 0}),
    }
    for name, answer in answers.items():
        answer()
        yield lap(f"`{name}`")
    yield "Cells", f"{len(data.cells):,}"


def commands(path: Path) -> Timings:
    for name, duration_s in command_seconds(path).items():
        yield f"`mobility {name}`", spell(duration_s)


def command_seconds(path: Path, *cells: str) -> dict[str, float]:
    """In one workspace, empty at first, so that `report` finds `latent` fitted."""
    scratch = Scratch()
    home, model = scratch.path / "home", scratch.path / "model.npz"
    lines = [
        ["inspect", path],
        ["fit", path, "--model", "latent", "--out", model, *cells],
        ["predict", model, path],
        ["export", model, "--out", scratch.path / "flows.csv"],
        ["compare", path, *cells],
        ["report", path, "--out", scratch.path / "report.html", *cells],
    ]
    return {str(words[0]): command(home, *words).seconds for words in lines}


def pages(path: Path) -> Timings:
    """Until a page shows its first result: with its fits still to make, and then on a return."""
    scratch = Scratch()
    with served(scratch.path) as url, visiting(url) as visit:
        page = visit.page
        page.set_default_timeout(300_000)
        visit.open("Data")

        def upload() -> None:
            page.locator("input[type=file]").set_input_files(path)
            visit.bar.get_by_text(path.name).wait_for()
            _await_result(visit)

        yield "Upload", spell(seconds(upload))
        for title in PAGES:
            first_s = seconds(partial(_go_to, visit, title))
            cancel_fits(scratch.path)
            _go_to(visit, "Data")
            yield title, f"{spell(first_s)}, then {spell(seconds(partial(_go_to, visit, title)))}"
            _go_to(visit, "Data")


def cancel_fits(home: Path) -> None:
    """Or a page's other fits would slow the next page."""
    while requests := list(home.glob("queues/*/*.request")):
        for request in requests:
            JobFiles(request).cancel()
        time.sleep(0.5)


def _go_to(visit: Visit, title: str) -> None:
    visit.bar.get_by_role("link", name=title, exact=True).dispatch_event("click")
    visit.page.get_by_role("heading", name=title, level=1).wait_for()
    _await_result(visit)


def _await_result(visit: Visit) -> None:
    visit.page.wait_for_function("drawn => document.querySelector(drawn)", arg=DRAWN, polling=100)
