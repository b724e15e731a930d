"""Load files as tables of text.

`unpacking` finds the tables in what the user gave, a module per format loads one table, and
`union` concatenates the tables that have the same columns.
"""
