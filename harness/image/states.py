"""Save states and raw dumps of RAM. Registers and devices are not read.

A new emulator's format is a module with a `StateFormat`, and one entry in `STATE_FORMATS`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..platforms.registry import platform
from ..support import files
from ..support.errors import InputError
from . import duckstation, mgba, n64_states, pcsx2
from .saved_memory import SavedMemory

STATE_FORMATS = (pcsx2.FORMAT, mgba.FORMAT, duckstation.FORMAT, n64_states.MUPEN64PLUS, n64_states.PROJECT64)


@dataclass(frozen=True)
class State:
    """An emulator's save state, a raw RAM dump, or a folder with a dump of each RAM of a machine that has several.

    A relative path starts at the case's own folder.
    """

    path: str | Path
    address: int | None = None
    """Where a raw dump starts, if its size does not tell."""
    hash: str = ""
    """The hash that reports give for it. With this, any other state is refused."""
    other_build: bool = False
    """Whether to accept it although it was saved with another revision, build or patch of the same game."""

    def load(self, machine: str) -> SavedMemory:
        """Read the file, or refuse it."""
        path = Path(self.path)
        is_folder_of_dumps = path.is_dir() and self.address is None and len(platform(machine).whole_rams) > 1
        if not (is_folder_of_dumps or path.is_file()):
            raise InputError(f"the case needs the state {path}, and there is no such file")
        if is_folder_of_dumps:
            dumps = _dumps_in(path, machine)
            memory = _load_together(dumps, machine, tuple(map(_version, dumps)))
        else:
            memory = _load(path, machine, self.address, _version(path))
        if self.hash and self.hash != memory.hash:
            raise InputError(f"{path} is the state {memory.hash}, and the case is for the state {self.hash}")
        if self.other_build:
            return replace(memory, other_build=True)
        return memory


def _version(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size


def _dumps_in(folder: Path, machine: str) -> tuple[Path, ...]:
    """Return the files in a folder that have the size of a whole RAM. No RAM may have two."""
    dumps: list[Path] = []
    for ram in platform(machine).whole_rams:
        found = sorted(each for each in folder.iterdir() if each.is_file() and each.stat().st_size == len(ram))
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1].name} are dumps of the same RAM: keep one in that folder")
        dumps += found
    if not dumps:
        raise InputError(f"{folder} has no file that is the size of a whole RAM of the {machine}")
    return tuple(dumps)


@lru_cache(maxsize=2)
def _load_together(dumps: tuple[Path, ...], machine: str, versions: tuple[tuple[int, int], ...]) -> SavedMemory:
    memories = (_load(path, machine, None, version) for path, version in zip(dumps, versions, strict=True))
    return SavedMemory([segment for memory in memories for segment in memory.segments])


@lru_cache(maxsize=4)
def _load(path: Path, machine: str, address: int | None, version: tuple[int, int]) -> SavedMemory:
    """Read a state or a dump. `version` is there so that a file that has changed is not served from the cache."""
    if address is not None:
        return _dump(path, machine, address)
    # A dump can start with any bytes, so its size is heeded first.
    for ram in platform(machine).whole_rams:
        if len(ram) == path.stat().st_size:
            return _dump(path, machine, ram.start)
    start = files.head(path, 8)
    # Several emulators use zip archives, so the machine's own are asked first.
    for state_format in sorted(STATE_FORMATS, key=lambda each: each.machine != machine):
        if state_format.recognises(start):
            if machine != state_format.machine:
                raise InputError(f"{path} is {state_format.description}, and the case is for {machine}")
            with files.parsing(path):
                return state_format.load(path)
    emulators = " or ".join(each.emulator for each in STATE_FORMATS if each.machine == machine) or "save"
    raise InputError(
        f"{path} is {files.describe(path)}, not a {emulators} state, nor the size of a whole RAM: "
        "for a part of one, give State its address="
    )


def _dump(path: Path, machine: str, address: int) -> SavedMemory:
    target = platform(machine)
    data = files.read(path)
    start = target.fold(address)
    region = target.region(start, len(data))
    is_in_whole_ram = any(ram.start <= start <= ram.stop - len(data) for ram in target.whole_rams)
    if not data or not (is_in_whole_ram or (region is not None and region.direct == "rw")):
        raise InputError(f"{path}, of {len(data):,} bytes at {address:#010x}, is not within the {machine}'s RAM")
    if range(start, start + len(data)) in target.whole_rams:
        for state_format in STATE_FORMATS:
            if state_format.machine == machine:
                data = state_format.dump_in_order(data)
    return SavedMemory([(start, data)])
