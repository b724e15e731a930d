import json
import threading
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


class StreetStyles(BaseHTTPRequestHandler):
    """A stand-in for the street map's server, whose every style is plain green."""

    def do_GET(self):
        self.server.asked.append(self.path)
        green = {"id": "all", "type": "background", "paint": {"background-color": "#00ff00"}}
        self.send_response(200 if self.server.is_up else 503)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(json.dumps({"version": 8, "sources": {}, "layers": [green]}).encode())


@pytest.fixture(scope="session")
def streets():
    with ThreadingHTTPServer(("127.0.0.1", 0), StreetStyles) as server:
        server.asked, server.is_up = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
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
def visit(url, served_home):
    for remembered in [*served_home.glob("dashboard.json"), *served_home.glob("*/*/view.json")]:
        remembered.unlink()
    with visiting(url) as opened:
        expect(opened.map).to_be_visible()
        yield opened
        assert opened.outside == []
