"""Adds what symbol files say to an image: names, the global pointer, start-up's copies to RAM, and overlays."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..platforms.convention import Convention
from ..support import files
from ..support.errors import InputError
from .elf import MAGIC, load_elf
from .image import Image
from .implied_mappings import implied_mappings
from .linker_maps import SymbolFile
from .overlays import Availability, OverlayArea, find_overlay, group_overlays, mark_overlays
from .sections import Section
from .splat import is_splat, read_split
from .splat_loader import cut_from
from .symbol_formats import LARGEST, parse_symbols, refuse_many_lines
from .symbols import Symbol, Symbols
from .windows_names import IMPORT_SLOT

_GHIDRA_BASES = {4: 0x1_0000, 8: 0x10_0000}
"""Where Ghidra loads a shared object, by the size of a pointer."""
_COMPARED_BYTES = 0x1000


def read_symbols(path: Path) -> list[Symbol]:
    """Return the symbols in a file of any known form, just as it has them."""
    return _read(path)[0].symbols


def _read(path: Path) -> tuple[SymbolFile, Convention | None]:
    """Return what a file says, and its compiler's convention if it is an ELF that gives that away."""
    convention = None
    if is_splat(path):
        return SymbolFile(read_split(path).symbols), None
    if files.head(path, len(MAGIC)) == MAGIC:
        elf = load_elf(files.read(path), path)
        found, convention = SymbolFile(list(elf.symbols), elf.sections, elf.marks), elf.convention
    else:
        data = files.read(path, LARGEST)
        refuse_many_lines(data, path)
        with files.parsing(path):
            found = parse_symbols(data.decode(json.detect_encoding(data), "replace"))
        found = replace(found, symbols=list(dict.fromkeys(found.symbols)), sections=mark_overlays(found.sections))
    if not found.symbols:
        raise InputError(f"{path} holds no symbols: use an ELF, an ld map, symbol_addrs.txt, a .sym or Ghidra's CSV")
    return found, convention


def with_symbol_files(image: Image, paths: Sequence[Path], original: Path) -> Image:
    """Return an image with what these files say of it. A name that it has already keeps its own meaning."""
    if not paths:
        return image
    image = replace(image, segments=list(image.segments), overlays=dict(image.overlays))
    added: list[Symbol] = []
    for path in paths:
        found, convention = (_split_of(image, path, original), None) if is_splat(path) else _read(path)
        image.convention = image.convention or convention
        if not image.sections and not image.module:
            _adopt_sections(image, found.sections)
            image.marks = found.marks
        added += _in_module(found.symbols, image, path) if found.is_by_section else _rebased(found.symbols, image)
    _infer_overlays(image, added)
    _recognise_overlay_file(image, original)
    own_names = {symbol.name for symbol in image.symbols}
    added = [each for each in (_past_import_slot(symbol, image) for symbol in added) if each]
    new = [_settled(symbol, image) for symbol in added if symbol.name not in own_names]
    image.symbols = Symbols([*image.symbols, *new])
    image.find_global_pointers()
    image.mappings = implied_mappings(image)
    return image.with_overlays()


def _past_import_slot(symbol: Symbol, image: Image) -> Symbol | None:
    """Let the name of a slot, such as `__imp_Play`, name the import in it. That may have only an ordinal otherwise."""
    if not symbol.name.startswith(IMPORT_SLOT):
        return symbol
    address = image.code.number(symbol.address, image.platform.pointer_size)
    return Symbol(symbol.name.removeprefix(IMPORT_SLOT), address) if address in image.imports.values() else None


def _split_of(image: Image, path: Path, original: Path) -> SymbolFile:
    """Return what a splat YAML says of a program. Its offsets count only in a ROM, which must then be its target."""
    split = read_split(path)
    if split.machine != image.machine:
        raise InputError(f"{path} is for the {split.machine}, and {original} is for the {image.machine}")
    if not image.unmapped_rom:
        return SymbolFile(split.symbols, [replace(section, stored_at=None) for section in split.sections])
    split.check_target(image.unmapped_rom, original)
    return SymbolFile(split.symbols, split.sections)


def companion(rom: Path, image: Image) -> Path | None:
    """Return the ELF that a ROM or raw file was made from, if it lies beside it under the same name."""
    path = rom.with_suffix(".elf")
    if not image.is_whole_file or path == rom or not path.is_file():
        return None
    try:
        elf = load_elf(files.read(path), path, image.machine)
    except InputError:
        return None
    # Only the ends are compared, since a tool fills in a ROM's header after it is linked.
    ends = [(start + len(data) - len(data[-_COMPARED_BYTES:]), data[-_COMPARED_BYTES:]) for start, data in elf.segments]
    pairs = [(data, image.read(start, len(data))) for start, data in ends]
    shared = [(data, theirs) for data, theirs in pairs if theirs is not None]
    if shared and all(data[len(data) * 7 // 8 :] == theirs[len(data) * 7 // 8 :] for data, theirs in shared):
        return path
    return None


def _in_module(symbols: list[Symbol], image: Image, path: Path) -> list[Symbol]:
    """Give addresses to symbols that count from the sections of a module. The file or its folder names the module."""
    names = [name for name in image.modules if name.lower() in (path.stem.lower(), path.resolve().parent.name.lower())]
    names = names or list(image.modules)
    if len(names) != 1:
        advice = "put it in a folder that is named after its own" if names else "name that file as the original"
        raise InputError(f"{path} has the symbols of a module that the game loads, such as a REL: {advice}")
    spans = image.modules[names[0]]
    placed = [symbol for symbol in symbols if symbol.section]
    for symbol in placed:
        if symbol.address + symbol.size > len(spans.get(symbol.section, ())):
            raise InputError(f"{path} is not for the module {names[0]}, which has no room for {symbol.name}")
    return [replace(symbol, address=symbol.address + spans[symbol.section].start) for symbol in placed]


def _rebased(symbols: list[Symbol], image: Image) -> list[Symbol]:
    """Move the symbols of a module that can lie anywhere to where it is loaded."""
    module = image.module
    if not module:
        return symbols
    shift = _module_shift(symbols, image)
    return [
        replace(symbol, address=symbol.address + shift)
        if 0 <= symbol.address + shift - module.start <= len(module)
        else symbol
        for symbol in symbols
    ]


def _module_shift(symbols: list[Symbol], image: Image) -> int:
    """Return how far a module is from where a symbol file has it. Names that both know tell best."""
    code_address = image.platform.code_address
    shifts = Counter(
        code_address(own.address) - code_address(symbol.address)
        for symbol in symbols
        for own in image.symbols.named(symbol.name)
        if own.address in image.module
    )
    if shifts:
        return shifts.most_common(1)[0][0]
    module = image.module
    bases = (module.start, 0, _GHIDRA_BASES[image.platform.pointer_size])
    base = max(bases, key=lambda base: sum(0 <= symbol.address - base <= len(module) for symbol in symbols))
    return module.start - base


def _adopt_sections(image: Image, sections: Sequence[Section]) -> None:
    """Give a ROM or raw code the sections of its ELF or map, and make the copies that start-up would make."""
    if any(section.stored_at is not None and section.stored_at < len(image.unmapped_rom) for section in sections):
        cut_from(image, image.unmapped_rom, sections)
        return
    unverified = set()
    for section in sections:
        size = len(section.span)
        stored = None
        if section.stored_at is not None and section.content != "blank":
            stored = image.read(section.stored_at, size)
        in_place = image.read(section.span.start, 1) is not None
        if not section.overlay:
            if stored is not None and not in_place:
                image.segments.insert(0, (section.span.start, stored))
        elif section.content != "blank":
            if stored is None and section.data and image.read(section.span.start, size) == section.data:
                stored = section.data
            elif stored is None and in_place and section.data is None:
                unverified.add(section.overlay)
            elif stored is None and not in_place and section.data is None:
                section = replace(section, content="blank")  # a map does not show that a section is NOLOAD
            section = replace(section, data=stored)
        image.sections = [*image.sections, section]
    image.overlays |= group_overlays(image.sections)
    for name in unverified:
        image.overlays[name] = replace(image.overlays[name], availability=Availability.UNVERIFIED)


def _infer_overlays(image: Image, symbols: Sequence[Symbol]) -> None:
    """Add the overlays that only symbols show: splat's segments or Ghidra's blocks, where two have one address."""
    members: dict[str, list[Symbol]] = defaultdict(list)
    for symbol in symbols:
        if symbol.overlay and find_overlay(image.overlays, symbol.overlay) is None:
            members[symbol.overlay].append(symbol)
    sections = []
    for name, own in members.items():
        span = range(min(each.address for each in own), max(each.address + max(each.size, 1) for each in own))
        sections.append(Section(name, span, "mixed"))
    for section, marked in zip(sections, mark_overlays(sections), strict=True):
        if marked.overlay and image.read(section.span.start, 1) is not None:
            part = replace(section, overlay=section.name)
            image.overlays[section.name] = OverlayArea(section.name, (part,), Availability.UNVERIFIED)


def _recognise_overlay_file(image: Image, original: Path) -> None:
    """Take a file such as `town.bin` for the overlay that it is named after, and not for that overlay's rivals."""
    area = find_overlay(image.overlays, original.stem)
    if area is None or area.availability is not Availability.UNVERIFIED:
        return
    for other in list(image.overlays.values()):
        if other.clashes_with(area):
            image.overlays[other.name] = replace(other, availability=Availability.MISSING)
    image.overlays[area.name] = replace(area, availability=Availability.STORED)


def _settled(symbol: Symbol, image: Image) -> Symbol:
    """Return a file's symbol with its overlay named as the image names it, and its mode bits told from its address."""
    if image.overlays:
        area = find_overlay(image.overlays, symbol.overlay or symbol.section)
        if area is not None:
            symbol = replace(symbol, overlay=area.name)
    mode = mode_of(symbol, image)
    if mode != symbol.mode:
        symbol = replace(symbol, mode=mode)
    return symbol


def mode_of(symbol: Symbol, image: Image) -> int:
    """Return the mode bits in a symbol's address. An odd address may be Thumb code, or just as well a byte's."""
    mode = symbol.address & image.platform.mode_bits
    if not mode or symbol.kind == "code":
        return mode
    if symbol.kind or symbol.size % image.platform.shortest_instruction:
        return 0
    section = image.section_at(symbol.address)
    if section is not None and section.content in ("constant", "variable"):
        return 0
    is_overlaid = any(area.holds(symbol.address) for area in image.overlays.values())
    if symbol.size or is_overlaid or image.read(symbol.address, 1) is not None:
        return mode
    return 0
