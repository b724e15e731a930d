"""Take the pictures in docs/tutorial.md from the real dashboard, on the simulated world sample.

    python -m tools.tutorial_pictures

The tutorial quotes figures from these pictures, so compare its text with them afterwards.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from benchmarks.speed.features import cancel_fits
from tests.browser.driver import Visit, served, visiting

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data" / "simulated_world.csv.gz"
PICTURES = ROOT / "docs" / "pictures"


def photograph(visit: Visit, name: str) -> None:
    """Save the window once it has stopped changing. WebP keeps the colours in a small file."""
    visit.page.mouse.move(0, 0)  # away from anything that has a tooltip
    visit.settle()
    previous, current = b"", visit.page.screenshot()
    while current != previous:
        visit.page.wait_for_timeout(2000)
        previous, current = current, visit.page.screenshot()
    Image.open(io.BytesIO(current)).save(PICTURES / f"{name}.webp", quality=92)


def follow_tutorial(visit: Visit) -> None:
    visit.settle()
    visit.upload(SAMPLE)
    photograph(visit, "data")

    visit.open("Desirability")
    photograph(visit, "desirability")

    visit.open("Distance")
    photograph(visit, "distance")
    visit.page.get_by_text("By traveller type").click()
    photograph(visit, "traveller-types")

    visit.open("Affinity")
    visit.type("Find a place", "Paris")
    photograph(visit, "affinity")

    visit.open("Where next")
    photograph(visit, "where-next")
    first_destination = visit.badges()[0]["1"]
    visit.page.mouse.click(first_destination["x"], first_destination["y"], delay=400)
    expect(visit.map_title).not_to_have_text("Where next from Paris")
    photograph(visit, "where-next-clicked")

    visit.open("Live")
    visit.page.get_by_role("button", name="Show the finished fusion").click(timeout=600_000)
    photograph(visit, "live")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        served(Path(home), MOBILITY_PREFETCH="0") as url,
        visiting(url, width=1440, height=820) as visit,
    ):
        follow_tutorial(visit)
        cancel_fits(Path(home))


if __name__ == "__main__":
    main()
