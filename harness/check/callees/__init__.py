"""Lets a case build on the cases of its callees.

A callee still runs on both sides, and the search still tries to reach all of it. Only afterwards may a direction that
is still missing be *borrowed* from the callee's own case. `code.py`, `inputs.py` and `ports.py` find what speaks
against that, and `resting.py` decides, from results alone.
"""
