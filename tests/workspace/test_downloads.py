"""Every address here is that of a server which the test starts on loopback."""

import hashlib
import json
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.workspace import Upload
from mobility_core.workspace.downloads import PUBLIC_DATA, download

ROW = "user,time,lat,lon\na,2012-04-03T10:00Z,40.7,-74.0\n"
NAME = "foursquare-nyc"


@pytest.fixture
def published(tmp_path, monkeypatch):
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(PUBLIC_DATA[NAME].member, ROW)
        archive.writestr("padding", bytes(300_000))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/set.zip"
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setitem(PUBLIC_DATA, NAME, replace(PUBLIC_DATA[NAME], url=url, sha256=sha256))
        yield path
        server.shutdown()


def test_a_download_reports_progress_and_is_made_once(published, capsys):
    shares = []
    path = download(NAME, lambda share, doing: shares.append(share))
    assert path.read_text() == ROW
    assert (shares[0] < 0.5, shares[-1], sorted(shares)) == (True, 1, shares)
    published.unlink()
    assert main(["download", NAME, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["path"] == str(path)


def test_a_wrong_checksum_leaves_nothing_behind(published, home):
    published.write_bytes(b"something else")
    with pytest.raises(mc.InputError, match="wrong checksum"):
        download(NAME)
    assert list((home / "downloads").iterdir()) == []


def test_a_failure_says_how_to_fetch_the_file_by_hand(published, home):
    content = published.read_bytes()
    published.unlink()
    with pytest.raises(mc.InputError) as caught:
        download(NAME)
    target = home / "downloads" / "set.zip"
    assert f"from {PUBLIC_DATA[NAME].url} and save it as {target}" in str(caught.value)
    target.write_bytes(content)
    assert download(NAME).read_text() == ROW


def test_a_file_named_by_path_is_read_again_once_it_changes(home, tmp_path):
    (path := tmp_path / "big.csv").write_text(ROW)
    file = Upload.link(home, path)
    assert file.read(file.options).n_checkins == 1
    path.write_text(ROW + "b,2012-04-03T10:00Z,40.7,-74.0\n")
    assert file.read(file.options).n_checkins == 2
    path.unlink()
    with pytest.raises(mc.InputError, match="Cannot open"):
        file.read(file.options)
