"""Names inputs and values as people read them, from symbols and from declared types."""

from __future__ import annotations

import struct
from collections.abc import Mapping

from ..check.explain.timeline import shown_with_bits
from ..header.model import CNumber, CType
from ..symbolic import signed, value_of
from .function import Function
from .inputs import Input, Source, in_memory
from .territory import ARENA, STACK, STUBS, slot_of, slot_pointer, stub_name

_LARGEST_NEGATIVE = 0x10000
"""A number of no known type is shown as negative if it is this near to zero."""


def name_of(function: Function, input: Input) -> str:
    """Return an input's name, such as `unit->hp`, `gParty+0x1c` or `Random#2.result`."""
    if input.source is Source.ARGUMENT:
        return input.name
    if input.source is Source.HARDWARE:
        return f"{input.offset:#010x} (change {input.turn})"
    callee, _, operand = input.name.rpartition(".")
    if input.source is Source.ANSWER:
        return f"{callee}#{input.turn}.{operand}"
    if input.source is Source.OUTPUT:
        return _through(function, f"{callee}#{input.turn}.{operand}", input)
    name = _through(function, name_of(function, input.base), input) if input.base else _global(function, input)
    return f"{name}@{input.turn}" if input.turn else name


def _through(function: Function, pointer: str, input: Input) -> str:
    member = function.member_of(input)
    if member is None:
        return f"{pointer}->{input.offset:+#x}"
    if member.path.startswith("."):
        return f"{pointer}->{member.path[1:]}"
    return f"{pointer}[0]{member.path}"


def _global(function: Function, input: Input) -> str:
    if input.offset in function.platform.built_in.lasting:
        return function.versions[0].program.where_data(input.offset)
    place = function.pair.place(input.offset)
    if place is None or not place.name:
        return f"{input.offset:#010x}"
    member = function.member_of(input)
    if member is not None:
        return place.name + member.path
    offset = input.offset - place.span.start
    return f"{place.name}+{offset:#x}" if offset else place.name


class Names:
    """Names the addresses and the values of one world."""

    def __init__(self, function: Function, values: Mapping[Input, int]) -> None:
        """`values` has the inputs that were used."""
        self._function = function
        self._values = values
        self._pointers: dict[int, Input] = {}
        """The first pointer into each slot of the arena."""
        self._stubs: dict[int, Input] = {}
        for input, value in values.items():
            if value in ARENA:
                self._pointers.setdefault(slot_of(value), input)
            elif value in STUBS:
                self._stubs.setdefault(value, input)

    def input_at(self, address: int, size: int) -> Input:
        """Return the input that some bytes of the world's memory are."""
        base = self._pointers.get(slot_of(address)) if address in ARENA else None
        return in_memory(base, address - self._values[base] if base else address, size)

    def callee(self, name: str) -> str:
        """Return a callee's name. One that is reached through a pointer is named after that pointer."""
        for stub, input in self._stubs.items():
            name = name.replace(stub_name(stub), f"(*{name_of(self._function, input)})")
        return name

    def of_input(self, input: Input) -> str:
        """Return an input's name."""
        return self.callee(name_of(self._function, input))

    def input_value(self, input: Input) -> str:
        """Write the value that the world gives an input."""
        value = self._values[input]
        if value in STUBS and self._stubs[value] == input:
            return "(a function)"
        if value in ARENA and self._pointers[slot_of(value)] == input:
            offset = value - slot_pointer(slot_of(value))
            return "(an object)" if offset % 16 == 0 else f"(an object at {value:#x})"
        return self.value(value, input.size, self._function.type_of(input), briefly=True)

    def value(self, value: int, size: int, type: CType | None = None, briefly: bool = False) -> str:
        """Write a number of this many bytes. An address is written as what it points to."""
        if isinstance(type, CNumber) and type.kind == "float" and type.size == size and size in (4, 8):
            real = struct.unpack(">f" if size == 4 else ">d", value.to_bytes(size))[0]
            return f"{real:.9g} ({value:#x})"
        if not isinstance(type, CNumber) and (pointer := self._pointer(value)):
            return pointer
        if isinstance(type, CNumber) and type.kind != "float":
            value = type.wrap(value) if type.kind != "bool" else value
            names = [name for name, number in type.enumerators if number == value]
            if names:
                return f"{names[0]} ({value})"
        elif (1 << 8 * size) - value <= _LARGEST_NEGATIVE and size > 2:
            value = value_of(signed(value, 8 * size))
        if briefly and value > _LARGEST_NEGATIVE:
            return f"{value:#x}"
        return str(value) if briefly else shown_with_bits(value)

    def _pointer(self, value: int) -> str:
        if value in STACK:
            return "&local"
        if value in self._stubs:
            return self.of_input(self._stubs[value])
        if value in ARENA and slot_of(value) in self._pointers:
            base = self._pointers[slot_of(value)]
            offset = value - self._values[base]
            return self.of_input(base) + (f"{offset:+#x}" if offset else "")
        place = self._function.pair.place(value)
        if place is None:
            return ""
        if place.kind == "function":
            return f"&{place.name}"
        offset = value - place.span.start
        return self._text_at(value) or f"&{place.name or hex(place.span.start)}" + (f"+{offset:#x}" if offset else "")

    def _text_at(self, address: int) -> str:
        """Return the string literal at an address, in quotes, if there is one."""
        place = self._function.pair.place(address)
        if place is None or place.name or place.kind != "constant":
            return ""
        for version in self._function.versions:
            data = version.program.image.read(address, place.span.stop - address) or b""
            text = data.partition(b"\0")[0].decode("latin-1")
            if text and text.isascii() and text.strip().isprintable():
                return '"' + repr(text[:40])[1:-1] + '"'
        return ""
