"""ELF executables and shared objects."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO
from typing import TYPE_CHECKING

from ..platforms.base import Platform
from ..platforms.registry import PLATFORMS
from ..support.errors import InputError
from ..support.files import LARGEST_FILE, WrongKind, parsing
from .dynamic import Module
from .image import Image, Segment
from .symbols import Symbol, Symbols

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"
_MOST_HEADERS = 4096
_FUNCTION_KIND, _SECTION_KIND, _FILE_KIND = 2, 3, 4
_ABSOLUTE_SECTION = 0xFFF1
_HARD_FLOAT = 0x400


def load_elf(data: bytes, what: object, machine: str | None = None, overlays: Collection[str] = ()) -> Image:
    """`overlays` names the overlay sections whose bytes the caller is about to add."""
    from elftools.elf.elffile import ELFFile

    with parsing(what):
        elf = ELFFile(BytesIO(data))
        fitting = [p.name for p in PLATFORMS.values() if p.elf_machine == elf["e_machine"] and elf.little_endian]
        if not fitting or (machine and machine not in fitting):
            raise WrongKind(f"{what} is an ELF for {elf.get_machine_arch()}" + f", not for {machine}" * bool(machine))
        if elf["e_type"] == "ET_REL":
            raise InputError(f"{what} is an object file: link it first")
        if max(elf.num_segments(), elf.num_sections()) > _MOST_HEADERS:
            raise InputError(f"{what} has more than {_MOST_HEADERS:,} segments or sections")
        platform = PLATFORMS[machine or _likeliest(elf, fitting)]
        if platform.library:
            return _load_process(elf, data, what, platform)
        image = Image(platform.name, _segments(elf, data, what), Symbols(_symbols(elf, data, overlays)))
        if elf["e_machine"] == "EM_MIPS":
            image.registers = _global_pointer(elf, image.symbols)
        return image


def _likeliest(elf: ELFFile, fitting: list[str]) -> str:
    """An ARM program is the GBA's if it is linked for the GBA's memory, and needs no loader."""
    first, kinds = PLATFORMS[fitting[0]], [(s["p_type"], s["p_vaddr"]) for s in elf.iter_segments()]
    fits = any(kind == "PT_LOAD" and first.region(first.fold(address)) for kind, address in kinds)
    return fitting[0 if fits and all(kind != "PT_DYNAMIC" for kind, _ in kinds) else -1]


def _load_process(elf: ELFFile, data: bytes, what: object, platform: Platform) -> Image:
    """Relocated, with no constructor run. The bss is left out, as a game in play has long since changed it."""
    if elf.elfclass != 8 * platform.pointer_size:
        raise InputError(f"{what} is a {elf.elfclass}-bit ELF, which the {platform.name} machine does not run")
    if elf["e_machine"] == "EM_ARM" and elf["e_flags"] & _HARD_FLOAT:
        raise InputError(f"{what} passes floats in VFP registers (armhf): only the soft-float convention is supported")
    headers = [segment.header for segment in elf.iter_segments("PT_LOAD") if segment["p_memsz"]]
    if not headers:
        raise InputError(f"{what} has nothing to load")
    first = min(header["p_vaddr"] for header in headers)
    size = max(header["p_vaddr"] + max(header["p_memsz"], header["p_filesz"]) for header in headers) - first
    if max(size, sum(header["p_filesz"] for header in headers)) > len(platform.library):
        raise InputError(f"{what} loads more than the limit of {len(platform.library) >> 20} MiB")
    memory, shift = bytearray(size), platform.library.start * (elf["e_type"] == "ET_DYN")
    for header in headers:
        at = header["p_vaddr"] - first
        memory[at : at + header["p_filesz"]] = _contents(header, data, what)
    symbols, imports = list(_symbols(elf, data, (), shift)), {}
    for dynamic in list(elf.iter_segments("PT_DYNAMIC"))[:1]:
        module = Module(memory, first + shift, shift, dynamic["p_vaddr"], platform, what)
        module.relocate()
        symbols += module.imports.values()
        imports = {name: symbol.address for name, symbol in module.imports.items()}
    spans = [(header["p_vaddr"] - first, header["p_filesz"]) for header in headers if header["p_filesz"]]
    segments = [(first + shift + at, bytes(memory[at : at + size])) for at, size in spans]
    return Image(platform.name, segments, Symbols(symbols), imports=imports)


def _contents(header: Mapping[str, int], data: bytes, what: object) -> bytes:
    start, end = header["p_offset"], header["p_offset"] + header["p_filesz"]
    if end > max(start, len(data)):
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {end:,}")
    return data[start:end]


def _segments(elf: ELFFile, data: bytes, what: object) -> list[Segment]:
    """Code that is stored in one place and runs in another, as from a cartridge, is put in both."""
    headers = [segment.header for segment in elf.iter_segments("PT_LOAD") if segment["p_filesz"]]
    if not headers:
        raise InputError(f"{what} has nothing to load")
    if sum(header["p_filesz"] for header in headers) > LARGEST_FILE:
        raise InputError(f"{what} loads more than the limit of {LARGEST_FILE >> 20} MiB")
    stored, running = [], []
    for header in headers:
        running.append((header["p_vaddr"], _contents(header, data, what)))
        if header["p_paddr"] not in (0, header["p_vaddr"]):
            stored.append((header["p_paddr"], running[-1][1]))
    return stored + running


def _symbols(elf: ELFFile, data: bytes, overlays: Collection[str], shift: int = 0) -> Iterator[Symbol]:
    """Unpacked directly: pyelftools takes over a second for a game's 35,000 symbols."""
    sections = list(elf.iter_sections())
    # Metrowerks lists overlays as sections with no bytes, at an address that they share.
    starts = Counter(section["sh_addr"] for section in sections if section.name[:1] != ".")
    overlay_of = {
        n: section.name
        for n, section in enumerate(sections)
        if section["sh_addr"] and section.name[:1] != "." and (not section["sh_size"] or starts[section["sh_addr"]] > 1)
    }
    tables = {section["sh_type"]: section for section in sections}
    table = tables.get("SHT_SYMTAB") or tables.get("SHT_DYNSYM")
    if table is None:
        return
    strings = sections[table["sh_link"]]["sh_offset"]
    rows = data[table["sh_offset"] : table["sh_offset"] + table["sh_size"]]
    for row in struct.iter_unpack("<IIIBBH" if elf.elfclass == 32 else "<IBBHQQ", rows):
        name, value, size, info, _, section = row if elf.elfclass == 32 else (row[0], *row[4:], *row[1:4])
        if name and section and info & 15 not in (_SECTION_KIND, _FILE_KIND):
            text = data[strings + name : strings + name + 512].partition(b"\0")[0].decode("utf-8", "replace")
            overlay = overlay_of.get(section, "")
            if not text.startswith(("$", ".L")):
                yield Symbol(
                    text,
                    value + shift * (section != _ABSOLUTE_SECTION),
                    size,
                    overlay,
                    loaded=not overlay or overlay in overlays,
                    exact=info & 15 == _FUNCTION_KIND,
                )


def _global_pointer(elf: ELFFile, symbols: Symbols) -> dict[str, int]:
    info = elf.get_section_by_name(".reginfo")
    values = [symbol.address for symbol in symbols.named("_gp")]
    if info is not None and info["sh_size"] == 24:
        values.append(int.from_bytes(info.data()[20:], "little"))
    return {"gp": values[0]} if values else {}
