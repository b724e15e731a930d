import pytest
from playwright.sync_api import expect

from tests.browser.driver import served, visiting


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with served(tmp_path_factory.mktemp("home")) as address:
        yield address


@pytest.fixture
def visit(url):
    with visiting(url) as opened:
        expect(opened.map).to_be_visible()
        yield opened
        assert opened.outside == []
