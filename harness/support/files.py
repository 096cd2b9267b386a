"""Reading a user's file within limits, saying what it is when it is not what was wanted, and writing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

LARGEST_FILE = 256 << 20

_MAGIC = {
    b"\x7fELF": "an ELF",
    b"PK\x03\x04": "a zip archive",
    b"7z\xbc\xaf": "a 7z archive (extract it first)",
    b"Rar!": "a RAR archive (extract it first)",
    b"\x1f\x8b": "a gzip file (extract it first)",
    b"MComprHD": "a CHD image (extract it first with `chdman extractdvd` or `chdman extractcd`)",
    b"CISO": "a CSO image (decompress it to an ISO first)",
    b"ZISO": "a ZSO image (decompress it to an ISO first)",
    b"MWo3": "an overlay (name the executable that it belongs to)",
    b"NSO0": "a Switch NSO",
    b"\x89PNG": "a PNG picture",
    b"MZ": "a Windows program",
}


class WrongKind(InputError):
    """The file is not of this game or format at all, so another may know it."""


def beside(folder: Path, path: str | Path) -> Path:
    """A path that a case names, perhaps as Windows writes it."""
    return folder / Path(str(path).replace("\\", "/")).expanduser()


def head(path: Path, size: int = 0x8010) -> bytes:
    """The first bytes of a file; none for a folder."""
    if path.is_dir():
        return b""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    with path.open("rb") as file:
        return file.read(size)


def read(path: Path, limit: int = LARGEST_FILE) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MiB")
    return path.read_bytes()


def describe(path: Path) -> str:
    start = head(path)
    if path.is_dir() or not start:
        return "a folder" if path.is_dir() else "an empty file"
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), "a file of an unknown kind")


@contextmanager
def parsing(what: object) -> Iterator[None]:
    """A parser given damaged bytes may raise anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:120] or type(error).__name__
        raise InputError(f"{what} is damaged or cut short ({detail})") from None


def write_whole(path: Path, data: bytes) -> None:
    """A reader, or an interruption, never meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    temporary.write_bytes(data)
    temporary.replace(path)
