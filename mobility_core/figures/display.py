"""The map that users get, which can draw itself."""

import html

from mobility_core.figures import layers
from mobility_core.figures.maps import MapSpec
from mobility_core.figures.svg_maps import svg

NOTEBOOK_PX = (900, 600)


class Map(MapSpec):
    """Places coloured by value. `Map(cells, values, scale)` draws your own values.

    `MapSpec` lists the other arguments. A notebook shows the map as a still picture.
    """

    def deck(self, dark: bool = False, size_px: tuple[int, int] = NOTEBOOK_PX) -> layers.Deck:
        """An interactive pydeck map. Its data is inline, but pydeck loads deck.gl from the web."""
        return layers.deck(self, size_px, dark)

    def to_svg(self, size_px: tuple[int, int] = NOTEBOOK_PX) -> str:
        """A still picture, which needs no network. Places with no value are left out."""
        return svg(self, size_px)

    def _repr_html_(self) -> str:
        title, legend = html.escape(self.title), self.scale.legend(dark=False)
        return (
            f'<div style="max-width: 900px"><strong>{title}</strong>{self.to_svg()}{legend}</div>'
        )
