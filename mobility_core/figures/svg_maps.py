"""Draws a map as an SVG picture, for the report and for notebooks."""

import html
from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely

from mobility_core.arrays import Floats
from mobility_core.figures import ground, land, marks
from mobility_core.figures.basemap import LIGHT
from mobility_core.figures.camera import Camera, mercator
from mobility_core.figures.colours import css
from mobility_core.figures.labels import labels
from mobility_core.figures.maps import MapSpec
from mobility_core.figures.shapes import drawn_shapes, point_radii_px


def svg(drawn: MapSpec, size_px: tuple[int, int], name_places: bool = True) -> str:
    """Only places with a value are drawn. Without `name_places`, no unmarked place is named."""
    camera = Camera.on(drawn.framed, size_px)
    masses = [each for each in land.shapes(drawn.framed) if each.area]
    if ground.is_city(drawn.framed):
        shown = drawn.cells.shapes[~np.isnan(drawn.numbers)]
        masses.extend(ground.reclaimed(shown, *drawn.framed.centre))
    drawing = [f'<path d="{_outline(camera, each)}" fill="{css(LIGHT.land)}"/>' for each in masses]
    drawing = [each for each in drawing if 'd=""' not in each]
    badges = marks.badges(drawn, camera)
    names = labels(drawn.cells, camera, marks.names(drawn, camera, badges), name_places)
    drawing += [*_places(drawn, camera), *_arcs(drawn, camera), *_names(names, camera)]
    for row in badges[::-1].itertuples():
        [(x, y)] = camera.pixels(row.lat, row.lon) + np.array([row.dx, row.dy])
        fill = css(LIGHT.accent if row.is_picked else LIGHT.ink)
        drawing += [_dot(x, y, 9, fill), _text(x, y, row.text, 'fill="white"')]
    width, height = size_px
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-width / 2} {-height / 2} {width} '
        f'{height}" fill-rule="evenodd" font-family="sans-serif" font-size="11" '
        f'text-anchor="middle" style="background: {css(LIGHT.sea)}">{"".join(drawing)}</svg>'
    )


def _places(drawn: MapSpec, camera: Camera) -> Iterator[str]:
    cells, colours = drawn.cells, drawn.scale.colours(drawn.numbers, False, drawn.faded)
    names, radii_px = cells.to_frame()["place"], point_radii_px(drawn)
    for cell in np.flatnonzero(~np.isnan(drawn.numbers)):
        if cells.has_areas:
            shape = f'<path d="{_outline(camera, drawn_shapes(cells)[cell])}"/>'
        else:
            [(x, y)] = camera.pixels(cells.lat[cell], cells.lon[cell])
            shape = _dot(x, y, radii_px[cell], "inherit")
        title = html.escape(f"{names[cell]}: {drawn.scale.spell(drawn.numbers[cell])}")
        yield f'<g fill="{css(colours[cell])}"><title>{title}</title>{shape}</g>'


def _arcs(drawn: MapSpec, camera: Camera) -> Iterator[str]:
    for path, widths_px in zip(*drawn.curves, strict=True):
        line = camera.pixels(path[:, 1], path[:, 0]) @ [1, 1j]
        if (
            abs(np.diff(line)).max() < 180 * camera.px_per_degree
        ):  # It does not wrap round the edge.
            side = 0.5j * widths_px * np.exp(1j * np.angle(np.gradient(line)))
            edge = np.r_[line + side, (line - side)[::-1]]
            fill = css((*LIGHT.ink, 190))
            yield f'<path d="{_ring(np.c_[edge.real, edge.imag])}" fill="{fill}"/>'


def _names(names: pd.DataFrame, camera: Camera) -> Iterator[str]:
    table = names.query("from_zoom <= 1")
    halo = f'fill="{css(LIGHT.ink)}" stroke="white" stroke-width="2.5" paint-order="stroke"'
    for row in table.itertuples():
        [(x, y)] = camera.pixels(row.lat, row.lon)
        if abs(x) < camera.size_px[0] / 2 and abs(y) < camera.size_px[1] / 2:
            yield _text(x, y + row.dy, row.name, halo)


def _outline(camera: Camera, shape: shapely.Geometry) -> str:
    """The shape as an SVG path. It is repeated east and west, for views of the antimeridian."""

    def copy(turn: int) -> shapely.Geometry:
        middle = np.array([camera.lon + turn, mercator(camera.lat)])
        scale = camera.px_per_degree * np.array([1, -1])
        return shapely.transform(
            shape, lambda p: (np.c_[p[:, 0], mercator(p[:, 1])] - middle) * scale
        )

    corner = np.divide(camera.size_px, 2) + 1
    seen = shapely.clip_by_rect([copy(turn) for turn in (-360, 0, 360)], *-corner, *corner)
    rings = shapely.get_rings(shapely.get_parts(shapely.simplify(seen, 0.3)))
    return "".join(_ring(shapely.get_coordinates(ring)) for ring in rings)


def _ring(points: Floats) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points) + "Z"


def _dot(x: float, y: float, radius: float, fill: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{fill}"/>'


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {style}>{html.escape(text)}</text>'
