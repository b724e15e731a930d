"""A model of when and where people check in next, from which whole people can be drawn."""
