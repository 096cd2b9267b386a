"""Routines of an invented game, with right and wrong ports, for measuring how often Twinrun's verdict is true.

A model wrote the set from the manual alone, without reading how Twinrun searches. Do not tune the search to it.
`python -m bench.held_out` runs it.
"""
