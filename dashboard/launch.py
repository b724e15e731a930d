"""Start the dashboard from any folder, with the project's own settings."""

import os
import threading
import tomllib
from importlib import import_module
from pathlib import Path

import mobility_core as mc

START_VARIABLE = "MOBILITY_START"  # the id of the upload that the command named
LOOPBACK = ("127.0.0.1", "localhost", "::1")
HERE = Path(__file__).parent


def launch(file: Path | None, port: int | None, address: str) -> None:
    if file and address not in LOOPBACK:
        raise mc.InputError(
            "Visitors from other computers see only their own uploads, so a file cannot be opened "
            "for them. Leave out the file, or --address."
        )
    if file:
        os.environ[START_VARIABLE] = mc.workspace.Upload.link(mc.workspace.default_home(), file).id
        mc.workspace.start_quick_worker()  # it starts slowly, and the first page may need it

    from streamlit import net_util
    from streamlit.web import cli

    # Streamlit asks a public service for this machine's address, and has no option not to.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    # Import the engine while the browser starts. app.py imports the same module first, so an
    # early page waits on the import lock and never sees a half-imported engine.
    threading.Thread(target=import_module, args=["dashboard.state.session"], daemon=True).start()
    cli.main(["run", str(HERE / "app.py"), *streamlit_flags(port, address)], prog_name="mobility")


def streamlit_flags(port: int | None, address: str) -> list[str]:
    """Our config file as command-line flags, which override any config of the user's own."""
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
