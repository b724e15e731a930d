"""The dashboard in Chromium, against bare Streamlit pages. Times end at the map's last change."""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from statistics import median

import shapely

import mobility_core as mc
from benchmarks.speed.clock import Row, against, seconds
from benchmarks.speed.features import cancel_fits
from benchmarks.speed.simulate import MANY_CELLS, SMALL_CELL_KM, SOME_CELLS
from mobility_core.space.cells import Cells
from mobility_core.storage import Scratch
from mobility_core.workspace import Fit, Upload
from sample_data import WORLD
from tests.browser.driver import Visit, served, serving, visiting

HERE = Path(__file__).parent
CLICKS_PX = [(-30, 20), (25, -15), (-10, -35), (35, 30), (5, 10), (-40, -5), (15, 40)]
QUIET_MS = 2000


def clicks(folder: Path) -> Iterator[Row]:
    for shape in (SOME_CELLS, MANY_CELLS):
        scratch, file = Scratch(), shape.file(folder)
        upload = Upload.link(scratch.path, file)
        upload.remember(upload.options, {"cell_km": SMALL_CELL_KM})
        data = mc.Dataset(upload.read(upload.options), cell_km=SMALL_CELL_KM)
        Fit(mc.DEFAULT_MODEL, data, home=scratch.path).complete()

        ours_s = _click_seconds(served(scratch.path, file, MOBILITY_PREFETCH="0"))
        work = f"Click to repaint, {len(data.cells):,} cells"
        bare_s = _click_seconds(_bare(scratch.path, data.cells, "lean"))
        yield against(work, ours_s, "a bare page", bare_s)
        if shape == MANY_CELLS:
            stock_s = _click_seconds(_bare(scratch.path, data.cells, "stock"))
            yield against("The same", ours_s, "a bare page on stock pydeck", stock_s)
        else:
            yield from _live_predictions(data, ours_s)


def launch() -> Iterator[Row]:
    cells = mc.Dataset(mc.read_checkins(WORLD)).cells
    ours, bare = [], []
    for scratch in (Scratch() for _ in range(3)):
        ours.append(_launch_seconds(served(scratch.path), "Where next from"))
        cancel_fits(scratch.path)  # those begun ahead would slow the bare page
        bare.append(_launch_seconds(_bare(scratch.path, cells, "lean")))
    work = "Launch to a fitted map of the sample, nothing cached"
    yield against(work, median(ours), "a bare page with one map", median(bare))


def _live_predictions(data: mc.Dataset, repaint_s: float) -> Iterator[Row]:
    """After the longest history. How long a network trained makes no difference to its speed."""
    longest = data.sequences.latest[
        (data.sequences.latest - data.sequences.first[data.sequences.latest]).argmax()
    ]
    history = data.sequences[data.sequences.first[longest] : longest + 1]
    for name in ("mssrm", "fusion"):
        model = mc.MODELS[name].create(max_steps=5).fit(data)
        query = mc.Queries.after(history, len(history) - 1)
        ours_s = seconds(lambda: mc.analysis.where_next(model, query), 9)  # noqa: B023
        yield against(f"One live prediction by `{name}`", ours_s, "that repaint", repaint_s)


def _bare(folder: Path, cells: Cells, form: str) -> AbstractContextManager[str]:
    corners = shapely.get_coordinates(cells.shapes).reshape(-1, 5, 2)[:, :4].round(5)
    (folder / "cells.json").write_text(json.dumps(corners.tolist()))
    (folder / "page.py").write_text(
        f"import runpy, sys; sys.argv[1:] = 'cells.json', '{form}'\n"
        f"runpy.run_path({str(HERE / 'bare_page.py')!r})"
    )
    safe = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    lean = ["--server.fileWatcherType=none"]
    return serving(folder, ["streamlit", "run", "page.py", *safe, *lean, "--server.port"])


@contextmanager
def _watching() -> Iterator[Visit]:
    with visiting() as visit:
        visit.page.add_init_script(path=HERE / "frames.js")
        yield visit
        assert not visit.outside


def _launch_seconds(server: AbstractContextManager[str], title: str = "") -> float:
    """A map of the counts comes before the fitted one, which is known by its `title`."""
    with _watching() as visit:
        started_s = time.time()
        with server as url:
            visit.page.goto(url)
            if title:
                visit.page.get_by_text(title).wait_for()
            return _painted_s(visit) - started_s


def _click_seconds(server: AbstractContextManager[str]) -> float:
    times = []
    with server as url, _watching() as visit:
        visit.page.goto(url)
        _painted_s(visit)
        for x, y in CLICKS_PX:
            visit.point_at(x, y)
            visit.page.wait_for_timeout(1000)
            visit.page.mouse.down()
            visit.page.mouse.up()
            visit.page.wait_for_timeout(1000)
            times.append(_painted_s(visit) - visit.page.evaluate("clickedAt") / 1000)
    # A click on an empty spot changes nothing, and a busy browser now and then misses one.
    print(f"Clicks, in seconds: {', '.join(f'{each:.2f}' for each in times)}", flush=True)
    return median(each for each in times if each > 0)


def _painted_s(visit: Visit) -> float:
    """When the map first looked as it does now that it has come to rest."""
    visit.page.wait_for_function(
        f"""() => document.querySelector('[data-test-script-state=notRunning]')
                  && Date.now() - framesDrawn.at(-1)?.[0] > {QUIET_MS}""",
        polling=250,
    )
    frames = visit.page.evaluate("framesDrawn")
    while len(frames) > 1 and frames[-2][1] == frames[-1][1]:
        frames.pop()
    return frames[-1][0] / 1000
