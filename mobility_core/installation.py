"""Where the dashboard and the sample data are, in a clone and once installed."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_BUNDLED = _PACKAGE / "bundled"

# The folder that holds `dashboard`, `sample_data` and `.streamlit`. A wheel keeps them inside this
# package, off the import path, where such common names would clash with users' own.
APP_FOLDER = _BUNDLED if _BUNDLED.exists() else _PACKAGE.parent
