import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from mobility_core.figures.basemap import STREETS_VARIABLE
from tests.browser.driver import served, visiting

# Runs at the start of the server and of each of its workers.
REFUSE_THE_NETWORK = """
import sys

def refuse(event, details):
    if event in ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.gethostbyname"):
        address = details[1] if event in ("socket.connect", "socket.bind") else details
        if address[0] not in ("127.0.0.1", "localhost", "::1"):
            with open(__file__ + ".log", "a") as log:
                print(event, address, file=log)
            raise OSError("beyond loopback")

sys.addaudithook(refuse)
"""


class StreetServer(BaseHTTPRequestHandler):
    """A stand-in for the street map's server. Its styles are plain green, and its tiles empty."""

    def do_GET(self):
        self.server.asked.append(self.path)
        home = f"http://127.0.0.1:{self.server.server_port}"
        if self.path.endswith(".pbf"):
            self.server.sends_tiles.wait()
            content = ""
        elif self.path == "/planet":
            content = json.dumps({"tiles": [home + "/{z}/{x}/{y}.pbf"]})
        else:
            green = {"id": "all", "type": "background", "paint": {"background-color": "#00ff00"}}
            sources = {"planet": {"type": "vector", "url": f"{home}/planet"}}
            content = json.dumps({"version": 8, "sources": sources, "layers": [green]})
        with suppress(ConnectionError):  # the browser has given up
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(content.encode())


@pytest.fixture(scope="session")
def streets():
    """Requests for tiles hang until `sends_tiles` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StreetServer) as server:
        server.asked, server.sends_tiles = [], threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.sends_tiles.set()
        server.shutdown()


@pytest.fixture(scope="session")
def served_home(tmp_path_factory):
    """The server also starts in it, among modules of the user's that have our folders' names."""
    home = tmp_path_factory.mktemp("home")
    for name in ("dashboard.py", "sample_data.py"):
        (home / name).write_text("raise RuntimeError('The user did not ask to run this.')")
    return home


@pytest.fixture(scope="session")
def url(tmp_path_factory, served_home, streets):
    hooks = tmp_path_factory.mktemp("hooks")
    (hooks / "sitecustomize.py").write_text(REFUSE_THE_NETWORK)
    styles = {STREETS_VARIABLE: f"http://127.0.0.1:{streets.server_port}"}
    with served(served_home, PYTHONPATH=str(hooks), **styles) as address:
        yield address
    assert [log.read_text() for log in hooks.glob("*.log")] == []


@pytest.fixture
def visit(url, served_home, streets):
    streets.asked.clear()
    streets.sends_tiles.clear()
    for remembered in [*served_home.glob("dashboard.json"), *served_home.glob("*/*/view.json")]:
        remembered.unlink()
    with visiting(url) as opened:
        expect(opened.map).to_be_visible()
        yield opened
        assert opened.outside == []
