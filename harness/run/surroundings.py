"""The inputs of a verdict that lie outside the project: Twinrun itself, Python, and what a native port can reach."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..support import files, reads

_HARNESS = Path(__file__).parent.parent
_NOT_OF_THE_HARNESS = ("__pycache__", "examples")
_SYSTEM_LIBRARY = re.compile(r"(?:lib(?:c|m|gcc_s|stdc\+\+|c\+\+|dl|pthread|rt)|ld-[\w-]+)\.so\b.*")
_READS_OUTSIDE = re.compile(
    r"_*(?:f?open|freopen|dlopen|popen|secure_getenv|getenv|environ|system|exec[lv]|posix_spawn|socket|syscall"
    r"|[fl]?x?stat|f?access|scandir|glob).*|_Z.*(?:fstream|filebuf|filesystem).*"
)


@cache
def harness_digest() -> str:
    """Return text that changes with any file of Twinrun, with Python, and with the version of any installed package."""
    parts = [sys.version, sys.platform]
    for folder, folders, names in os.walk(_HARNESS):
        folders[:] = sorted(set(folders).difference(_NOT_OF_THE_HARNESS))
        parts += [name + reads.digest(reads.FILE + os.path.join(folder, name)) for name in sorted(names)]
    packages: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            packages.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return reads.digest_of_bytes(ascii([parts, sorted(packages)]).encode())


@cache
def reads_unseen(port: Path, version: str) -> bool:
    """Say whether a port's file may read more than itself, which Python would not see. `version` is its digest.

    A rebuilt program is emulated, and cannot. A library can, by way of another library or of the system.
    """
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    if not files.head(port).startswith(b"\x7fELF"):
        return True
    with files.parsing(port), port.open("rb") as file:
        for segment in ELFFile(file).iter_segments():
            if not isinstance(segment, DynamicSegment):
                continue
            needed = (vars(tag)["needed"] for tag in segment.iter_tags("DT_NEEDED"))
            if not all(map(_SYSTEM_LIBRARY.fullmatch, needed)):
                return True
            imports = (symbol.name for symbol in segment.iter_symbols() if symbol["st_shndx"] == "SHN_UNDEF")
            if any(map(_READS_OUTSIDE.fullmatch, imports)):
                return True
    return False
