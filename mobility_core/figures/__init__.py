"""Maps, charts and the report. Nothing here needs Streamlit.

In a notebook, `where_next_map(model, data, "Paris")` shows the dashboard's map as a picture. Its
`deck()` is the same map for pydeck, which can pan and zoom.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
