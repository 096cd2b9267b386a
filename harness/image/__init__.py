"""Reads a game's files into an `Image`: its bytes, sections, overlays and symbols. It also reads save states.

`loaders.py` lists the formats of programs, and `states.py` those of save states.
"""
