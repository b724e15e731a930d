"""`mobility app`."""

import argparse
import sys
from pathlib import Path
from pkgutil import resolve_name

from mobility_core.errors import check_whole_number
from mobility_core.installation import APP_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="Start with the data in this file.")
    parser.add_argument(
        "--port", type=int, help="Listen on this port. The default is the first free one from 8501."
    )
    parser.add_argument(
        "--address", default="127.0.0.1", help="Listen on this address (default: %(default)s)."
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None:
        check_whole_number("The port", arguments.port, 0, 65535)
    sys.path.insert(0, str(APP_FOLDER))  # First, in case the user has a `dashboard` module too.
    launch = resolve_name("dashboard.launch:launch")  # The engine must not import Streamlit.
    launch(arguments.file, arguments.port, arguments.address)
