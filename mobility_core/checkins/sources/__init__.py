"""Files to tables of text.

`unpacking` finds the tables in what the user gave, a module per format loads one table, and
`union` makes one of those that have the same columns.
"""
