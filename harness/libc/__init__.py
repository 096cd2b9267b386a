"""The C library, for an original that imports it. Its files are fields of the world, never the host's."""

from . import stdio
from .bios import Bios
from .file import file
from .hook import Libc
from .msvcrt import CrtRand, CrtSrand
from .process import Address, Int64, Long, Process, Size

__all__ = ["Address", "Bios", "CrtRand", "CrtSrand", "Int64", "Libc", "Long", "Process", "Size", "file", "stdio"]
