"""Twinrun's own linker, which puts one function of each of two builds into memory so that their addresses agree.

Objects and linked programs alike are cut into `Piece`s: functions, variables and constants that refer to each other.
`reach.py` finds the pieces that a pair of functions needs, `matching.py` which of them are the same thing in both
builds, `layout.py` gives each thing one address, and `link.py` fills those addresses in.
"""
