import pytest
from playwright.sync_api import expect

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


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    hooks = tmp_path_factory.mktemp("hooks")
    (hooks / "sitecustomize.py").write_text(REFUSE_THE_NETWORK)
    with served(tmp_path_factory.mktemp("home"), PYTHONPATH=str(hooks)) as address:
        yield address
    assert [log.read_text() for log in hooks.glob("*.log")] == []


@pytest.fixture
def visit(url):
    with visiting(url) as opened:
        expect(opened.map).to_be_visible()
        yield opened
        assert opened.outside == []
