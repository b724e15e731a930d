"""Install the project as a stranger would, at its dependencies' lower bounds, and test it there.

python -m tools.check_install [--source URL] [--old-torch] [TEST ...]
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="default: all")
    parser.add_argument("--source", default=ROOT, help="such as git+file://...; default: this tree")
    parser.add_argument("--old-torch", action="store_true", help="gigabytes to download")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*words: object) -> None:
            environment = os.environ | {"MOBILITY_HOME": str(folder / "home")}
            subprocess.run(list(map(str, words)), check=True, cwd=folder, env=environment)

        venv.create(folder / "venv")
        programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        python = shutil.which("python", path=programs)
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        run(*pip, "wheel", "--no-deps", arguments.source)
        wanted = [f"{next(folder.glob('*.whl'))}[test]", *lower_bounds(arguments.old_torch)]
        run(*pip, "--python", python, "install", "--no-compile", *wanted)

        package = next((folder / "venv").rglob("site-packages/mobility_core"))
        record = next(package.parent.glob("mobility_explorer-*/RECORD")).read_text("utf-8")
        if strays := re.findall(r"^(?!mobility_|\.\./).+", record, re.MULTILINE):
            sys.exit(f"Installed outside our own name: {strays}")

        # No package is copied, so only the installed ones can be imported.
        for each in ("tests", "docs", ".streamlit"):
            shutil.copytree(ROOT / each, folder / each)
        for each in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / each, folder)
        sample = package / "bundled/sample_data/simulated_city.csv.gz"
        run(shutil.which("mobility", path=programs), "compare", sample)
        # The tests import the bundled folders. The servers that they start must find them unaided.
        paths = shlex.join([".", str(package / "bundled")])
        run(python, "-m", "pytest", "--quiet", "-o", f"pythonpath={paths}", *arguments.tests)


def lower_bounds(old_torch: bool) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = [each.replace(">=", "==").replace("~=", "==") for each in project["dependencies"]]
    if old_torch:
        return pins
    usual = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    return [each for each in pins if not each.startswith("torch==")] + [
        each for each in usual if each.startswith("torch==")
    ]


if __name__ == "__main__":
    main()
