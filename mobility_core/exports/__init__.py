"""Results as files for other tools. By default they leave out what could single people out."""

from mobility_core.dataset.declarations import shareable
from mobility_core.exports.formats import FORMATS
from mobility_core.exports.spreadsheets import to_csv

__all__ = ["FORMATS", "shareable", "to_csv"]
