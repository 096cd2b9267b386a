"""Tells the initialised data that a game can change from its constants.

A routine that reads such data depends on more than its file shows, so the case must declare it. Where the files
leave a doubt, the answer is "variable": that costs the user one line, and the other mistake could pass a wrong port.
"""

from __future__ import annotations

import re

from ..platforms.static_code import Load
from .image import Image
from .sections import Content
from .symbols import Symbol

_VIRTUAL_TABLE_NAME = re.compile(r"__vt__.*|_ZT[VIS].*|_vt[$.].*|\?\?_[7R].*")
_LITERAL_NAME = re.compile(
    r"@\d+(_\w+)?|@stringBase\d+|lit_\d+\w*"  # Metrowerks, and what decompilations make of its names
    r"|[$.]LC\d+|CSWTCH\.\d+|C\.\d+\.\d+|__(func|FUNCTION|PRETTY_FUNCTION)__\.\d+"  # GCC
    r"|jtbl_\w+|jumptable_\w+|jpt_\w+|switchdataD_\w+"  # the jump tables of splat, decomp-toolkit, IDA and Ghidra
)
_AUTOMATIC_NAME = re.compile(r"(D|DAT|PTR|STR|lbl|s|unk|off)_\w*[0-9A-Fa-f]{6}\w*")
"""A disassembler gives these to anything that code refers to, so they say nothing about what it is."""

_LARGEST_ROUTINE = 0x4000
_STRUCT_REACH = 0x100
"""How far a field is taken to lie from the start of its struct, at most."""
_SMALL_STRUCT_REACH = 4
_LONGEST_TEXT = 0x400
_SHORTEST_TEXT = 3
_SHORTEST_INDEXED_TEXT = 8
"""A short table of numbers can look like text, so more is asked of a string that is used as a table."""
_TEXT = re.compile(
    rb"(?:[\t\n\r\x1b\x20-\x7e]|[\x81-\x9f][\x40-\xfc]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2})+"
)
"""ASCII, Shift-JIS or UTF-8."""


def is_literal_name(name: str) -> bool:
    """Whether a compiler has made this name up for a constant, or a disassembler for a jump table."""
    return _LITERAL_NAME.fullmatch(name) is not None


def is_constant_name(name: str) -> bool:
    """Whether a name is that of a literal or of a C++ virtual table, which never change wherever they are kept."""
    return is_literal_name(name) or _VIRTUAL_TABLE_NAME.fullmatch(name) is not None


def text_length(image: Image, start: int) -> int:
    """Return the length of the C string at an address, or 0 if what is there is no text."""
    text = bytearray()
    while len(text) < _LONGEST_TEXT and (byte := image.read(start + len(text), 1)) not in (None, b"\0"):
        text += byte or b""
    if _TEXT.fullmatch(text) is None or image.read(start + len(text), 1) is None:
        return 0
    return len(text)


def is_variable(image: Image, address: int, size: int, site: int, routine: Symbol | None) -> bool:
    """Whether the game can change the bytes that the instruction at `site` reads. `routine` holds that instruction."""
    platform = image.platform
    if image.read(address, 1) is None:
        address = platform.fold(address)
    region = platform.region(platform.fold(address))
    if region is not None and region.is_rom:
        return False
    if image.read(address, size) is None or _may_be_another_overlays(image, address, site):
        return True
    return _Read(image, address, size, site, routine).is_variable()


def _may_be_another_overlays(image: Image, address: int, site: int) -> bool:
    """Whether code outside an overlay reads it at a place that another overlay uses for its own variables."""
    section, reader = image.section_at(address), image.section_at(site)
    if section is None or not section.overlay or (reader is not None and reader.overlay == section.overlay):
        return False
    return any(other.content == "blank" and address in other.span for other in image.sections)


class _Read:
    """One read of bytes that the image has in RAM, with the evidence about them."""

    def __init__(self, image: Image, address: int, size: int, site: int, routine: Symbol | None) -> None:
        self._image = image
        self._address = address
        self._bytes = range(address, address + size)
        self._site = site
        self._routine = routine if routine is not None and routine.size else None
        self._symbol = image.symbols.holding(address)

    def is_variable(self) -> bool:
        """Weigh the section first, then the symbol, and last what the code does."""
        content = self._content()
        if content == "constant" or (content == "code" and self._image.platform.library):
            return False
        if content == "variable" and self._image.platform.library:
            return not self._is_offset_table_entry()  # linkers for an operating system keep literals apart
        if content == "variable" and self._is_named_object():
            return True
        if content == "code" or self._is_literal(content):
            # Nothing protects a console's RAM, and assembly keeps variables where it likes.
            return self._image.code.is_stored_to(self._bytes)
        return True

    def _content(self) -> Content:
        section = self._image.section_at(self._address)
        if section is not None and section.content != "mixed":
            return section.content
        symbol = self._symbol
        if symbol is not None and symbol.kind == "constant":
            return "constant"
        if symbol is not None and symbol.size and symbol.kind == "code":
            return "code"
        if self._routine is not None and 0 <= self._address - self._routine.start < self._routine.size:
            return "code"
        return "mixed"

    def _is_offset_table_entry(self) -> bool:
        """Whether this is a pointer to data that code only ever loads, in a module that does not list its sections."""
        image, size = self._image, self._image.platform.pointer_size
        section = image.section_at(self._address)
        if section is None or section.is_listed or len(self._bytes) != size or self._is_named_object():
            return False
        target = image.code.number(self._address, size)
        target_section = image.section_at(target)
        if target not in image.module or (target_section is not None and target_section.content == "code"):
            return False
        if image.code.load(self._site, self._address) is not Load.DIRECT:
            return False
        return not (image.code.is_stored_to(self._bytes) or image.code.taken_addresses(self._bytes))

    def _has_literal_name(self) -> bool:
        symbol = self._symbol
        if symbol is None or not is_constant_name(symbol.name):
            return False
        # A label with no size is followed by other things too, each of which the code points to.
        return symbol.size > 0 or not self._image.code.taken_addresses(range(symbol.start + 1, self._address + 1))

    def _is_named_object(self) -> bool:
        """Whether a programmer named these bytes. Nobody names a literal."""
        symbol = self._symbol
        if symbol is None or is_constant_name(symbol.name) or _AUTOMATIC_NAME.fullmatch(symbol.name):
            return False
        return symbol.size > 0 or (symbol.start == self._address and not symbol.name.startswith("_"))

    def _is_literal(self, content: Content) -> bool:
        """Whether the bytes look like something that a compiler made up: a constant, a string or a jump table."""
        if self._is_named_object():
            return False
        load = self._image.code.load(self._site, self._address)
        if load is Load.LITERAL or self._is_jump_table(load):
            return True
        if self._has_literal_name() and (self._symbol_is_exact() or load is not Load.DIRECT):
            return True
        # Where routines have sizes, variables would have names. Elsewhere, a section for variables is believed.
        if content == "variable" and self._routine is None:
            return False
        return self._is_string(load) or self._is_lone_number(load)

    def _symbol_is_exact(self) -> bool:
        return self._symbol is not None and (self._symbol.size > 0 or self._symbol.start == self._address)

    def _is_jump_table(self, load: Load) -> bool:
        platform = self._image.platform
        if len(self._bytes) < platform.pointer_size:
            return load is Load.SWITCH  # a table of offsets
        target = platform.code_address(self._image.code.number(self._address, platform.pointer_size))
        if self._routine is not None:
            return 0 < target - self._routine.start < self._routine.size
        return load is Load.SWITCH and abs(target - self._site) < _LARGEST_ROUTINE

    def _is_string(self, load: Load) -> bool:
        """Whether the bytes are part of a C string to whose start the program makes a pointer."""
        if (
            load is Load.DIRECT
            and len(self._bytes) == 1
            and text_length(self._image, self._address) < _SHORTEST_INDEXED_TEXT
        ):
            return False  # a compiler would have put one character of a literal into the instruction
        starts = self._image.code.taken_addresses(range(self._address - _LONGEST_TEXT, self._address + 1))
        if not starts:
            return False
        start = max(starts)
        length = text_length(self._image, start)
        if length < self._shortest_text(load, start) or self._address > start + length:
            return False
        return not self._image.code.is_stored_to(range(start, start + length + 1))

    def _shortest_text(self, load: Load, start: int) -> int:
        if load is Load.UNKNOWN and (self._routine is not None or self._image.read(start, 1) == b"%"):
            return 1
        if load in (Load.INDEXED, Load.DIRECT) and self._routine is None:
            return _SHORTEST_INDEXED_TEXT
        return _SHORTEST_TEXT

    def _is_lone_number(self, load: Load) -> bool:
        """Whether this is a float that the code only ever loads, and that is in no struct which a pointer leads to."""
        if load not in (Load.FLOAT, Load.SMALL_FLOAT) and not (load is Load.WIDE and self._routine is not None):
            return False
        if self._routine is not None and not (self._symbol and _AUTOMATIC_NAME.fullmatch(self._symbol.name)):
            return self._symbol is None or self._symbol.kind == "code" or self._symbol.name.startswith("_")
        reach = _SMALL_STRUCT_REACH if load is Load.SMALL_FLOAT else _STRUCT_REACH
        starts = self._image.code.taken_addresses(range(self._address - reach, self._address + 1))
        if not starts:
            return True
        start = max(starts)
        return text_length(self._image, start) >= _SHORTEST_TEXT or self._points_to_code(start)

    def _points_to_code(self, address: int) -> bool:
        target = self._image.code.number(address, self._image.platform.pointer_size)
        return target < address and self._image.read(target, 1) is not None
