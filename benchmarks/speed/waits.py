"""How long a new user waits for each page's first answer, against the time to the first map.

python -m benchmarks.speed.waits FILE...
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import pages
from benchmarks.speed.clock import spell
from benchmarks.speed.features import PAGES, cancel_fits
from mobility_core.storage import Scratch
from tests.browser.driver import Visit, served, visiting

# A finding that no fit is about to replace, or on Export the last of the downloads.
ANSWERED = """() => {
    const main = document.querySelector('[data-testid=stMain]');
    return document.querySelector('[data-test-script-state=notRunning]')
        && !main.querySelector('[data-testid=stProgress]')
        && !main.innerText.includes('Seen from')
        && (main.querySelector('.finding') || main.innerText.includes('.npz'));
}"""


def waits(path: Path) -> Iterator[tuple[str, float]]:
    """From an empty workspace. Pages are opened one after another, with no pause to read."""
    scratch = Scratch()
    with visiting() as visit:
        visit.page.set_default_timeout(300_000)
        started = time.perf_counter()
        with served(scratch.path, path) as url:
            visit.page.goto(url)
            yield "Launch to a fitted map, T", _answered(visit) - started
            for title in [each for each in PAGES[1:] if each != "Live"]:
                started = _open(visit, title)
                yield title, _answered(visit) - started
            cancel_fits(scratch.path)
    yield from _live(path)


def _live(path: Path) -> Iterator[tuple[str, float]]:
    """Opened straight after the first map, so that little has been fitted ahead."""
    scratch = Scratch()
    with served(scratch.path, path) as url, visiting(url) as visit:
        visit.page.set_default_timeout(300_000)
        _answered(visit)
        started = _open(visit, "Live")
        for model in ("fusion", "mssrm"):
            visit.page.locator(".score").get_by_text(model, exact=True).wait_for()
            yield f"Live, by `{model}`", time.perf_counter() - started
        cancel_fits(scratch.path)


def _open(visit: Visit, title: str) -> float:
    started = time.perf_counter()
    visit.bar.get_by_role("link", name=title, exact=True).dispatch_event("click")
    visit.page.get_by_role("heading", name=title, level=1).wait_for()
    return started


def _answered(visit: Visit) -> float:
    visit.page.wait_for_function(ANSWERED, polling=100)
    return time.perf_counter()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "speed.md")
    arguments = parser.parse_args()
    table = {}
    for path in arguments.files:
        found = pd.Series(dict(waits(path.absolute())))
        name = path.name.partition(".")[0]
        table[name] = found.map(lambda s, t=found.iloc[0]: f"{spell(s)} ({s / t:.1f} T)")
    pages.publish(arguments.page, "waits", pd.DataFrame(table).reset_index(names="First answer"))


if __name__ == "__main__":
    main()
