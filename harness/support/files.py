"""Reads a user's files within limits, says what kind a file is, and writes files safely."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError

LARGEST_FILE = 256 << 20
_HEAD_SIZE = 0x8010
"""Enough to reach the signature of a disc image, which is the furthest from the start of any."""
_LONGEST_DETAIL = 120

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
    b"PS-X EXE": "a PS1 executable",
    b"DUCC": "a DuckStation save state",
    b"ECM\0": "an ECM image (decode it to a BIN first)",
    b"\0PBP": "a PBP package (extract its disc image first)",
    b"NSO0": "a Switch NSO",
    b"\x89PNG": "a PNG picture",
    b"MZ": "a Windows program",
}


class WrongKind(InputError):
    """The file is not of this game or format at all, so another game or loader may know it."""


class WriteError(InputError):
    """A file could not be written. The message names it, and whatever was at that path before is unchanged."""


def beside(folder: Path, path: str | Path) -> Path:
    """Return the path that a case in `folder` means by `path`, which may be written as on Windows."""
    return folder / Path(str(path).replace("\\", "/")).expanduser()


def head(path: Path, size: int = _HEAD_SIZE) -> bytes:
    """Return the first bytes of a file. A folder has none."""
    if path.is_dir():
        return b""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    with path.open("rb") as file:
        return file.read(size)


def read(path: Path, limit: int = LARGEST_FILE) -> bytes:
    """Return all the bytes of a file, or refuse one that is missing or larger than `limit`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MiB")
    return path.read_bytes()


def describe(path: Path) -> str:
    """Say what kind of file this is, in words that can follow "it is"."""
    if path.is_dir():
        return "a folder"
    start = head(path)
    if not start:
        return "an empty file"
    for magic, kind in _MAGIC.items():
        if start.startswith(magic):
            return kind
    return "a file of an unknown kind"


@contextmanager
def parsing(what: object) -> Iterator[None]:
    """Turn any exception into a one-line refusal of `what`, because a parser may raise anything on damaged bytes."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:_LONGEST_DETAIL] or type(error).__name__
        raise InputError(f"{what} is damaged or cut short ({detail})") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the system into a `WriteError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"{path} could not be written: {error.strerror or error}") from None


def write_whole(path: Path, data: bytes) -> None:
    """Create or replace a file, with its folders. No reader and no interruption ever meets half of it."""
    with writing(path), _temporary_beside(path, data) as temporary:
        temporary.replace(path)


def write_new(candidates: Iterable[Path], data: bytes) -> Path:
    """Write a file under the first of these names that is free, and return that name.

    The names are all in one folder. No file is ever replaced, even if another process is choosing among the same
    names at the same moment.
    """
    names = iter(candidates)
    path = next(names)
    with writing(path), _temporary_beside(path, data) as temporary:
        while not _claim(path, temporary):
            following = next(names, None)
            if following is None:
                raise WriteError(f"{path} could not be written: it exists already")
            path = following
    return path


def _claim(path: Path, temporary: Path) -> bool:
    """Give the temporary file's contents the name `path`. Return False if that name is taken."""
    try:
        os.link(temporary, path)
    except FileExistsError:
        return False
    except OSError:
        # Some file systems, such as FAT, have no links. There an empty file holds the name for a moment.
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            return False
        temporary.replace(path)
    return True


@contextmanager
def _temporary_beside(path: Path, data: bytes) -> Iterator[Path]:
    """Provide a file that holds `data`, in the folder of `path`. It is gone afterwards, whatever happens."""
    # Where the folder's name is taken by a file, the write below fails with a clearer reason than this would.
    with suppress(FileExistsError):
        path.parent.mkdir(parents=True, exist_ok=True)
    # A process ID would not do for the name: threads share one, and so can processes in different containers.
    temporary = path.parent / f".twinrun-{os.urandom(8).hex()}.tmp"
    try:
        temporary.write_bytes(data)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()
