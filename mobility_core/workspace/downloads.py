"""Public data sets, fetched from their publishers on request."""

import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mobility_core.errors import InputError
from mobility_core.progress import Progress, silent
from mobility_core.storage import atomic_write
from mobility_core.workspace.home import default_home, private_folder


@dataclass(frozen=True)
class PublicData:
    title: str
    citation: str
    megabytes: int
    url: str
    sha256: str
    member: str | None = None  # within a zip archive


def _foursquare(city: str, code: str) -> PublicData:
    return PublicData(
        f"Foursquare check-ins in {city}",
        "Yang, Zhang, Zheng and Yu, IEEE TSMC 2015",
        26,
        "http://www-public.imtbs-tsp.eu/~zhang_da/pub/dataset_tsmc2014.zip",
        "cbe3fdab373d24b09b5fc53509c8958c77ff72b6c1a68589ce337d4f9a80235b",
        f"dataset_tsmc2014/dataset_TSMC2014_{code}.txt",
    )


PUBLIC_DATA = {
    "foursquare-nyc": _foursquare("New York", "NYC"),
    "foursquare-tokyo": _foursquare("Tokyo", "TKY"),
    "gowalla": PublicData(
        "Gowalla check-ins worldwide",
        "Cho, Myers and Leskovec, KDD 2011",
        105,
        "https://snap.stanford.edu/data/loc-gowalla_totalCheckins.txt.gz",
        "c1c3e19effba649b6c89aeab3c1f9459fad88cfdc2b460fc70fd54e295d83ea0",
    ),
}


def download(name: str, progress: Progress = silent) -> Path:
    """Return the path of a public data set, downloading it unless a valid copy is stored."""
    import pooch  # Imported here because its HTTP client would slow every command's start.

    if name not in PUBLIC_DATA:
        raise InputError(f"No data set is called '{name}'. Use one of: {', '.join(PUBLIC_DATA)}.")
    data, folder = PUBLIC_DATA[name], private_folder(default_home(), "downloads")
    path = folder / PurePosixPath(data.url).name
    pooch.get_logger().setLevel("WARNING")
    bar = _ProgressBar(progress, data.megabytes * 10**6)
    fetch = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=20)
    try:
        pooch.retrieve(data.url, data.sha256, path.name, folder, downloader=fetch)
    except (OSError, ValueError) as error:
        # The HTTP client's errors are OSErrors. A wrong checksum is a plain ValueError.
        cause = (
            f"The download failed ({type(error).__name__})"
            if isinstance(error, OSError)
            else "The download has the wrong checksum, so it was discarded"
        )
        raise InputError(
            f"{cause}. Fetch the file by hand from {data.url} and save it as {path}, then try "
            f"again. Its SHA-256 should be {data.sha256}."
        ) from error
    return _extracted(path, data.member) if data.member else path


def _extracted(path: Path, member: str) -> Path:
    target = path.with_name(PurePosixPath(member).name)
    if not target.exists():
        with zipfile.ZipFile(path) as archive, atomic_write(target) as partial:
            partial.write_bytes(archive.read(member))
    return target


@dataclass
class _ProgressBar:
    """Adapts a `Progress` callback to the tqdm-like interface that pooch expects."""

    progress: Progress
    expected: int
    total: int = 0  # set by pooch; 0 if the server does not say
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        self.progress(min(self.done / (self.total or self.expected), 1), "Downloading")

    def reset(self) -> None:
        """Do nothing. pooch resets and refills the bar at the end, which need not be shown."""

    close = reset
