"""The PS1's geometry coprocessor, the GTE, for ports. The `ps1` machine runs these very functions.

Each function takes the registers and changes them in place. They may be a world's `Gte` field, what `new` returns, or
any other object with the attributes of `Registers`:

    registers.v0[:] = x, y, z
    gte.rtps(registers)
    screen_x, screen_y = registers.sxy2

The rules are those of the psx-spx project's description of the console.
"""

from .colours import cc, cdp, dcpl, dpcs, dpct, gpf, gpl, intpl, nccs, ncct, ncds, ncdt, ncs, nct
from .commands import run
from .geometry import avsz3, avsz4, mvmva, nclip, op, rtps, rtpt, sqr
from .registers import CONTROL, Registers, new, read, write

__all__ = [
    "CONTROL",
    "Registers",
    "avsz3",
    "avsz4",
    "cc",
    "cdp",
    "dcpl",
    "dpcs",
    "dpct",
    "gpf",
    "gpl",
    "intpl",
    "mvmva",
    "nccs",
    "ncct",
    "ncds",
    "ncdt",
    "nclip",
    "ncs",
    "nct",
    "new",
    "op",
    "read",
    "rtps",
    "rtpt",
    "run",
    "sqr",
    "write",
]
