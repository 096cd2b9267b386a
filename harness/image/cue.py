"""Cue sheets, which name the files that hold a CD's tracks."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..support import files
from ..support.errors import InputError

_LARGEST = 1 << 20
_FILE_LINE = re.compile(
    r'(?:^|\r)\s*FILE\s+(?:"([^"\r\n]+)"|(\S[^\r\n]*?)\s+BINARY|(\S+))', re.IGNORECASE | re.MULTILINE
)
_CODE_PAGES = ("cp932", "cp1252", "gbk", "cp949", "cp950", "cp1251", "cp1250")
"""Ripping tools write a sheet in the system's code page, and do not say which. The file that exists settles it."""


def first_track(sheet: Path) -> Path:
    """Return the file of a sheet's first track, which must lie beside the sheet."""
    data = files.read(sheet, _LARGEST)
    names = list(_readings_of_the_name(data))
    if not names:
        raise InputError(f"{sheet} names no FILE")
    beside = {_comparable(entry.name): entry for entry in sorted(sheet.parent.iterdir())}
    for name in names:
        if _comparable(name) in beside:
            return beside[_comparable(name)]
    readable = next((name for name in names if name.isprintable()), ascii(names[0]))
    raise InputError(f"{sheet} names {readable:.200}, which is not beside it")


def _readings_of_the_name(data: bytes) -> Iterator[str]:
    """Yield the first track's name in each encoding that the sheet may be in."""
    for encoding in (json.detect_encoding(data), *_CODE_PAGES):
        # Bytes that do not decode stay as they are, which is how an archiver leaves them in a file's name.
        errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        match = _FILE_LINE.search(data.decode(encoding, errors))
        if match is not None:
            yield re.split(r"[\\/]", match[1] or match[2] or match[3])[-1]


def _comparable(name: str) -> str:
    """Return a file's name without the differences that Windows and macOS ignore."""
    return unicodedata.normalize("NFC", name).casefold()
