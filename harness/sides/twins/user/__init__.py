"""Runs the user's own Python code on symbolic numbers, and finds what would make a proof about it unsound.

Plain Python would lose many terms, in `TABLE[i]` or `int(x)` for example, and would fork at every `if`. So for the
length of a run, each of the user's functions is given rewritten code, which calls a `Runtime` for all such things.

A proof needs code that cannot tell a symbolic number from a plain one, and that keeps nothing from one world to the
next. Anything that is not known to be safe is an *obstacle*. Three checks look for them: `static` reads each function
that runs, the runtime vets each callee and each object that is used, and `reach` watches the state that outlives a run.
"""
