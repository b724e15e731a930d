"""Each column that a file can have, declared once: its role, label, type and usual names.

A role is also a field of `ReadOptions` and an option of the commands.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

_ID = "(_?(id|name|no|nr|num|number|code|key|hash))?"
_WEIGHT = "(weight|wgt|wght|wt)"
_PLACE = (
    "zone?|location|loc|station|area|region|tract|taz|venue|place|poi|cell|tower|antenna|stop|"
    "dock|kiosk|business|spot|airport|county|district|geoid|geocode|fips|cbg|[lm]soa|zip|zcta"
)
DILUTION = "(.+_)?(h_?dop|horizontal_dilution(_of_precision)?)"  # HDOP, which has no unit

Type = Literal["label", "number", "flag"]


def _role(label: str, *names: str, type: Type | None = None, saved_as: str = "") -> Any:
    """Declare a role. `names` are regular expressions for its column, the most certain first.

    They must match the whole of `names.plain(name)`. A role with a `type` is parsed as that type,
    and one with `saved_as` adds that column to the saved table.
    """
    facts = {"label": label, "names": names, "type": type, "saved_as": saved_as}
    return field(default=None, metadata=facts)


@dataclass(frozen=True)
class ColumnChoices:
    """The name of the column that has each role."""

    user: str | None = _role(
        "Person or vehicle",
        f"(user|person|individual|participant|travell?er|respondent|subject){_ID}|uid|pid|"
        "p(er)?_?(id|no|num)",
        f"(customer|member|subscriber|visitor|rider|owner|author|agent|screen){_ID}",
        f"(usuario|utilisateur|utente|benutzer|nutzer|用户|ユーザー){_ID}",
        f"(driver|taxi|cab|vehicle|car|bike|device|tracker|phone|animal){_ID}|medallion|mmsi|imei",
        "(bicycle|scooter|truck|bus|ship|vessel|courier|employee|patient|card)_?(id|no|number)|"
        "bici|hack_license|imsi|msisdn|maid|caid|ad_id",
        ".+_(user|person|device|vehicle)_?id|individual_local_identifier",
        f"(trajectory|traj|track){_ID}|tid",
        "id",
    )
    time: str | None = _role(
        "Time",
        "(check_?in_)?(date_?time|time_?stamp|time)(_utc)?|utc_?(date_?)?time(_?stamp)?",
        "t|ts|when|epoch|(tracked|recorded|started|checked_in)_at|(start|arrival)_time",
        "(.+_)?(time|timestamp|datetime|date|epoch|unix|utc|at|zeit|datum|fecha|时间)(_.+)?",
    )
    date: str | None = _role("Date, if it has its own column")
    lat: str | None = _role(
        "Latitude",
        "lat|latitude|latitud|latitudine|breite|breitengrad|纬度|緯度",
        "(.+_)?(lat|latitude|intptlat)(_.+)?",
        r"(.+_)?y(_\d|_coord)?|(.+_)?northing",
    )
    lon: str | None = _role(
        "Longitude",
        "lon|lng|long|longitude|longitud|longitudine|länge|längengrad|经度|経度",
        "(.+_)?(lon|lng|long|longitude|intptlong?)(_.+)?",
        r"(.+_)?x(_\d|_coord)?|(.+_)?easting",
    )
    end_time: str | None = _role("End time")
    end_date: str | None = _role("End date, if apart")
    end_lat: str | None = _role("End latitude")
    end_lon: str | None = _role("End longitude")
    duration: str | None = _role(
        "Trip duration",
        "(trip_?)?duration(_.+)?|(trav|travel|trip)_?time(_.+)?|trip_(seconds|minutes)",
    )
    count: str | None = _role(
        "Number of trips",
        "(trips?|flows?|journeys?|rides?)_?count|(n|num|number_of|no_of|total)_?(trips|journeys|rides)",
        "count|cnt|flows?|trips|journeys|rides|commuters|volume|viajes|ridership",
        "n|total|weight|value|people|travell?ers|.+_(flows?|trips|ridership)",
        saved_as="weight",
    )
    occupied: str | None = _role(
        "Occupied flag", "(is_)?occupied|occupancy|(has|with)_passenger|hired", type="flag"
    )
    utc_offset: str | None = _role("UTC offset", "(utc|gmt|tz|time_?zone)_?offset(_.+)?")
    category: str | None = _role(
        "Category",
        "((venue|place|poi)_?)?categor(y|ies)(_?name)?",
        "(venue|place|poi)_?type|activity",
        type="label",
    )
    weight: str | None = _role(
        "Survey weight",
        f"(final_)?(trip|journey)_?{_WEIGHT}|wttrdfin",
        f"(final|survey|sample|sampling|expansion)_?{_WEIGHT}|exp(ansion)?_?(fac|factor)|"
        "(fac?tor_(de_)?)?expansion",
        f"(final_)?(day|person|per|respondent)_?{_WEIGHT}|wtperfin",
        f"(final_)?(household|hh)_?{_WEIGHT}|wthhfin",
        saved_as="weight",
    )
    place: str | None = _role(
        "Place id",
        rf"(.+_)?({_PLACE})_?(id|code|key|no|number)(_\w)?",
        rf"(.+_)?({_PLACE})(_\w|_\d+)?",
        "(origin|origen|orig|ori|dest|destination|destino|from|to|source|target|o|d|home|work)"
        "(_?(id|code))?",
        type="label",
        saved_as="place",
    )
    end_place: str | None = _role("End place id")
    place_name: str | None = _role(
        "Place name",
        f"(.+_)?({_PLACE}|origin|dest|destination|from|to)_?name",
        "name",
        type="label",
        saved_as="place_name",
    )
    end_place_name: str | None = _role("End place name")
    accuracy: str | None = _role(
        "Accuracy, in metres",
        "(.+_|h)?(?<!vertical_)(?<!speed_)(?<!v_)(?<!dilution_of_)"
        "(acc|accuracy|precision|uncertainty|genauigkeit)(_m|_met(er|re)s)?|"
        "(gps|horizontal|position|location)_error(_m)?",
        DILUTION,
        type="number",
    )
    split: str | None = _role("Split, such as train or test", type="flag", saved_as="held_out")


SCHEMA = {each.name: each.metadata for each in fields(ColumnChoices)}
ROLES: dict[str, str] = {role: facts["label"] for role, facts in SCHEMA.items()}

# The saved table always has COLUMNS, and has each optional column if a role fills it.
COLUMNS = ["user", "time", "lat", "lon", "utc_offset_min", "category", "linked"]
OPTIONAL_COLUMNS = list(dict.fromkeys(f["saved_as"] for f in SCHEMA.values() if f["saved_as"]))
OPTIONAL_COLUMNS += ["validation"]  # only if the column of the split marks such rows

# Values of the split column, in upper or lower case. Any other value means training.
TEST_MARKS = ("1", "1.0", "true", "test", "testing")
VALIDATION_MARKS = ("val", "valid", "validation", "dev")
