"""Runs the sides on symbolic worlds. A side's *twin* does what the side does, with a term beside every number.

The twins lie above the ordinary sides, which know nothing of them. `twins.Twins` is the way in.
"""
