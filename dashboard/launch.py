"""Start the dashboard from any folder, with the project's own settings."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path

from dashboard.state import files
from mobility_core import DEFAULT_MODEL, Dataset, InputError
from mobility_core.storage import DISK_ERRORS
from mobility_core.workspace import Fit, Job, Upload, default_home
from mobility_core.workspace.queues import QUICK, Queue

MOST_BYTES_AHEAD = 10_000_000  # a larger file is read by the page, which can show progress
LOOPBACK = ("127.0.0.1", "localhost", "::1")
HERE = Path(__file__).parent


def launch(file: Path | None, port: int | None, address: str) -> None:
    if file and address not in LOOPBACK:
        raise InputError(
            "Visitors from other computers see only their own uploads, so a file cannot be opened "
            "for them. Leave out the file, or --address."
        )
    if file:
        os.environ[files.START_VARIABLE] = Upload.link(default_home(), file).id
    Queue.named(QUICK).start_worker()  # which takes a while, and the first page will want a fit
    if address in LOOPBACK:
        with suppress(InputError, *DISK_ERRORS):  # the page will say what is wrong
            _start_first_fit(files.to_open(default_home()))

    from streamlit import net_util
    from streamlit.web import cli

    # Streamlit asks a public service for this machine's address, and has no option not to.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    cli.main(["run", str(HERE / "app.py"), *streamlit_flags(port, address)], prog_name="mobility")


def _start_first_fit(file: Upload) -> None:
    """So that it runs while the server and the browser start."""
    if file.size_bytes < MOST_BYTES_AHEAD:
        data = Dataset(file.read(file.options), **file.settings)
        Job(Fit(DEFAULT_MODEL, data, scored=False)).submit()


def streamlit_flags(port: int | None, address: str) -> list[str]:
    """The config file as flags, which outrank any config in the user's own folders."""
    config = tomllib.loads((HERE.parent / ".streamlit/config.toml").read_text("utf-8"))
    config["server"] |= {"address": address} | ({"port": port} if port else {})
    if address not in LOOPBACK:
        del config["server"]["allowedHosts"]  # visitors may know the server by any name
    return _flags(config)


def _flags(value: object, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [flag for key, each in value.items() for flag in _flags(each, f"{name}.{key}")]
    if isinstance(value, list):
        return [flag for each in value for flag in _flags(each, name)]
    return [f"--{name[1:]}={str(value).lower() if isinstance(value, bool) else value}"]
