"""ELF executables and shared objects, of either byte order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from ..platforms.base import Platform
from ..platforms.registry import PLATFORMS
from ..support import files
from ..support.errors import InputError
from . import segments
from .dynamic import Module
from .elf_tables import ElfTables
from .image import Image
from .overlays import group_overlays
from .products import product_of
from .release import Loader
from .sections import Section
from .segments import Segment
from .symbols import Symbols

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"
_MOST_HEADERS = 4096
_REGINFO_SIZE = 24
"""The size of a MIPS `.reginfo` section, whose last word is the global pointer."""


def load_elf(data: bytes, what: object, machine: str | None = None) -> Image:
    """Load an ELF for `machine`, or for the machine that it fits best. `what` names it in messages."""
    from elftools.elf.elffile import ELFFile  # slow to import, and many commands read no ELF

    with files.parsing(what):
        elf = ELFFile(BytesIO(data))
        platform = _platform_of(elf, what, machine)
        load = _load_process if platform.library else _load_bare
        image = load(elf, data, what, platform)
        image.overlays = group_overlays(image.sections)
        return image.with_overlays()


def _load_file(path: Path, machine: str | None) -> Image:
    data = files.read(path)
    image = load_elf(data, path, machine)
    image.product = product_of(path.name, data)
    return image


LOADER = Loader(_load_file, MAGIC)


def _platform_of(elf: ELFFile, what: object, machine: str | None) -> Platform:
    """Choose the machine, and refuse a file that it cannot run."""
    order = "little" if elf.little_endian else "big"
    for_the_cpu = [each for each in PLATFORMS.values() if each.elf_machine == elf["e_machine"]]
    fitting = [each for each in for_the_cpu if each.byte_order == order and machine in (None, each.name)]
    if not fitting:
        kind = "an ELF" if elf.little_endian else "a big-endian ELF"
        message = f"{what} is {kind} for {elf.get_machine_arch()}"
        raise files.WrongKind(f"{message}, not for {machine}" if machine else message)
    if elf["e_type"] == "ET_REL":
        raise InputError(f"{what} is an object file: only `sweep` and `call` take those, so link it first")
    if max(elf.num_segments(), elf.num_sections()) > _MOST_HEADERS:
        raise InputError(f"{what} has more than {_MOST_HEADERS:,} segments or sections")
    linked = [each for each in fitting if _is_linked_for(elf, each)] or fitting[-1:]
    # Two consoles may share a CPU, and a mirror of one's memory may be where the other has its own.
    platform = min(linked, key=lambda each: (bool(each.library), _lies_in_a_mirror(elf, each)))
    if elf.elfclass != 8 * platform.pointer_size:
        raise InputError(f"{what} is a {elf.elfclass}-bit ELF, which the {platform.name} machine does not run")
    for flag, reason in platform.refused_elf_flags.items():
        if elf["e_flags"] & flag:
            raise InputError(f"{what} {reason}")
    return platform


def _is_linked_for(elf: ELFFile, platform: Platform) -> bool:
    """Whether a program fits a console's memory and needs no loader. Any program fits a machine that has a loader."""
    if platform.library:
        return True
    if any(elf.iter_segments("PT_DYNAMIC")) or any(elf["e_flags"] & flag for flag in platform.refused_elf_flags):
        return False
    return any(platform.region(platform.fold(load["p_vaddr"])) for load in elf.iter_segments("PT_LOAD"))


def _lies_in_a_mirror(elf: ELFFile, platform: Platform) -> bool:
    return not any(platform.region(load["p_vaddr"]) for load in elf.iter_segments("PT_LOAD"))


def _contents(header: Mapping[str, int], data: bytes, what: object) -> bytes:
    start, end = header["p_offset"], header["p_offset"] + header["p_filesz"]
    if end > max(start, len(data)):
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {end:,}")
    return data[start:end]


def _outside_overlays(header: Mapping[str, int], contents: bytes, tables: ElfTables) -> list[Segment]:
    """Return a program header's bytes at their linked addresses, less those that belong to overlays."""
    holes = []
    for number, section in tables.sections.items():
        if section.data and 0 <= tables.file_offsets[number] - header["p_offset"] < len(contents):
            start = header["p_vaddr"] + tables.file_offsets[number] - header["p_offset"]
            holes.append(range(start, start + len(section.data)))
    return segments.without([(header["p_vaddr"], contents)], holes)


def _load_bare(elf: ELFFile, data: bytes, what: object, platform: Platform) -> Image:
    """Load a console's program. What is stored in one place and runs in another, as from a ROM, is put in both."""
    headers = [segment.header for segment in elf.iter_segments("PT_LOAD") if segment["p_filesz"]]
    if not headers:
        raise InputError(f"{what} has nothing to load")
    if sum(header["p_filesz"] for header in headers) > files.LARGEST_FILE:
        raise InputError(f"{what} loads more than the limit of {files.LARGEST_FILE >> 20} MiB")
    contents = [_contents(header, data, what) for header in headers]
    tables = ElfTables(elf, data, platform)
    stored: list[Segment] = []
    running: list[Segment] = []
    for header, content in zip(headers, contents, strict=True):
        running += _outside_overlays(header, content, tables)
        if header["p_paddr"] != header["p_vaddr"] and _is_real_load_address(header["p_paddr"], headers, platform):
            stored.append((header["p_paddr"], content))
    image = Image(platform.name, stored + running, Symbols(tables.symbols()), convention=tables.convention())
    image.sections, image.marks = list(tables.sections.values()), tables.marks()
    image.registers = _global_pointer(elf, image)
    return image


def _is_real_load_address(address: int, headers: Sequence[Mapping[str, int]], platform: Platform) -> bool:
    """Whether a load address is in memory. In splat's programs they are offsets in a file, which start at 0."""
    region = platform.region(platform.fold(address))
    if region is None:
        return False
    return region.is_rom or all(platform.region(platform.fold(header["p_paddr"])) for header in headers)


def _global_pointer(elf: ELFFile, image: Image) -> dict[str, int]:
    """Return the global pointer's register with its value, if the machine has one and the file tells."""
    if image.platform.global_pointer is None:
        return {}
    register, name = image.platform.global_pointer
    values = [symbol.address for symbol in image.symbols.named(name)]
    info = elf.get_section_by_name(".reginfo")
    if info is not None and info["sh_size"] == _REGINFO_SIZE:
        values.append(int.from_bytes(info.data()[-4:], image.platform.byte_order))
    if not values or not values[0]:
        return {}
    return {register: values[0]}


def _load_process(elf: ELFFile, data: bytes, what: object, platform: Platform) -> Image:
    """Load and relocate a process's program. No constructor is run, and the bss is left out.

    A game in play has long since changed its bss, so a case must declare what it uses of it.
    """
    headers = [segment.header for segment in elf.iter_segments("PT_LOAD") if segment["p_memsz"]]
    if not headers:
        raise InputError(f"{what} has nothing to load")
    first = min(header["p_vaddr"] for header in headers)
    size = max(header["p_vaddr"] + max(header["p_memsz"], header["p_filesz"]) for header in headers) - first
    if max(size, sum(header["p_filesz"] for header in headers)) > len(platform.library):
        raise InputError(f"{what} loads more than the limit of {len(platform.library) >> 20} MiB")
    memory = bytearray(size)
    for header in headers:
        offset = header["p_vaddr"] - first
        memory[offset : offset + header["p_filesz"]] = _contents(header, data, what)
    image = Image(platform.name, [])
    shift = 0
    if elf["e_type"] == "ET_DYN":
        shift = platform.library.start
        image.module = range(shift, shift + first + size)
    tables = ElfTables(elf, data, platform, shift)
    image.sections, image.marks = list(tables.sections.values()), tables.marks()
    image.convention = tables.convention()
    symbols = tables.symbols()
    dynamic = next(elf.iter_segments("PT_DYNAMIC"), None)
    if dynamic is not None:
        module = Module(memory, first + shift, shift, dynamic["p_vaddr"], platform, what)
        module.relocate()
        symbols += module.imports.values()
        image.imports = {name: symbol.address for name, symbol in module.imports.items()}
        if not tables.has_section_headers:
            image.sections += module.offset_table()
    for relro in elf.iter_segments("PT_GNU_RELRO"):
        start = relro["p_vaddr"] + shift
        image.sections.append(Section(".data.rel.ro", range(start, start + relro["p_memsz"]), "constant"))
    for header in headers:
        offset = header["p_vaddr"] - first
        pieces = _outside_overlays(header, bytes(memory[offset : offset + header["p_filesz"]]), tables)
        image.segments += [(start + shift, piece) for start, piece in pieces if piece]
    image.symbols = Symbols(symbols)
    return image
