"""The OHRRPGCE's RELOAD files, hero formations and generator. The names here are the safe way to edit a game."""

from .errors import Damaged, ReloadError, TooLarge
from .formations import Bonus, Formations, Stance

__all__ = ["Bonus", "Damaged", "Formations", "ReloadError", "Stance", "TooLarge"]
