"""Reads the maps that GNU ld and lld write."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .sections import CodeMark, Content, Section, content_by_name
from .symbols import Symbol, SymbolKind

_KINDS: dict[Content, SymbolKind] = {"code": "code", "constant": "constant", "variable": "data", "blank": "data"}
_NUMBER = r"0x([0-9a-f]{1,16})"
_LD_SYMBOL = re.compile(r"0x([0-9a-f]{8,16}) (?!ASSERT )(?:PROVIDE \()?([a-z_$@(].*?)( = .*)?", re.IGNORECASE)
_LD_SECTION = re.compile(rf"(\S+) {_NUMBER} {_NUMBER}(?: (.*))?", re.IGNORECASE)
_LD_SECTION_NAME = re.compile(r"[^\s*(]+")
_LD_ADDRESS_AND_SIZE = re.compile(rf"{_NUMBER} {_NUMBER}( .*)?", re.IGNORECASE)
_LLD_ROW = re.compile(r" *([0-9a-f]+) +([0-9a-f]+) +([0-9a-f]+) +\d+( +)(\S.*)", re.IGNORECASE)
_LLD_INPUT_INDENT, _LLD_SYMBOL_INDENT = 9, 17
_TERM = re.compile(r"([-+]?) *(?:(0x[0-9a-f]+|\d+)([km]?)|([a-z_.$][\w.$]*)) *", re.IGNORECASE)


@dataclass
class SymbolFile:
    """What a file of symbols says."""

    symbols: list[Symbol]
    sections: list[Section] = field(default_factory=list)
    marks: list[CodeMark] = field(default_factory=list)
    """Only an ELF has any."""
    is_by_section: bool = False
    """Whether each address is only an offset in the symbol's section, as in a module that can lie anywhere."""


class _Map:
    """Gathers the rows of a map. An output section is made of input sections, which the symbols follow."""

    def __init__(self) -> None:
        self._symbols: list[Symbol] = []
        self._outputs: list[tuple[Section, set[Content]]] = []
        self._content: Content = "mixed"
        self._file = ""

    def output_section(self, name: str, address: int, size: int, stored_at: int) -> None:
        """Start a section of the program."""
        section = Section(name, range(address, address + size), "mixed", stored_at if stored_at != address else None)
        self._outputs.append((section, set()))
        self._content, self._file = "mixed", ""

    def input_section(self, name: str, size: int, file: str) -> None:
        """Start one object file's part of the current section."""
        self._content, self._file = content_by_name(name), file
        if self._outputs and size:
            self._outputs[-1][1].add(self._content)

    def symbol(self, name: str, address: int, size: int = 0) -> None:
        """Add a symbol of the current part."""
        section = self._outputs[-1][0].name if self._outputs else ""
        kind = _KINDS.get(self._content, "")
        self._symbols.append(Symbol(name, address, size, exact=False, kind=kind, file=self._file, section=section))

    def assignment(self, name: str, address: int) -> None:
        """Add a symbol that the linker script defines. It may lie anywhere."""
        section = ""
        if self._outputs and address in self._outputs[-1][0].span:
            section = self._outputs[-1][0].name
        self._symbols.append(Symbol(name, address, exact=False, section=section))

    def finish(self) -> SymbolFile:
        """Return all that has been gathered."""
        sections = []
        for section, contents in self._outputs:
            # Sections such as .comment are not loaded. They are all listed at address 0.
            if section.span and section.span.start:
                content = _content_of_output(section.name, contents)
                sections.append(Section(section.name, section.span, content, section.stored_at))
        return SymbolFile(self._symbols, sections)


def _content_of_output(name: str, inputs: set[Content]) -> Content:
    if not inputs or content_by_name(name) == "blank":
        return "blank"
    filled = inputs - {"blank"}
    if not filled:
        return "blank"
    if len(filled) == 1 and (filled == inputs or "variable" in filled):
        return filled.pop()
    return "code" if inputs == {"code", "constant"} else "mixed"


def read_ld_map(lines: Sequence[str]) -> SymbolFile:
    """Read GNU ld's map. It lists no static functions and no sizes, so its symbols have none."""
    gathered = _Map()
    previous = ""
    for line in lines:
        row = " ".join(line.split())
        if _LD_SECTION_NAME.fullmatch(previous.strip()) and _LD_ADDRESS_AND_SIZE.fullmatch(row):
            line = f"{previous} {row}"  # a long name has a line to itself
            row = " ".join(line.split())
        previous = line
        if symbol := _LD_SYMBOL.fullmatch(row):
            if symbol[3]:
                gathered.assignment(symbol[2], int(symbol[1], 16))
            elif not symbol[2].startswith("(size before"):
                gathered.symbol(symbol[2], int(symbol[1], 16))
        elif (section := _LD_SECTION.fullmatch(row)) and not row.startswith(("*", "0x")):
            _add_ld_section(gathered, section, is_input=line[0].isspace())
    return gathered.finish()


def _add_ld_section(gathered: _Map, row: re.Match[str], is_input: bool) -> None:
    name, address, size, rest = row[1], int(row[2], 16), int(row[3], 16), row[4] or ""
    if is_input:
        gathered.input_section(name, size, rest)
    elif not rest:
        gathered.output_section(name, address, size, address)
    elif stored_at := re.search(rf" {_NUMBER}$", rest):  # ld translates the words "load address"
        gathered.output_section(name, address, size, int(stored_at[1], 16))


def read_lld_map(lines: Sequence[str]) -> SymbolFile:
    """Read lld's map. Only indentation tells a symbol from a section, and an assignment's row has no value."""
    gathered = _Map()
    values: dict[str, int] = {}
    assignments: list[tuple[str, str, int]] = []
    for line in lines:
        row = _LLD_ROW.fullmatch(line.rstrip())
        if row is None:
            continue
        address, size, indent, text = int(row[1], 16), int(row[3], 16), len(row[4]), row[5]
        name, is_assignment, expression = re.sub(r"^PROVIDE\w* ?\( ?(.*?) ?\)$", r"\1", text).partition(" = ")
        if is_assignment:
            assignments.append((name, expression, address))
        elif indent >= _LLD_SYMBOL_INDENT:
            if not text.startswith(("$", ".")):
                values[text] = address
                gathered.symbol(text, address, size)
        elif indent < _LLD_INPUT_INDENT:
            gathered.output_section(text, address, size, int(row[2], 16))
        elif ":(" in text:
            file, _, section = text.rpartition(":(")
            gathered.input_section(section.rstrip(")"), size, file)
    for name, expression, location in assignments:
        value = _evaluate(expression, ChainMap({".": location}, values))
        if value is not None and name != ".":
            values[name] = value
            gathered.assignment(name, value)
    return gathered.finish()


def _evaluate(expression: str, values: Mapping[str, int]) -> int | None:
    """Return the value of a sum of numbers and known symbols, or None for any other expression."""
    expression = re.sub(r"^(?:ABSOLUTE)? ?\( ?([^()]*?) ?\)$", r"\1", expression.strip())
    if not expression or _TERM.sub("", expression):
        return None
    total = 0
    for sign, digits, unit, name in _TERM.findall(expression):
        if name and name not in values:
            return None
        term = values[name] if name else int(digits, 16 if "x" in digits.lower() else 10)
        term *= {"": 1, "k": 1 << 10, "m": 1 << 20}[unit.lower()]
        total += -term if sign == "-" else term
    return total
