"""Where a game keeps heroform.reld: in a file of its own, in an .rpgdir folder or in an .rpg."""

import os
import shutil
import tempfile
from pathlib import Path

from . import lumps, reload
from .errors import Damaged, ReloadError, TooLarge

LUMP = "heroform.reld"
LARGEST_GAME = 512 << 20


class Storage:
    """The place of one game's heroform.reld. The file is read once, when this is made."""

    def __init__(self, path: Path) -> None:
        self._file = (_in_folder(path) if path.is_dir() else path).resolve()
        self._contents = self._read()
        if self._contents is None and not path.is_dir():
            raise ReloadError("there is no such file")
        is_the_lump_itself = (
            path.is_dir() or path.suffix.lower() == ".reld" or (self._contents or b"").startswith(reload.MAGIC)
        )
        self._lumped = not is_the_lump_itself
        if self._contents == b"":
            raise Damaged("it is empty")

    def _read(self) -> bytes | None:
        if not self._file.exists():
            return None
        if not self._file.is_file():
            raise ReloadError(f"{self._file.name} is not a plain file")
        if self._file.stat().st_size > LARGEST_GAME:
            raise TooLarge(f"it is larger than the limit of {LARGEST_GAME >> 20} MiB")
        return self._file.read_bytes()

    def get(self) -> bytes | None:
        """Return the bytes of heroform.reld, or None if the game has none."""
        if not (self._lumped and self._contents):
            return self._contents
        lump = lumps.find(self._contents, LUMP.encode())
        return self._contents[lump.start : lump.end] if lump else None

    def put(self, data: bytes) -> None:
        """Replace heroform.reld. An interruption leaves the old file or the new, never half of one."""
        if self._read() != self._contents:
            raise ReloadError("it has changed since it was opened: open it again")
        contents = lumps.replace(self._contents or b"", LUMP.encode(), data) if self._lumped else data
        if self._contents is not None and not os.access(self._file, os.W_OK):
            raise ReloadError("it is read-only")
        with tempfile.TemporaryDirectory(dir=self._file.parent, prefix=".heroform-") as folder:
            temporary = Path(folder, LUMP)
            with temporary.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            if self._contents is not None:
                shutil.copymode(self._file, temporary)
            temporary.replace(self._file)
        self._contents = contents


def _in_folder(folder: Path) -> Path:
    files = sorted(folder.iterdir())
    found = [file for file in files if file.name.lower() == LUMP]
    if len(found) > 1:
        raise ReloadError(f"it has both {found[0].name} and {found[1].name}")
    is_game = folder.suffix.lower() == ".rpgdir" or any(file.name.lower() == "archinym.lmp" for file in files)
    if not (found or is_game):
        raise ReloadError("this folder is no .rpgdir")
    return found[0] if found else folder / LUMP
