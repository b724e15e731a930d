"""A module per command: its docstring is its help, and it has `add_arguments` and `run`."""
