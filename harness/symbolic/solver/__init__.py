"""Finds worlds in which conditions hold, or shows that there are none, within a budget that is counted in work."""

from .answers import Answer, Model, Status
from .queries import DEFAULT_BUDGET, Solver

__all__ = ["DEFAULT_BUDGET", "Answer", "Model", "Solver", "Status"]
