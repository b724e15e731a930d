"""Downloading a public data set, from a stand-in for its publisher on loopback."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from playwright.sync_api import expect

from tests.browser.driver import serving, visiting

# The dashboard, with the stand-in as the only publisher that it knows.
DASHBOARD = """
from dataclasses import replace

from mobility_core.cli import main
from mobility_core.workspace.downloads import PUBLIC_DATA

stand_in = replace(PUBLIC_DATA["gowalla"], url={url!r}, sha256={sha256!r})
PUBLIC_DATA.clear()
PUBLIC_DATA["gowalla"] = stand_in
main()
"""


def test_a_download_that_fails_says_so_and_one_that_works_is_opened(tmp_path, town_file):
    content, published = town_file.read_bytes(), tmp_path / "published.csv"
    published.write_bytes(content[:-100])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as publisher:
        threading.Thread(target=publisher.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{publisher.server_port}/{published.name}"
        script = DASHBOARD.format(url=url, sha256=hashlib.sha256(content).hexdigest())
        (tmp_path / "stand_in.py").write_text(script, "utf-8")
        with (
            serving(tmp_path, ["stand_in", "app", "--port"]) as address,
            visiting(f"{address}/data") as visit,
        ):
            page = visit.page
            expect(visit.map).to_be_visible()
            visit.settle()
            page.get_by_role("button", name="Public data").click()
            page.get_by_role("button", name="Gowalla").click()
            expect(page.get_by_text("has the wrong checksum")).to_be_visible()

            published.write_bytes(content)
            page.get_by_role("button", name="Gowalla").click()
            expect(visit.bar).to_contain_text("Gowalla check-ins worldwide")
            expect(page.get_by_test_id("stMetricValue").first).to_have_text("1,200")
            assert visit.outside == []
        publisher.shutdown()
