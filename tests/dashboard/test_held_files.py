"""A file that is made on a click outlasts reruns, in Streamlit's own store of files."""

import io
from functools import partial
from pathlib import PurePosixPath
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from dashboard.state import held_files


@pytest.mark.parametrize("made", ["Köln", "Köln".encode(), io.BytesIO("Köln".encode())])
def test_a_download_outlasts_reruns_and_is_then_deleted(monkeypatch, made):
    files, timer = MediaFileManager(MemoryMediaFileStorage("/media")), Mock()
    server = SimpleNamespace(media_file_mgr=files)
    monkeypatch.setattr(held_files, "runtime", SimpleNamespace(get_instance=lambda: server))
    monkeypatch.setattr(held_files, "Timer", timer)
    make = partial(held_files.held, lambda: made, "text/csv", "a.csv")
    address = files.execute_deferred(files.add_deferred(make, "text/csv", "button", "a.csv"))

    def after_reruns():
        for _ in range(5):
            files.remove_orphaned_files()
        return files.read_file(PurePosixPath(address).stem)

    assert after_reruns().content.decode() == "Köln"
    _, release, arguments = timer.call_args.args
    release(*arguments)
    assert after_reruns() is None
