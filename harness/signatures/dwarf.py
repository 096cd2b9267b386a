"""Reads prototypes and the types of globals from DWARF debug information."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import prod
from typing import Any

from ..header.model import CArray, CNumber, CPointer, CType, Member, NumberKind, Prototype, Record
from ..platforms.base import Platform

Die = Any
"""One of pyelftools' debugging information entries."""

_QUALIFIERS = {f"DW_TAG_{each}" for each in ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")}
_POINTERS = {f"DW_TAG_{each}_type" for each in ("pointer", "reference", "rvalue_reference", "unspecified")}
_RECORDS = {f"DW_TAG_{each}_type" for each in ("structure", "class", "union")}
_SCOPES = {"DW_TAG_namespace"}
_ENCODINGS: dict[int, NumberKind] = {2: "bool", 4: "float", 5: "signed", 6: "signed"}
"""The kinds of number by DW_ATE code. The rest are unsigned."""
_COMPLEX = 3
_PLUS_CONSTANT = 0x23
"""DW_OP_plus_uconst, with which DWARF 2 gives a member's offset."""
_FROM_FRAME_BASE = 0x91
"""DW_OP_fbreg."""
_CALLERS_STACK_POINTER = 0x9C
"""DW_OP_call_frame_cfa, which GCC gives as the frame base."""
_BLOCKS = {"DW_TAG_lexical_block", "DW_TAG_inlined_subroutine"}
_ASSEMBLER = 0x8001
_CPP_LANGUAGES = {4, 0x19, 0x1A, 0x21}
_BY_REFERENCE = 4
_LINKS = ("DW_AT_abstract_origin", "DW_AT_specification")
_MOST_LINKS = 8


class _Unreadable(Exception):
    """The debug information does not say enough about a type."""


_DAMAGE = Exception
"""pyelftools raises many kinds of exception on data that is damaged, or that an old compiler has written wrongly."""


@dataclass(frozen=True)
class FunctionPointer(CPointer):
    """A pointer to a function whose prototype is known."""

    prototype: Prototype | None = None


class DebugTypes:
    """The functions and globals that one file's DWARF describes. It answers None for what it cannot read."""

    def __init__(self, dwarf: Any, platform: Platform, again: Callable[[], DebugTypes | None] | None = None) -> None:
        """`again` reads the same file once more. If it is given, no pointer type keeps all the DWARF in memory."""
        self._dwarf = dwarf
        self._again = again or (lambda: self)
        self._platform = platform
        self._types: dict[int, CType] = {}
        self._being_read: set[int] = set()
        self._units: dict[int, _Unit] = {}

    def defined(self, symbol: str, address: int) -> Prototype | None:
        """Return the prototype of the function with this symbol, whose code is at `address`."""
        if "." in symbol:  # GCC's clones, such as `f.isra.0`, take other arguments than their source says.
            return None
        try:
            for unit in self._units_at(address):
                die = unit.function(symbol, self._platform.code_address(address))
                if die is not None:
                    return self._prototype(die)
        except _DAMAGE:
            return None
        return None

    def declared(self, symbol: str, user: int) -> Prototype | None:
        """Return the prototype that the source of the function at the address `user` has for another."""
        try:
            for unit in self._units_at(user):
                for die in unit.functions.get(symbol, ()):
                    if _attribute(die, "DW_AT_prototyped") or unit.is_cpp:
                        return self._declaration(die)
        except _DAMAGE:
            return None
        return None

    def variable(self, symbol: str, user: int) -> CType | None:
        """Return the type that the source of the function at the address `user` has for a global."""
        try:
            for unit in self._units_at(user):
                if symbol in unit.variables:
                    return self._type(_referent(unit.variables[symbol]))
        except _DAMAGE:
            return None
        return None

    def locals(self, symbol: str, address: int) -> list[range]:
        """Return where a function's variables lie on the stack, counted from the stack pointer before its call."""
        try:
            for unit in self._units_at(address):
                die = unit.function(symbol, self._platform.code_address(address))
                if die is not None and _attribute(die, "DW_AT_frame_base") == [_CALLERS_STACK_POINTER]:
                    return list(self._locals_in(die))
        except _DAMAGE:
            return []
        return []

    def _locals_in(self, scope: Die) -> Iterator[range]:
        for die in scope.iter_children():
            if die.tag in _BLOCKS:
                yield from self._locals_in(die)
            elif die.tag == "DW_TAG_variable" and (offset := _frame_offset(die)) is not None:
                yield range(offset, offset + self._type(_referent(die)).size)

    @cached_property
    def _spans(self) -> list[tuple[range | None, Any]]:
        """Each compilation unit, with the addresses of its code if they are one stretch."""
        spans: list[tuple[range | None, Any]] = []
        for unit in self._dwarf.iter_CUs():
            top = unit.get_top_DIE().attributes
            if "DW_AT_language" in top and top["DW_AT_language"].value == _ASSEMBLER:
                continue
            span = None
            if "DW_AT_low_pc" in top and "DW_AT_high_pc" in top:
                low, high = top["DW_AT_low_pc"].value, top["DW_AT_high_pc"]
                span = range(low & ~1, high.value if high.form == "DW_FORM_addr" else low + high.value)
            spans.append((span, unit))
        return spans

    def _units_at(self, pointer: int) -> Iterator[_Unit]:
        """Yield the units that have a function at an address. Each is indexed when it is first needed."""
        address = self._platform.code_address(pointer)
        sure = [unit for span, unit in self._spans if span and address in span]
        for unit in sure or [unit for span, unit in self._spans if not span]:
            if unit.cu_offset not in self._units:
                self._units[unit.cu_offset] = _Unit(unit, self._platform)
            if sure or address in self._units[unit.cu_offset].addresses:
                yield self._units[unit.cu_offset]

    # Prototypes.

    def _declaration(self, die: Die) -> Prototype | None:
        # Some versions of GCC declare a callee, for the sake of a call site, with neither parameters nor result.
        says_nothing = not die.has_children and _referent(die) is None and "DW_AT_low_pc" not in die.attributes
        return None if says_nothing else self._prototype(die)

    def _prototype(self, die: Die) -> Prototype | None:
        source = next((each for each in _linked(die) if "DW_AT_abstract_origin" not in each.attributes), die)
        is_constructor = "DW_AT_specification" in source.attributes and source is not die
        children = list((die if is_constructor else source).iter_children())
        is_prototyped = _attribute(die, "DW_AT_prototyped") or self._units[die.cu.cu_offset].is_cpp
        parameters = []
        for child in children:
            if child.tag == "DW_TAG_formal_parameter":
                type = self._passed(_referent(child))
                parameters.append((_name(child), type if is_prototyped else self._promoted(type)))
        result = _bare(_referent(die))
        if result is not None and _is_passed_by_address(result):
            return None  # Where its address goes is up to the C++ ABI, and the code tells.
        is_variadic = any(child.tag == "DW_TAG_unspecified_parameters" for child in children)
        return Prototype(
            tuple(parameters),
            None if result is None else self._type(result),
            is_variadic,
            bool(_attribute(die, "DW_AT_noreturn")),
        )

    def _passed(self, die: Die) -> CType:
        bare = _bare(die)
        if bare is not None and (bare.tag == "DW_TAG_array_type" or _is_passed_by_address(bare)):
            size = self._platform.pointer_size
            return CPointer(size, size, self._later(bare))
        return self._type(die)

    def _promoted(self, type: CType) -> CType:
        """Return how an argument travels to a function that is defined in the old style, with no prototype."""
        if isinstance(type, CNumber) and type.kind == "float":
            return self._number(8, "float")
        return type

    # Types.

    def _later(self, die: Die | None) -> Callable[[], CType | None]:
        """Return a function that gives an entry's type, if that can be read."""
        return cache(partial(_read_type, self._again, None if die is None else die.offset))

    def type_at(self, offset: int) -> CType | None:
        """Return the type that the entry at an offset describes, if it can be read."""
        try:
            return self._type(self._dwarf.get_DIE_from_refaddr(offset))
        except _DAMAGE:
            return None

    def _type(self, qualified: Die) -> CType:
        die = _bare(qualified)
        if die is None or "DW_AT_declaration" in die.attributes:
            raise _Unreadable
        if die.offset not in self._types:
            self._types[die.offset] = self._new_type(die)
        return self._types[die.offset]

    def _new_type(self, die: Die) -> CType:
        if die.tag in _POINTERS:
            return self._pointer(_referent(die))
        if die.tag == "DW_TAG_array_type":
            return self._array(die)
        size = die.attributes["DW_AT_byte_size"].value
        if die.tag in _RECORDS:
            return self._record(die, size)
        if die.tag == "DW_TAG_enumeration_type":
            return self._enum(die, size)
        if die.tag != "DW_TAG_base_type":
            raise _Unreadable
        encoding = _attribute(die, "DW_AT_encoding")
        if encoding == _COMPLEX:
            part = self._number(size // 2, "float")
            parts = (Member("real", part), Member("imaginary", part, start_bit=8 * part.size))
            return Record(size, part.alignment, "", False, parts)
        return self._number(size, _ENCODINGS.get(encoding, "unsigned"))

    def _number(self, size: int, kind: NumberKind) -> CNumber:
        return CNumber(size, size, kind)

    def _pointer(self, target: Die) -> CPointer:
        size = self._platform.pointer_size
        bare = _bare(target)
        if bare is not None and bare.tag == "DW_TAG_subroutine_type":
            return FunctionPointer(size, size, self._later(None), True, prototype=self._prototype_if_known(bare))
        is_to_const = any(each.tag == "DW_TAG_const_type" for each in _qualifiers(target))
        return CPointer(size, size, self._later(bare), is_to_const=is_to_const)

    def _prototype_if_known(self, die: Die) -> Prototype | None:
        # A struct may have a pointer to a function that takes that very struct, which is then still being read.
        if not _attribute(die, "DW_AT_prototyped") or die.offset in self._being_read:
            return None
        self._being_read.add(die.offset)
        try:
            return self._prototype(die)
        except _DAMAGE:
            return None
        finally:
            self._being_read.remove(die.offset)

    def _enum(self, die: Die, size: int) -> CNumber:
        enumerators = tuple((_name(each), _attribute(each, "DW_AT_const_value")) for each in die.iter_children())
        is_signed = any(value < 0 for _, value in enumerators)
        number = self._number(size, "signed" if is_signed else "unsigned")
        if _referent(die) is not None and isinstance(underlying := self._type(_referent(die)), CNumber):
            number = underlying
        return replace(number, enumerators=enumerators)

    def _array(self, die: Die) -> CType:
        type = self._type(_referent(die))
        lengths = [_length(each) for each in die.iter_children() if each.tag == "DW_TAG_subrange_type"] or [0]
        if prod(lengths) < 0:
            raise _Unreadable
        for length in reversed(lengths):
            type = CArray(type.size * length, type.alignment, type, length)
        return type

    def _record(self, die: Die, size: int) -> Record:
        members = [
            self._member(each)
            for each in die.iter_children()
            if each.tag in ("DW_TAG_member", "DW_TAG_inheritance") and "DW_AT_declaration" not in each.attributes
        ]
        alignment = max((member.type.alignment for member in members), default=1)
        # DWARF does not say that a struct is packed, or that its compiler aligns less, but the offsets show it.
        offsets = [size, *(each.start_bit // 8 for each in members if each.type.alignment == alignment > 1)]
        while any(offset % alignment for offset in offsets) and not any(each.width for each in members):
            alignment //= 2
        alignment = _attribute(die, "DW_AT_alignment") or alignment
        return Record(size, alignment, _name(die), die.tag == "DW_TAG_union_type", members)

    def _member(self, die: Die) -> Member:
        type = self._type(_referent(die))
        start = 8 * _member_offset(die) + (_attribute(die, "DW_AT_data_bit_offset") or 0)
        width = _attribute(die, "DW_AT_bit_size")
        from_top = _attribute(die, "DW_AT_bit_offset")
        if from_top is not None and self._platform.byte_order == "big":
            start += from_top
        elif from_top is not None:
            start += 8 * (_attribute(die, "DW_AT_byte_size") or type.size) - from_top - width
        return Member(_name(die), type, width, start_bit=start)


def _read_type(read: Callable[[], DebugTypes | None], offset: int | None) -> CType | None:
    if offset is None or (types := read()) is None:
        return None
    return types.type_at(offset)


class _Unit:
    """The functions and globals of one compilation unit, by their symbols."""

    def __init__(self, unit: Any, platform: Platform) -> None:
        top = unit.get_top_DIE()
        self.is_cpp = _attribute(top, "DW_AT_language") in _CPP_LANGUAGES
        self.functions: dict[str, list[Die]] = {}
        self.variables: dict[str, Die] = {}
        self.addresses: dict[int, list[Die]] = {}
        self._platform = platform
        self._index(top)

    def _index(self, scope: Die) -> None:
        for die in scope.iter_children():
            if die.tag in _SCOPES:
                self._index(die)
            elif die.tag == "DW_TAG_variable":
                self.variables[_symbol(die)] = die  # A definition follows its declaration, and may say more.
            elif die.tag == "DW_TAG_subprogram":
                self.functions.setdefault(_symbol(die), []).append(die)
                if "DW_AT_low_pc" in die.attributes:
                    address = self._platform.code_address(die.attributes["DW_AT_low_pc"].value)
                    self.addresses.setdefault(address, []).append(die)

    def function(self, symbol: str, address: int) -> Die | None:
        """Return the definition of a function. An alias has no entry of its own, so it is found by its address."""
        at_address = self.addresses.get(address, [])
        named = [die for die in self.functions.get(symbol, ()) if "DW_AT_declaration" not in die.attributes]
        if not named and len(at_address) == 1:
            return at_address[0]
        return next((die for die in named if die in at_address), named[0] if named else None)


def _linked(die: Die) -> Iterator[Die]:
    """Yield an entry, and then those that it completes, which have the rest of its attributes."""
    for _ in range(_MOST_LINKS):
        yield die
        link = next((each for each in _LINKS if each in die.attributes), None)
        if link is None:
            return
        die = die.get_DIE_from_attribute(link)


def _attribute(die: Die, name: str) -> Any:
    return next((each.attributes[name].value for each in _linked(die) if name in each.attributes), None)


def _referent(die: Die) -> Die | None:
    """Return the entry for the type of something, or None for `void`."""
    owner = next((each for each in _linked(die) if "DW_AT_type" in each.attributes), None)
    return None if owner is None else owner.get_DIE_from_attribute("DW_AT_type")


def _qualifiers(die: Die) -> Iterator[Die]:
    seen = set()
    while die is not None and die.tag in _QUALIFIERS and die.offset not in seen:
        seen.add(die.offset)
        yield die
        die = _referent(die)


def _bare(die: Die) -> Die | None:
    """Return a type without its typedefs and qualifiers."""
    qualifiers = list(_qualifiers(die))
    return _referent(qualifiers[-1]) if qualifiers else die


def _name(die: Die) -> str:
    name: bytes = _attribute(die, "DW_AT_name") or b""
    return name.decode(errors="replace")


def _symbol(die: Die) -> str:
    linked: bytes | None = _attribute(die, "DW_AT_linkage_name") or _attribute(die, "DW_AT_MIPS_linkage_name")
    return linked.decode(errors="replace") if linked else _name(die)


def _length(subrange: Die) -> int:
    """Return the length of one dimension of an array, or 0 if it is not a constant."""
    for name, more in (("DW_AT_count", 0), ("DW_AT_upper_bound", 1)):
        bound = subrange.attributes.get(name)
        if bound is not None and "data" in bound.form:
            return int(bound.value + more) % (1 << 32)  # Old compilers write no length as an upper bound of -1.
    return 0


def _member_offset(die: Die) -> int:
    location = _attribute(die, "DW_AT_data_member_location") or 0
    if isinstance(location, int):
        return location
    if location[0] != _PLUS_CONSTANT:
        raise _Unreadable
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(location[1:]))


def _frame_offset(variable: Die) -> int | None:
    """Return a variable's offset from the frame base, if it always lies there."""
    location = variable.attributes.get("DW_AT_location")
    if location is None or not isinstance(location.value, list) or location.value[:1] != [_FROM_FRAME_BASE]:
        return None
    *leading, last = digits = location.value[1:]
    if not all(byte & 0x80 for byte in leading):
        return None  # More operations follow the number.
    number: int = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(digits))
    return number - (1 << 7 * len(digits)) if last & 0x40 else number


def _is_passed_by_address(die: Die) -> bool:
    """Say whether a C++ class may not be copied byte by byte, so that a pointer to it travels in its place."""
    if die.tag not in _RECORDS:
        return False
    if "DW_AT_calling_convention" in die.attributes:
        return bool(die.attributes["DW_AT_calling_convention"].value == _BY_REFERENCE)
    for child in die.iter_children():
        if child.tag in ("DW_TAG_member", "DW_TAG_inheritance") and "DW_AT_declaration" not in child.attributes:
            member = _bare(_referent(child))
            if member is not None and _is_passed_by_address(member):
                return True
        elif child.tag == "DW_TAG_subprogram" and _prevents_plain_copies(child, die):
            return True
    return False


def _prevents_plain_copies(method: Die, owner: Die) -> bool:
    """Say whether a method is virtual, or is a destructor or a copy constructor that the source has written."""
    if _attribute(method, "DW_AT_virtuality"):
        return True
    if _attribute(method, "DW_AT_artificial") or _attribute(method, "DW_AT_defaulted"):
        return False
    if _name(method).startswith("~"):
        return True
    types = [_bare(_referent(each)) for each in method.iter_children() if each.tag == "DW_TAG_formal_parameter"]
    if _name(method) != _name(owner).partition("<")[0] or len(types) != 2 or types[1] is None:
        return False
    source = _bare(_referent(types[1])) if "reference" in types[1].tag else None
    return source is not None and source.offset == owner.offset
