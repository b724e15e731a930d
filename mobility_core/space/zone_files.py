"""Read polygons and points from GIS formats, in any projection."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from mobility_core.arrays import Floats, Shapes
from mobility_core.errors import InputError
from mobility_core.overwriting import protect
from mobility_core.space.antimeridian import cut_at_antimeridian

ZoneSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Layer = tuple[pd.DataFrame, Any]  # columns with a `geometry`, and their projection or None

# GDAL opens only these two formats, because others can refer to any file or URL.
_SHAPEFILE, _GEOPACKAGE = b"\0\0\x27\x0a", b"SQLite format 3\0"


def read_geometries(
    source: ZoneSource, crs: str | None = None, encoding: str | None = None
) -> pd.DataFrame | None:
    """A row per feature: its columns as text, and its Shapely `geometry` in degrees.

    `source` is GeoJSON, a shapefile (zipped or not), a GeoPackage, GeoParquet or a GeoDataFrame.
    For anything else, such as a plain table, the result is None. `crs`, such as "EPSG:2263", is
    used if the source states no projection. `encoding` is used if a shapefile states none; without
    it, such a file may raise UnicodeDecodeError. Polygons keep their geometry or, if there are no
    polygons, points do. The geometry of every other feature is None.
    """
    try:
        if isinstance(source, pd.DataFrame):
            layer = _read_frame(source)
        else:
            layer = _read_file(Path(source), encoding)
    except (InputError, UnicodeDecodeError):
        raise
    except OSError as error:
        raise InputError(
            f"Cannot open the zones {source}: {error.strerror or error}. Check the path."
        ) from error
    except (
        ValueError,
        KeyError,
        TypeError,
        RuntimeError,
        zipfile.BadZipFile,
        shapely.errors.GEOSException,
    ) as error:
        raise InputError(
            "The zones file is damaged, or is not a GeoJSON FeatureCollection, a shapefile with "
            "its .shx and .dbf, a GeoPackage or GeoParquet. Export it again as one of those."
        ) from error
    if layer is None:
        return None
    frame, stated = layer
    shapes = in_degrees(frame["geometry"].to_numpy(object), crs, stated)
    areas, points = shapely.area(shapes) > 0, np.isin(shapely.get_type_id(shapes), (0, 4))
    if not (kept := areas if areas.any() else points & ~shapely.is_empty(shapes)).any():
        raise InputError("The zones file holds no polygons or points. Choose another file.")
    shapes[~kept] = None
    return frame.assign(geometry=shapes)


def in_degrees(shapes: Shapes, crs: str | None, stated: Any = None) -> Shapes:
    """Valid 2D shapes in longitude and latitude, from the `stated` projection or else `crs`."""
    shapes = shapely.force_2d(shapes)
    # Shapes in degrees are left alone: `crs` may be meant for the rows that go with them.
    farthest_lon = 180.001 if crs else 360  # Maps of the Pacific run on past 180.
    is_projected = (np.abs(shapely.bounds(shapes)) > [farthest_lon, 90] * 2).any()
    if is_projected and not (stated or crs):
        raise InputError(
            "The zones are not in degrees of longitude and latitude (WGS 84), and do not say how "
            "they are projected. Give the projection, as in --crs EPSG:2263."
        )
    if stated or is_projected:
        shapes = shapely.transform(shapes, lambda xy: to_degrees(xy, stated or crs))
    shapes = cut_at_antimeridian(shapes)
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)


def to_degrees(xy: Floats, crs: Any) -> Floats:
    """(points, 2) of easting and northing in the projection `crs`, as longitude and latitude."""
    import pyproj  # Slow to import, and most files never need it.

    try:
        transformer = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"'{crs}' is not a known projection. Give one such as EPSG:2263."
        ) from None
    return np.column_stack(transformer.transform(*xy.T))


def _read_file(path: Path, encoding: str | None) -> Layer | None:
    protect(path)
    with path.open("rb") as file:
        start = file.read(256)
        if start.startswith(b"PAR1"):
            return _read_geoparquet(pq.ParquetFile(file))
    if start.startswith((_SHAPEFILE, _GEOPACKAGE)):
        return _read_gdal(path.absolute(), encoding)
    if start.startswith(b"PK\3\4"):
        return _read_zipped(path, encoding)
    is_json = start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")
    return _read_geojson(path.read_bytes()) if is_json else None


def _read_zipped(path: Path, encoding: str | None) -> Layer | None:
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if name.lower().endswith((".shp", ".gpkg", ".geojson")) and "__MACOSX" not in name
        ]
        if len(names) > 1:
            raise InputError(f"{path.name} holds several layers: {', '.join(names)}. Keep one.")
        if not names:
            return None
        with archive.open(names[0]) as member:
            if (start := member.read(16)).startswith((_SHAPEFILE, _GEOPACKAGE)):
                return _read_gdal(f"/vsizip/{{{path.absolute()}}}/{names[0]}", encoding)
            return _read_geojson(start + member.read())


def _read_geojson(content: bytes) -> Layer:
    """Parse GeoJSON. It is parsed twice, so that numeric properties keep their exact text."""
    try:
        collection, typed = json.loads(content), json.loads(content, parse_int=str, parse_float=str)
    except UnicodeDecodeError:
        raise InputError("The GeoJSON file is not in UTF-8. Save it again as UTF-8.") from None
    rows = [dict(each.get("properties") or {}) for each in typed["features"]]
    for row, feature in zip(rows, typed["features"], strict=True):
        row.setdefault("id", feature.get("id"))
    geometries = [
        each["geometry"] and json.dumps(each["geometry"]) for each in collection["features"]
    ]
    frame = pd.DataFrame(rows, dtype="str").dropna(axis=1, how="all")
    crs = (collection.get("crs") or {}).get("properties", {}).get("name")
    return frame.assign(geometry=shapely.from_geojson(np.array(geometries, object))), crs


def _read_gdal(path: Path | str, encoding: str | None) -> Layer:
    import pyogrio  # Slow to import, and most files never need it.

    layers = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if len(layers) > 1:
        raise InputError(f"The zones file holds several layers: {', '.join(layers)}. Keep one.")
    layer = next(iter(layers), None)
    # GDAL's raw interface turns curves into straight edges, and its Arrow one keeps long ids.
    facts, _, wkb, _ = pyogrio.raw.read(path, layer=layer, columns=[])
    # GDAL reports UTF-8 if the file states its encoding. `encoding` is then meant for the rows.
    columns = _read_fields(path, layer, None if facts["encoding"] == "UTF-8" else encoding)
    # GeoPackage SRS ids 0 and -1
    crs = None if "Undefined" in (facts["crs"] or "") else facts["crs"]
    return columns.assign(geometry=shapely.from_wkb(wkb)), crs


def _read_fields(path: Path | str, layer: str | None, encoding: str | None) -> pd.DataFrame:
    """The attributes as text. Times are not parsed, since GDAL would assume UTC."""
    import pyogrio

    _, table = pyogrio.read_arrow(
        path, layer, encoding, read_geometry=False, return_fids=True, datetime_as_string=True
    )
    table.to_pydict()  # Arrow checks the encoding of text only when it is asked for it.
    key, *fields = table.column_names
    # A GeoPackage's key may be the zones' only id. GDAL makes one up for a shapefile.
    return _columns(table.select(fields if key == "OGC_FID" else [*fields, key]))


def _read_geoparquet(file: pq.ParquetFile) -> Layer | None:
    if not (facts := json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))):
        return None
    name, table = facts["primary_column"], file.read()
    about, stored = facts["columns"][name], table[name].combine_chunks()
    if about["encoding"] == "WKB":
        shapes = shapely.from_wkb(np.array(stored.to_pylist(), object))
    else:
        shapes = _geoarrow(stored, about["encoding"])
    return _columns(table.drop_columns(name)).assign(geometry=shapes), about.get("crs")


def _geoarrow(stored: pa.Array, kind: str) -> Shapes:
    """Convert GeoArrow geometries, whose nested lists are laid out as Shapely's ragged arrays."""
    offsets: list[Any] = []
    while not pa.types.is_struct(stored.type):
        offsets.insert(0, stored.offsets.to_numpy())
        stored = stored.values
    xy = np.column_stack([axis.to_numpy(zero_copy_only=False) for axis in stored.flatten()[:2]])
    return shapely.from_ragged_array(shapely.GeometryType[kind.upper()], xy, offsets or None)


def _read_frame(frame: pd.DataFrame) -> Layer | None:
    if not hasattr(frame, "geom_type"):
        return None
    columns = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    columns = columns.reset_index(drop=columns.index.name is None).rename(columns=str)
    return _as_text(columns).assign(geometry=frame.geometry.to_numpy()), frame.crs


def _columns(table: pa.Table) -> pd.DataFrame:
    table = table.select([each.name for each in table.schema if not pa.types.is_nested(each.type)])
    return _as_text(table.to_pandas(integer_object_nulls=True, ignore_metadata=True))


def _as_text(columns: pd.DataFrame) -> pd.DataFrame:
    """Convert columns to text, with 12.0 as 12, since shapefiles often store ids as reals."""
    return columns.convert_dtypes().astype("str")
