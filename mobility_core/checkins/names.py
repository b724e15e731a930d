"""What people and other tools call each column."""

import re
import unicodedata
from collections.abc import Iterable

_ID = "(_?(id|name|no|nr|num|number|code|key|hash))?"

# For each role, patterns from the surest to the weakest, matched against a whole `plain` name.
PATTERNS = {
    "user": [
        f"(user|person|individual|participant|travell?er|respondent|subject){_ID}|uid|pid",
        f"(customer|member|subscriber|visitor|rider|owner|author|agent|screen){_ID}",
        f"(usuario|utilisateur|utente|benutzer|nutzer|用户|ユーザー){_ID}",
        f"(driver|taxi|cab|vehicle|car|bike|device|tracker|phone|animal){_ID}|medallion|mmsi|imei",
        ".+_(user|person|device|vehicle)_?id|individual_local_identifier",
        f"(trajectory|traj|track){_ID}|tid",
        "id",
    ],
    "time": [
        "(check_?in_)?(date_?time|time_?stamp|time)(_utc)?|utc_?(date_?)?time(_?stamp)?",
        "t|ts|when|epoch|(tracked|recorded|started|checked_in)_at|(start|arrival)_?time",
        "(.+_)?(time|timestamp|datetime|date|epoch|unix|utc|at|zeit|datum|fecha|时间)(_.+)?",
    ],
    "lat": [
        "lat|latitude|latitud|latitudine|breite|breitengrad|纬度|緯度",
        "(.+_)?(lat|latitude)(_.+)?",
        "(.+_)?y|northing",
    ],
    "lon": [
        "lon|lng|long|longitude|longitud|longitudine|länge|längengrad|经度|経度",
        "(.+_)?(lon|lng|long|longitude)(_.+)?",
        "(.+_)?x|easting",
    ],
    "utc_offset": ["(utc|gmt|tz|time_?zone)_?offset(_.+)?"],
    "category": ["((venue|place|poi)_?)?category(_?name)?", "(venue|place|poi)_?type|activity"],
    "occupied": ["(is_)?occupied|occupancy|(has|with)_passenger|hired"],
}
_TRIP_END = re.compile(r"(^|_)(end|to|d|dest\w*|drop_?off|stop|arrival|2)(_|$)")


def plain(name: str) -> str:
    """`utcTimestamp`, `UTC timestamp` and ` utc-timestamp` all become `utc_timestamp`."""
    name = unicodedata.normalize("NFKC", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z\d])", "_", name)
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def rank(role: str, name: str) -> int | None:
    """How well a name fits a role: 0 is best, and None is not at all."""
    name = plain(name)
    return next((i for i, p in enumerate(PATTERNS[role]) if re.fullmatch(p, name)), None)


def count_roles(names: Iterable[str]) -> int:
    """How many of the four main roles these names suggest."""
    words = [name for name in names if len(name) < 40 and name[:1].isalpha()]
    roles = ("user", "time", "lat", "lon")
    return sum(any(rank(role, word) is not None for word in words) for role in roles)


def is_trip_end(name: str) -> bool:
    return rank("lat", name) is not None and bool(_TRIP_END.search(plain(name)))


def says_utc(name: str) -> bool:
    return bool(re.search("utc|gmt", name.lower()))
