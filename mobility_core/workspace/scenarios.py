"""The scenarios that are kept with a data set, and deleted with it."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from mobility_core.analysis import Scenario
from mobility_core.errors import InputError
from mobility_core.fingerprints import digest
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones
from mobility_core.storage import delete_file
from mobility_core.workspace.home import private_folder
from mobility_core.workspace.uploads import Upload, safe_name


def file_name(scenario: Scenario) -> str:
    """The file name under which a scenario is downloaded."""
    return safe_name(f"{scenario.name}.json")


class ScenarioStore:
    """Each grid has its own scenarios, since the same id means another place on another grid."""

    def __init__(self, file: Upload, cells: Cells) -> None:
        places = "zones" if isinstance(cells.tiling, Zones) else digest(cells.address(0))
        self._file, self._folder = file, private_folder(file.folder, f"scenarios-{places}")

    def all(self) -> dict[str, Scenario]:
        """The scenarios by id, oldest first. Damaged files are skipped."""
        found = {}
        for path in sorted(self._folder.glob("*.json")):
            with suppress(InputError):
                found[path.stem] = Scenario.load(path)
        return found

    def save(self, scenario: Scenario, id: str = "") -> str:
        """Replace the scenario with this `id`, or add a new one. Returns its id."""
        id = id or f"{time.time_ns():x}{secrets.token_hex(1)}"
        scenario.save(self._folder / f"{id}.json")
        return id

    def delete(self, id: str) -> None:
        delete_file(self._folder / f"{id}.json")

    def find_costs(self, name: str) -> Path:
        """Find the newest uploaded file with this name.

        Only the name is used, so an uploaded scenario cannot make us read an arbitrary path.
        """
        kept = (each for each in self._file.folder.glob("*/*") if each.name == Path(name).name)
        if not (path := max(kept, key=os.path.getmtime, default=None)):
            raise InputError(f"This scenario needs {Path(name).name}. Upload it under Costs first.")
        return path
