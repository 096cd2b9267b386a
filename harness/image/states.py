"""The RAM in an emulator's save state, or in a raw dump. Registers and devices are not read."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ..platforms.registry import platform
from ..support import files
from ..support.errors import InputError
from .image import Segment

_EWRAM, _IWRAM = (0x0200_0000, 0x4_0000), (0x0300_0000, 0x8000)
_EE_RAM, _SCRATCHPAD = (0, 32 << 20), (0x7000_0000, 0x4000)
_DUMPS = {"gba": (_EWRAM, _IWRAM), "ps2": (_EE_RAM, _SCRATCHPAD)}
_MGBA_SIZE, _MGBA_IWRAM, _MGBA_EWRAM = 0x6_1000, 0x1_9000, 0x2_1000
_LARGEST_MGBA = 16 << 20


@dataclass(frozen=True)
class Base:
    """The memory that a case's worlds lie on."""

    segments: Sequence[Segment]
    game_code: str = ""
    """The cartridge that it was saved with, if it says."""

    @cached_property
    def hash(self) -> str:
        """Of the memory alone, so that it does not change with the container."""
        total = hashlib.sha256()
        for start, data in sorted(self.segments):
            total.update(b"%d %d " % (start, len(data)))
            total.update(data)
        return total.hexdigest()[:16]

    def read(self, address: int, size: int) -> bytes | None:
        for start, data in self.segments:
            if 0 <= address - start <= len(data) - size:
                return data[address - start : address - start + size]
        return None

    def without(self, *holes: range) -> list[Segment]:
        segments = list(self.segments)
        for hole in holes:
            below = [(start, data[: max(0, hole.start - start)]) for start, data in segments]
            above = [(max(start, hole.stop), data[max(0, hole.stop - start) :]) for start, data in segments]
            segments = [(start, data) for start, data in below + above if data]
        return segments


@dataclass(frozen=True)
class State:
    """A PCSX2 or mGBA save state, or a raw RAM dump. A relative path starts at the case's own folder."""

    path: str | Path
    address: int | None = None
    """Where a raw dump starts, if its size does not tell."""
    hash: str = ""
    """The hash that reports give for it. With this, any other state is refused."""

    def load(self, machine: str) -> Base:
        path = Path(self.path)
        if not path.is_file():
            raise InputError(f"the case needs the state {path}, and there is no such file")
        base = _cached(path, machine, self.address, path.stat().st_mtime_ns, path.stat().st_size)
        if self.hash and self.hash != base.hash:
            raise InputError(f"{path} is the state {base.hash}, and the case is for the state {self.hash}")
        return base


@lru_cache(maxsize=4)
def _cached(path: Path, machine: str, address: int | None, *stamp: int) -> Base:
    return _dump(path, machine, address) if address is not None else _recognise(path, machine)


def _recognise(path: Path, machine: str) -> Base:
    start, size = files.head(path, 8), path.stat().st_size
    is_mgba = start.startswith(b"\x89PNG") or (
        start[1:4] == b"\0\0\1" and size not in (_EE_RAM[1], _EWRAM[1], _IWRAM[1])
    )
    if start.startswith(b"PK\x03\x04") or is_mgba:
        kind, own = ("an mGBA state", "gba") if is_mgba else ("a zip archive, as a PCSX2 state is", "ps2")
        if machine != own:
            raise InputError(f"{path} is {kind}, and the case is for {machine}")
        with files.parsing(path):
            return _mgba(path) if is_mgba else _pcsx2(path)
    for address, length in _DUMPS.get(machine, ()):
        if length == size:
            return _dump(path, machine, address)
    raise InputError(
        f"{path} is {files.describe(path)}, not a PCSX2 or mGBA state, nor the size of a whole RAM: "
        "for a part of one, give State its address="
    )


def _dump(path: Path, machine: str, address: int) -> Base:
    target, data = platform(machine), files.read(path)
    start = target.fold(address)
    in_ee_ram = machine == "ps2" and 0 <= start <= _EE_RAM[1] - len(data)  # with the kernel's part
    region = target.region(start, len(data))
    if not data or not (in_ee_ram or (region and region.direct == "rw")):
        raise InputError(f"{path}, of {len(data):,} bytes at {address:#010x}, is not within the {machine}'s RAM")
    return Base([(start, data)])


def _pcsx2(path: Path) -> Base:
    from .archive import open_archive

    segments = []
    with open_archive(path) as archive:
        members = {member.filename.lower(): member for member in archive.members}
        if "eememory.bin" not in members:
            raise InputError(f"{path} is a zip archive with no eeMemory.bin, so it is no PCSX2 state")
        for name, (address, size) in (("eememory.bin", _EE_RAM), ("scratchpad.bin", _SCRATCHPAD)):
            if member := members.get(name):
                if member.file_size != size:
                    raise InputError(f"{path} has {member.file_size:,} bytes in {member.filename}, not {size:,}")
                segments.append((address, archive.read(member, size)))
    return Base(segments)


def _mgba(path: Path) -> Base:
    data = files.read(path, _LARGEST_MGBA)
    if data.startswith(b"\x89PNG"):
        import png

        chunk = next((body for kind, body in png.Reader(bytes=data).chunks() if kind == b"gbAs"), None)
        if chunk is None:
            raise InputError(f"{path} is a PNG picture with no mGBA state in it")
        inflater = zlib.decompressobj()
        data = inflater.decompress(chunk, _MGBA_SIZE + 1)
        if len(data) > _MGBA_SIZE or not inflater.eof:
            raise ValueError(f"its state does not end at {_MGBA_SIZE:,} bytes")
    if len(data) < _MGBA_SIZE or data[1:4] != b"\0\0\1":
        raise ValueError(f"it has {len(data):,} bytes, and the state of a GBA game has {_MGBA_SIZE:,}")
    segments = [(_EWRAM[0], data[_MGBA_EWRAM:_MGBA_SIZE]), (_IWRAM[0], data[_MGBA_IWRAM:_MGBA_EWRAM])]
    return Base(segments, data[0x1C:0x20].decode() if data[0x1C:0x20].isalnum() else "")
