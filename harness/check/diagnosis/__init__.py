"""Finds the line of a port that is most likely at fault, and a small change that mends it.

Nothing here can change a verdict. docs/mismatches.md describes the outcome for users.
"""
