"""The definition of every instruction that is no branch, by its name."""

from . import floats, integer, system, transfers

DEFINITIONS = integer.DEFINITIONS | system.DEFINITIONS | transfers.DEFINITIONS | floats.DEFINITIONS
