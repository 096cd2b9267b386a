"""The BIOS calls that game logic uses, done in Python so that no BIOS file is needed."""

from .dispatch import call

__all__ = ["call"]
