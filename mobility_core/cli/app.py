"""`mobility app`."""

import argparse
import sys
from pathlib import Path
from pkgutil import resolve_name

from mobility_core.errors import check_whole_number
from mobility_core.installation import APP_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="check-ins to start with")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free from 8501")
    parser.add_argument("--address", default="127.0.0.1", metavar="A", help="default: %(default)s")


def run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None:
        check_whole_number("The port", arguments.port, 0, 65535)
    sys.path.insert(0, str(APP_FOLDER))  # ahead of any `dashboard` of the user's own
    launch = resolve_name("dashboard.launch:launch")  # the engine itself never imports Streamlit
    launch(arguments.file, arguments.port, arguments.address)
