"""What a native port sees of a case, in no one language: records, hooks and entry points."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...declare import params
from ...declare.case import Case
from ...hooks import Allocator, Call, Free, Hook, InlinedRng
from ...libc.file import file
from ...libc.hook import OriginalsOwn
from ...support.errors import InputError
from ...world.arrays import Array, Counted, chars, flags
from ...world.image import GAP, footprint
from ...world.pointers import Pointer
from ...world.scalars import bits, u8, u32
from ...world.types import Part, Scalar, Type

VERSION = 1
"""Of the calling convention. It is part of every digest."""
ENTRY_PREFIX = "twinrun_"
NUMBERS = {f"{sign}{8 * size}": size for sign in "us" for size in (1, 2, 4, 8)} | {"f32": 4, "f64": 8, "ee32": 4}
FLOAT_OPERATIONS = {
    **dict.fromkeys(("add", "sub", "mul", "div"), ("ee32", "ee32", "ee32")),
    "sqrt": ("ee32", "ee32"),
    "from_int": ("ee32", "s32"),
    "to_int": ("s32", "ee32"),
    "compare": ("s32", "ee32", "ee32"),
}
"""The PS2's arithmetic, which the host lends to a port: the result of each, and then its operands."""

_KEYWORDS = """
    _ abstract alignas alignof and and_eq as asm async auto await become bitand bitor bool box break case catch char
    class compl concept const const_cast constexpr continue crate decltype default delete do double dyn dynamic_cast
    else enum errno explicit export extern false final float fn for friend gen goto if impl in inline int let linux long
    loop macro match mod move mut mutable namespace new noexcept not not_eq nullptr operator or or_eq override priv
    private protected pub public ref register reinterpret_cast requires restrict return self Self short signed sizeof
    static static_assert static_cast struct super switch template this throw trait true try type typedef typeid typename
    typeof union unix unsafe unsigned unsized use using virtual void volatile where while xor xor_eq yield NULL
"""
_OWN_TYPES = "World Calls Ptr Location PhantomData c_char c_void i8 i16 i32 i64 usize"
_OWN_CALLS = ["at", "address_of", "locate", "pointer_to", *(f"ee_{name}" for name in FLOAT_OPERATIONS)]
_OWN_PARAMETERS = ["calls", "site", "file", "length", "line"]

Way = Literal["number", "pointer", "data", "inout", "out", "text"]


@dataclass(frozen=True)
class Shape:
    name: str
    """A number's, a record's, "char" or "void"; for a pointer in the game's memory, that of its word."""
    lengths: tuple[int, ...] = ()
    to: Shape | None = None


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    shape: Shape


@dataclass(frozen=True)
class BitField:
    name: str
    offset: int
    first: int
    count: int
    signed: bool


@dataclass(frozen=True)
class Record:
    name: str
    size: int
    members: tuple[Member, ...]
    """They cover every byte."""
    bit_fields: tuple[BitField, ...]
    alignment: int
    packed: bool


@dataclass(frozen=True)
class Value:
    """An argument or a result. All but numbers travel as a pointer to their shape."""

    name: str
    way: Way
    shape: Shape
    size: int = 0
    type: Type[Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Value, ...]
    result: Value | None
    hook: Hook | None = field(default=None, repr=False)


class Namespace:
    """Makes identifiers that are distinct, and that C, C++ and Rust all accept."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_KEYWORDS.split(), *taken}

    def __call__(self, wish: str) -> str:
        name = re.sub(r"\W|^(?=\d)", "_", wish, flags=re.ASCII)
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _parts(type: Type[Any]) -> list[Part]:
    if isinstance(type, Counted):
        return [("length", 0, u32), ("items", 8, type._items)]
    if isinstance(type, file):
        return [("length_plus_one", 0, u32), ("bytes", 4, u8[type.size - 4])]
    return [(step[1:], offset, part) for step, offset, part in type.parts]


class Interface:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.records: list[Record] = []
        """Each comes after those that it holds."""
        self.pointers: dict[Shape, None] = {}
        self._type_names, self._names = Namespace([*_OWN_TYPES.split(), *NUMBERS]), dict[Type[Any], str]()
        self._alignments = {**NUMBERS, "char": 1}
        self._waiting: list[Type[Any]] = []
        self.offsets, parts, end = dict[str, int](), list[Part](), GAP
        for name, each in case.world._fields.items():
            self.offsets[name] = end
            parts.append((name, end, each.type))
            end += footprint(each.type.size)
        self.world_size = end
        self._record("World", end, parts)
        calls = Namespace(_OWN_CALLS)
        self.hooks = [
            self._function(calls(hook.name), hook) for hook in case.hooks if not isinstance(hook, OriginalsOwn)
        ]
        stem = re.sub(r"\W", "_", case.name, flags=re.ASCII)
        self.entries = [
            Function(ENTRY_PREFIX + stem + suffix, (), self._result(routine.result))
            for suffix, routine in zip(("", "_first"), case.routines, strict=False)
        ]
        while self._waiting:
            self._shape(self._waiting.pop(0))
        self.floats = FLOAT_OPERATIONS if case.game.machine == "ps2" else {}
        described = repr((VERSION, self.records, self.hooks, self.entries, self.floats))
        self.digest = hashlib.sha256(described.encode()).hexdigest()[:12]

    def symbol(self, entry: Function) -> str:
        """The digest is in the name, so that a library built against another header cannot be called."""
        return f"{entry.name}_{self.digest}"

    def _refuse(self, what: str) -> InputError:
        return InputError(f"in the case {self.case.name}, {what} has no form for a native port")

    def _name(self, type: Type[Any]) -> str:
        if type not in self._names:
            wish = f"{type._items.element}_list" if isinstance(type, Counted) else type.name.rstrip(")")
            self._names[type] = self._type_names(wish)
        return self._names[type]

    def _target(self, type: Type[Any]) -> Shape:
        """As in C, a pointer to an array points at its first element. A record may point at itself, so it waits."""
        while isinstance(type, Array):
            type = type.element
        if isinstance(type, flags) or not type.parts:
            return replace(self._shape(type), lengths=()) if type.size else Shape("u8")
        self._waiting.append(type)
        return Shape(self._name(type))

    def _shape(self, type: Type[Any]) -> Shape:
        if isinstance(type, Scalar) and type.name in NUMBERS:
            return Shape(type.name)
        if isinstance(type, Pointer):
            pointer = Shape(type.word.name, to=self._target(type.target))
            self.pointers[pointer] = None
            return pointer
        if isinstance(type, Array):
            element = self._shape(type.element)
            return Shape(element.name, (type.length, *element.lengths), element.to)
        if isinstance(type, chars | flags | bits):
            return Shape("char" if isinstance(type, chars) else "u8", (type.size,))
        name = self._name(type)
        if name not in self._alignments:
            self._record(name, type.size, _parts(type))
        return Shape(name)

    def _record(self, name: str, size: int, parts: list[Part]) -> None:
        names, members, bit_fields, end = Namespace(), [], [], 0
        parts = sorted(((names(step), at, type) for step, at, type in parts if type.size), key=lambda part: part[1])
        for member, offset, type in [*parts, ("", size, u32)]:
            if isinstance(type, bits):
                bit_fields.append(BitField(member, offset, type._first, type._count, type.low < 0))
                continue
            if offset < end:
                raise self._refuse(f"{name}.{member}, which lies within another field,")
            if offset > end:
                members.append(Member(names(f"_at_{end:x}"), end, Shape("u8", (offset - end,))))
            if member:
                members.append(Member(member, offset, self._shape(type)))
            end = offset + type.size
        alignment = max((self._alignments[member.shape.name] for member in members), default=1)
        packed = size % alignment > 0 or any(member.offset % self._alignments[member.shape.name] for member in members)
        self._alignments[name] = 1 if packed else alignment
        self.records.append(Record(name, size, tuple(members), tuple(bit_fields), self._alignments[name], packed))

    def _value(self, name: str, param: params.Param) -> Value:
        if isinstance(param, params.Number):
            return Value(name, "number", self._shape(param.type), type=param.type)
        if isinstance(param, type(params.text)):
            return Value(name, "text", Shape("char"))
        if isinstance(param, params.ref):
            target = param.pointer.target
            return Value(name, "pointer", self._target(target), target.size * (type(param) is not params.ref), target)
        if isinstance(param, params.data):
            way: Way = "inout" if param.written else "data"
            return Value(name, way, self._target(param.type), param.type.size, param.type)
        if param.written:
            return Value(name, "out", self._target(param.written), param.written.size, param.written)
        raise self._refuse(f"the parameter {name}")

    def _result(self, param: params.Param | None) -> Value | None:
        return self._value("result", param) if param else None

    def _function(self, name: str, hook: Hook) -> Function:
        block = Value("block", "pointer", Shape("void"))
        if isinstance(hook, Allocator):
            return Function(name, (self._value("size", params.Number(u32)),), block, hook)
        if isinstance(hook, Free):
            return Function(name, (block,), None, hook)
        if isinstance(hook, InlinedRng) and hook.state in self.case.world._fields:
            state = params.as_param(self.case.world._fields[hook.state].type)
            return Function(name, (), self._value("result", state), hook)
        if not isinstance(hook, Call):
            raise self._refuse(f"the hook {hook.label}")
        names = Namespace(_OWN_PARAMETERS)
        passed = [(key, param) for key, param in hook.parameters.items() if param.from_caller or param.written]
        result = self._result(hook.result)
        if result and result.way not in ("number", "pointer"):
            raise self._refuse(f"the result of {hook.label}")
        return Function(name, tuple(self._value(names(key), param) for key, param in passed), result, hook)
