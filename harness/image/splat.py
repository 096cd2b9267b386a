"""splat's YAML, which says where each segment of a ROM or an executable goes in memory, and which files name it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from ..platforms.registry import platform
from ..support import files
from ..support.errors import InputError
from ..support.limited_yaml import read_yaml
from .overlays import sharing_addresses
from .sections import Content, Section
from .symbol_formats import LARGEST, parse_symbols, refuse_many_lines
from .symbols import Symbol, SymbolKind

SUFFIXES = (".yaml", ".yml")
MACHINES = {"n64": "n64", "psx": "ps1", "ps2": "ps2"}
"""The machine for each of splat's platforms."""

_MOST_SEGMENTS = 10_000
_MOST_SUBSEGMENTS = 200_000
_CONTENTS: dict[str, Content] = {
    **dict.fromkeys(("c", "cpp", "asm", "hasm", "asmtu", "text", "textbin"), "code"),
    **dict.fromkeys(
        ("rodata", "rdata", "rodatabin", "lit4", "lit8", "ctor", "vtables", "gcc_except_table"), "constant"
    ),
    **dict.fromkeys(("data", "sdata", "databin"), "variable"),
    **dict.fromkeys(("bss", "sbss"), "blank"),
}
"""What each type of segment holds. Any other type, such as "bin", may hold anything."""
_KINDS: dict[Content, SymbolKind] = {"code": "code", "constant": "constant", "variable": "data", "blank": "data"}
_SYMBOL_FILES = {
    "symbol_addrs_path": "symbol_addrs.txt",
    "undefined_funcs_auto_path": "undefined_funcs_auto.txt",
    "undefined_syms_auto_path": "undefined_syms_auto.txt",
}
"""The options that name files of symbols, with their defaults. splat itself writes the last two."""
_ROM_OFFSET = re.compile(r"^[ \t]*([^\s=]+)[ \t]*=[^/\n]*//.*?\brom: ?(0x[0-9a-f]+)", re.IGNORECASE | re.MULTILINE)

_Entry = Mapping[str, Any]
"""A segment or a subsegment, in the form that has keys."""


@dataclass(frozen=True)
class Split:
    """What a splat YAML says of its *target*, which is the file that it splits."""

    path: Path
    machine: str
    target: Path
    sha1: str
    sections: list[Section]
    """Each one's `stored_at` is an offset in the target."""
    symbols: list[Symbol]

    def check_target(self, data: bytes, what: object) -> None:
        """Refuse bytes that are not the target's, because the segments would then be cut from the wrong places."""
        if self.sha1 and hashlib.sha1(data).hexdigest() != self.sha1:
            raise InputError(
                f"{what} is not the file that {self.path} describes, whose SHA-1 is {self.sha1:.40}. "
                "If it is a patched copy with the same layout, take `sha1` out of the YAML"
            )
        end = max((each.stored_at + len(each.span) for each in self.sections if each.stored_at is not None), default=0)
        if end > len(data):
            raise InputError(f"{what} is cut short: it has {len(data):,} bytes, and {self.path} needs {end:,}")


def is_splat(path: Path) -> bool:
    """Say whether a file is named as splat's configuration is. Its bytes, which are any text, would not tell."""
    return path.suffix.lower() in SUFFIXES


def read_split(path: Path) -> Split:
    """Read a splat YAML, and the files of symbols that it names."""
    document = read_yaml(path)
    if not (isinstance(document, dict) and isinstance(document.get("options"), dict) and document.get("segments")):
        raise files.WrongKind(f"{path} is no splat configuration: it lacks `options` or `segments`")
    with files.parsing(path):
        options = document["options"]
        system = str(options.get("platform", "n64"))
        if system not in MACHINES:
            raise InputError(f"{path} is for the platform {system!r:.40}: Twinrun takes {', '.join(MACHINES)}")
        base = files.beside(path.parent, options.get("base_path", "."))
        sections = _sections(document, MACHINES[system], path)
        symbols = [symbol for file in _symbol_files(options, base, path) for symbol in _symbols(file, sections)]
        if options.get("gp_value") is not None:
            symbols.append(Symbol("_gp", _number(options["gp_value"], "gp_value")))
        target = files.beside(base, options.get("target_path", ""))
        sha1 = str(document.get("sha1") or "").lower()
        return Split(path, MACHINES[system], target, sha1, sections, list(dict.fromkeys(symbols)))


# Segments.


def _number(value: object, what: str) -> int:
    if isinstance(value, str) and re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}|[1-9]\d{0,9}", value):
        value = int(value, 0)
    if not isinstance(value, int) or not 0 <= value < 1 << 32:
        raise ValueError(f"{what} is {value!r:.40}, which is no address or size")
    return value


def _entry(written: object) -> _Entry:
    """Return a segment with keys. It may be written as a list: its start, type and name, and then arguments."""
    if isinstance(written, list) and written:
        return dict(zip(("start", "type", "name", "object", "section"), written, strict=False))
    if not isinstance(written, dict):
        raise ValueError(f"a segment is {written!r:.40}, and not a list or a mapping")
    return written


def _start(entry: _Entry) -> int | None:
    if entry.get("start") in (None, "auto"):
        return None
    return _number(entry["start"], "the start of a segment")


def _content(entry: _Entry) -> Content:
    type = entry.get("type")
    if type in ("lib", "o"):  # These stand for one section of an object.
        type = entry.get("section", ".text" if type == "lib" else "")
    return _CONTENTS.get(str(type).lstrip("."), "mixed")


def _sections(document: _Entry, machine: str, path: Path) -> list[Section]:
    entries = [_entry(each) for each in document["segments"][: _MOST_SEGMENTS + 1]]
    if len(entries) > _MOST_SEGMENTS or sum(len(each.get("subsegments") or ()) for each in entries) > _MOST_SUBSEGMENTS:
        raise InputError(f"{path} has more than {_MOST_SEGMENTS:,} segments or {_MOST_SUBSEGMENTS:,} subsegments")
    classes = {
        name: address
        for each in document.get("vram_classes") or ()
        for name, address in [(each["name"], each["vram"]) if isinstance(each, dict) else each]
    }
    placed = [(start, entry) for entry in entries if (start := _start(entry)) is not None]
    if not placed or "vram" in placed[-1][1]:
        raise InputError(f"{path} does not end its segments with the size of the file, such as `- [0x800000]`")
    target = platform(machine)
    sections: list[Section] = []
    exclusive = set()
    for (start, entry), (end, _) in pairwise(placed):
        address = classes[entry["vram_class"]] if "vram_class" in entry else entry.get("vram")
        if address is None:
            continue
        name = str(entry.get("name") or entry.get("dir") or f"{start:X}")
        own = list(_parts(entry, name, range(start, end), _number(address, f"the vram of {name}")))
        # Graphics are given addresses that only the graphics chip understands.
        if any(each.content == "code" or target.region(target.fold(each.span.start)) for each in own):
            sections += own
        if entry.get("exclusive_ram_id"):
            exclusive.add(name)
    overlays = exclusive | {sections[index].name for index in sharing_addresses(sections)}
    return [replace(each, overlay=each.name) if each.name in overlays else each for each in sections]


def _parts(entry: _Entry, name: str, stored: range, address: int) -> Iterator[Section]:
    """Yield a segment's sections. Neighbouring subsegments that hold the same kind of thing make one."""
    if stored.stop < stored.start:
        raise ValueError(f"the segment after {name} starts before it")
    starts = {stored.start: _content(entry)}
    for subsegment in map(_entry, entry.get("subsegments") or ()):
        start, content = _start(subsegment), _content(subsegment)
        if start is not None and start in stored and content != "blank" and subsegment.get("type") != "linker_offset":
            starts[start] = content
    runs = [next(run) for _, run in groupby(sorted(starts.items()), key=lambda each: each[1])]
    shift = address - stored.start
    for (start, content), end in zip(runs, [*(start for start, _ in runs[1:]), stored.stop], strict=True):
        if start < end and content != "blank":
            yield Section(name, range(start + shift, end + shift), content, stored_at=start)
    if size := _number(entry.get("bss_size") or 0, f"the bss_size of {name}"):
        yield Section(name, range(stored.stop + shift, stored.stop + shift + size), "blank")


# Symbols.


def _symbol_files(options: _Entry, base: Path, path: Path) -> Iterator[Path]:
    for option, default in _SYMBOL_FILES.items():
        named = options.get(option) or default
        for file in dict.fromkeys(files.beside(base, each) for each in ([named] if isinstance(named, str) else named)):
            if file.is_file():
                yield file
            elif option == "symbol_addrs_path" and named != default:
                raise InputError(f"{path} names the symbol file {file}, and there is no such file")


def _symbols(file: Path, sections: Sequence[Section]) -> Iterator[Symbol]:
    """Yield a file's symbols, each with the overlay and the kind that its section gives it."""
    data = files.read(file, LARGEST)
    refuse_many_lines(data, file)
    with files.parsing(file):
        text = data.decode(json.detect_encoding(data), "replace").replace("\r", "\n")
        symbols = parse_symbols(text).symbols
        offsets = {name: int(offset, 16) for name, offset in _ROM_OFFSET.findall(text)}
    by_block = _by_block(sections)
    for symbol in symbols:
        holders = [each for each in by_block.get(symbol.address >> 16, ()) if symbol.address in each.span]
        if symbol.overlay:
            holders = [each for each in holders if each.name == symbol.overlay]
        elif symbol.name in offsets:
            shift = offsets[symbol.name] - symbol.address
            holders = [each for each in holders if each.stored_at == each.span.start + shift]
        if len(holders) == 1:
            yield replace(symbol, overlay=holders[0].overlay, kind=symbol.kind or _KINDS.get(holders[0].content, ""))
        else:
            yield symbol


def _by_block(sections: Sequence[Section]) -> dict[int, list[Section]]:
    """List the sections that reach into each block of 64 KiB."""
    found: dict[int, list[Section]] = {}
    for section in sections:
        if len(section.span) > files.LARGEST_FILE:
            raise ValueError(f"the segment {section.name} is larger than the limit of {files.LARGEST_FILE >> 20} MiB")
        for block in range(section.span.start >> 16, (section.span.stop >> 16) + 1):
            found.setdefault(block, []).append(section)
    return found
