import pytest

from mobility_core.checkins import ReadOptions, read_checkins


@pytest.fixture
def write(tmp_path):
    def write(content, name="it's [1].csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_checkins(write(content), ReadOptions(**options))
