"""One module per format. Each fills the table `raw` and returns its header.

`raw` has a `line` number and a text column per field: `c0`, `c1` and so on. The header has a name
per field, empty where the source gives none.
"""
