"""Maps, charts and the report. Nothing here needs Streamlit.

In a notebook, `where_next_map(model, data, "Paris")` shows the dashboard's map as a picture, and
its `deck()` is the same map for pydeck, to pan and zoom.
"""

from mobility_core.figures.answers import desirability_map, flows_map, regions_map, where_next_map
from mobility_core.figures.colours import Scale
from mobility_core.figures.maps import Map

__all__ = ["Map", "Scale", "desirability_map", "flows_map", "regions_map", "where_next_map"]
