"""What a native port sees of a case, in no one language: records, hooks and entry points.

The modules `c` and `rust` write an Interface out as a header. The side that runs the port reads the same Interface.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...declare import params
from ...declare.case import Case
from ...declare.hook import Hook
from ...hooks import Allocator, Call, Free, InlinedRng
from ...libc.file import file
from ...libc.hook import OriginalsOwn
from ...platforms.base import Platform
from ...support.errors import InputError
from ...world.arrays import Counted, chars, flags
from ...world.block import GAP, Block, footprint
from ...world.fixed_array import Array
from ...world.pointers import Pointer
from ...world.scalars import bits, u8, u32
from ...world.types import Part, Scalar, Type

VERSION = 1
"""The version of the way in which a port is called. It is part of every digest."""
ENTRY_PREFIX = "twinrun_"
REORDERED_PREFIX = "game_"
"""It starts the name of a number whose bytes lie in another order in the game's memory than on the host."""
NUMBERS = {f"{sign}{8 * size}": size for sign in "us" for size in (1, 2, 4, 8)} | {"f32": 4, "f64": 8, "ee32": 4}
"""The size of each number type, by name."""
FLOAT_OPERATIONS = {
    **dict.fromkeys(("add", "sub", "mul", "div", "rsqrt", "max", "min"), ("ee32", "ee32", "ee32")),
    "sqrt": ("ee32", "ee32"),
    "from_int": ("ee32", "s32"),
    "to_int": ("s32", "ee32"),
    "compare": ("s32", "ee32", "ee32"),
    **dict.fromkeys(("adda", "suba", "mula"), ("ee_acc", "ee32", "ee32")),
    **dict.fromkeys(("madda", "msuba"), ("ee_acc", "ee_acc", "ee32", "ee32")),
    **dict.fromkeys(("madd", "msub"), ("ee32", "ee_acc", "ee32", "ee32")),
}
"""The arithmetic that is lent to a port on a machine with float models: each result's type, then its operands'."""

_KEYWORDS = """
    _ abstract alignas alignof and and_eq as asm async auto await become bitand bitor bool box break case catch char
    class compl concept const const_cast constexpr continue crate decltype default delete do double dyn dynamic_cast
    else enum errno explicit export extern false final float fn for friend gen goto if impl in inline int let linux long
    loop macro match mod move mut mutable namespace new noexcept not not_eq nullptr operator or or_eq override priv
    private protected pub public ref register reinterpret_cast requires restrict return self Self short signed sizeof
    static static_assert static_cast struct super switch template this throw trait true try type typedef typeid typename
    typeof union unix unsafe unsigned unsized use using virtual void volatile where while xor xor_eq yield NULL
"""
_HEADERS_TYPES = "World Calls Ptr Location PhantomData c_char c_void i8 i16 i32 i64 usize ee_acc"
_HEADERS_CALLS = ["at", "address_of", "locate", "pointer_to", *(f"ee_{name}" for name in FLOAT_OPERATIONS)]
_HEADERS_PARAMETERS = ["calls", "site", "file", "length", "line"]
_DIGEST_DIGITS = 12

Way = Literal["number", "pointer", "data", "inout", "out", "text"]
"""How an argument or a result crosses between the port and its host. All but numbers cross as a pointer."""


@dataclass(frozen=True)
class Shape:
    """A type, as a header declares it."""

    name: str
    """That of a number or a record, "char" or "void". For a pointer in the game's memory, it is that of its word."""
    lengths: tuple[int, ...] = ()
    """The dimensions of an array, outermost first."""
    to: Shape | None = None
    """For a pointer in the game's memory, its target."""


@dataclass(frozen=True)
class Member:
    """A member of a record."""

    name: str
    offset: int
    shape: Shape


@dataclass(frozen=True)
class BitField:
    """Some bits of a record. They are reached through functions, since compilers lay bit fields out as they like."""

    name: str
    offset: int
    first: int
    """Its first bit in the bytes at `offset`. `Interface.high_bits_first` says from which end bits are counted."""
    count: int
    signed: bool


@dataclass(frozen=True)
class Record:
    """A struct, with the layout that it has in the game."""

    name: str
    size: int
    members: tuple[Member, ...]
    """They cover every byte: padding and bit fields lie in arrays of bytes."""
    bit_fields: tuple[BitField, ...]
    alignment: int
    packed: bool


@dataclass(frozen=True)
class Value:
    """An argument or a result."""

    name: str
    way: Way
    shape: Shape
    size: int = 0
    """How many bytes are copied from behind it, if it points at the port's own memory."""
    type: Type[Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Function:
    """A hook that the port calls, or an entry point that it defines."""

    name: str
    parameters: tuple[Value, ...]
    result: Value | None
    hook: Hook | None = field(default=None, repr=False)
    returns_struct: bool = field(default=False, repr=False)
    """Whether its last parameter is where it stores its result, which is a struct."""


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


class Interface:
    """Everything that a header declares for one case."""

    def __init__(self, case: Case, platform: Platform | None = None) -> None:
        self.case = case
        self._platform = platform or case.game.platform
        self.high_bits_first = self._platform.byte_order == "big"
        """Whether the bits of a bit field are counted from the most significant bit of a byte."""
        self.records: list[Record] = []
        """Each comes after those that it holds."""
        self.pointers: dict[Shape, None] = {}
        """The kinds of pointer in the game's memory, as an ordered set."""
        self.reordered: dict[str, tuple[int, ...]] = {}
        """For each number that the host cannot read in place: where its bytes lie, from the least significant up."""
        self.offsets: dict[str, int] = {}
        """Where each field of the world lies in the record `World`. There is junk between them."""
        self.floats = FLOAT_OPERATIONS if self._platform.has_soft_floats else {}
        reordered_names = [REORDERED_PREFIX + name for name in NUMBERS]
        self._type_names = Namespace([*_HEADERS_TYPES.split(), *NUMBERS, *reordered_names])
        self._record_names: dict[Type[Any], str] = {}
        self._alignments = {**NUMBERS, **dict.fromkeys(reordered_names, 1), "char": 1}
        self._pointed_at: list[Type[Any]] = []

        self.world_size = self._lay_out_world()
        hook_names = Namespace(_HEADERS_CALLS)
        ports_hooks = [hook for hook in case.hooks if not isinstance(hook, OriginalsOwn)]
        self.hooks = [self._hook(hook_names(hook.name), hook) for hook in ports_hooks]
        stem = ENTRY_PREFIX + re.sub(r"\W", "_", case.name, flags=re.ASCII)
        self.entries = [
            self._function(stem + suffix, [], routine.result, Namespace())
            for suffix, routine in zip(("", "_first"), case.routines, strict=False)
        ]
        while self._pointed_at:
            self._shape(self._pointed_at.pop(0))
        self.digest = self._digest()
        """It changes whenever a library would have to be built again."""

    def symbol(self, entry: Function) -> str:
        """Return an entry point's name in the library. It has the digest, so that a stale library cannot be called."""
        return f"{entry.name}_{self.digest}"

    def _digest(self) -> str:
        described = repr((VERSION, self.records, self.hooks, self.entries, self.floats))
        if self.reordered or self.high_bits_first:
            described += repr((self.reordered, self.high_bits_first))
        return hashlib.sha256(described.encode()).hexdigest()[:_DIGEST_DIGITS]

    def _refusal(self, what: str) -> InputError:
        return InputError(f"in the case {self.case.name}, {what} has no form for a native port")

    # Types.

    def _lay_out_world(self) -> int:
        """Make the record `World`, and return its size."""
        parts: list[Part] = []
        end = GAP
        for name, declared in self.case.world._fields.items():
            type = declared.type.bound(self._platform)
            self.offsets[name] = end
            parts.append((name, end, type))
            end += footprint(type.size)
        self._add_record("World", end, parts)
        return end

    def _record_name(self, type: Type[Any]) -> str:
        if type not in self._record_names:
            wish = f"{type.items.element}_list" if isinstance(type, Counted) else type.name.rstrip(")")
            self._record_names[type] = self._type_names(wish)
        return self._record_names[type]

    def _target(self, type: Type[Any]) -> Shape:
        """Return the shape that a pointer to a type points at. As in C, that of an array is its first element."""
        while isinstance(type, Array):
            type = type.element
        if not type.size and not type.parts:
            return Shape("u8")
        if isinstance(type, flags) or not type.parts:
            return replace(self._shape(type), lengths=())
        self._pointed_at.append(type)  # A record may point at itself, so it is laid out later.
        return Shape(self._record_name(type))

    def _shape(self, type: Type[Any]) -> Shape:
        """Return the shape of a type as it lies in memory."""
        if isinstance(type, Scalar) and type.name in NUMBERS:
            return Shape(self._stored_number(type))
        if isinstance(type, Pointer):
            pointer = Shape(self._stored_number(type.word), to=self._target(type.target))
            self.pointers[pointer] = None
            return pointer
        if isinstance(type, Array):
            element = self._shape(type.element)
            return Shape(element.name, (type.length, *element.lengths), element.to)
        if isinstance(type, chars):
            return Shape("char", (type.size,))
        if isinstance(type, flags | bits):
            return Shape("u8", (type.size,))
        name = self._record_name(type)
        if name not in self._alignments:
            self._add_record(name, type.size, self._members_of(type))
        return Shape(name)

    def _stored_number(self, type: Scalar[Any]) -> str:
        """Return the name of a number in memory. The type itself is asked in which order it stores its bytes."""
        in_order = bytes(range(1, type.size + 1))
        stored = bytearray(type.size)
        no_world: Any = None
        type.set(Block(no_world, 0, stored), 0, type.from_word(int.from_bytes(in_order, "little")))
        if stored == in_order:
            return type.name
        self.reordered[type.name] = tuple(map(stored.index, in_order))
        return REORDERED_PREFIX + type.name

    def _members_of(self, type: Type[Any]) -> list[Part]:
        if isinstance(type, Counted):
            return [("length", 0, u32.bound(self._platform)), ("items", type.ITEMS_OFFSET, type.items)]
        if isinstance(type, file):
            return [("length_plus_one", 0, u32), ("bytes", u32.size, u8[type.size - u32.size])]
        return [(step.removeprefix("."), offset, part) for step, offset, part in type.parts]

    def _add_record(self, name: str, size: int, parts: list[Part]) -> None:
        names = Namespace()
        named_parts = [(names(wish), offset, type) for wish, offset, type in parts if type.size]
        members: list[Member] = []
        bit_fields: list[BitField] = []
        end = 0

        def pad_to(offset: int) -> None:
            if offset > end:
                members.append(Member(names(f"_at_{end:x}"), end, Shape("u8", (offset - end,))))

        for member, offset, type in sorted(named_parts, key=lambda part: part[1]):
            if isinstance(type, bits):
                bit_fields.append(BitField(member, offset, type.first, type.count, type.low < 0))
                continue
            if offset < end:
                raise self._refusal(f"{name}.{member}, which lies within another field,")
            pad_to(offset)
            members.append(Member(member, offset, self._shape(type)))
            end = offset + type.size
        pad_to(size)
        alignment = max((self._alignments[member.shape.name] for member in members), default=1)
        packed = size % alignment > 0 or any(member.offset % self._alignments[member.shape.name] for member in members)
        self._alignments[name] = 1 if packed else alignment
        self.records.append(Record(name, size, tuple(members), tuple(bit_fields), self._alignments[name], packed))

    # Functions.

    def _value(self, name: str, param: params.Param) -> Value:
        platform = self._platform
        match param:
            case params.Number():
                return Value(name, "number", Shape(param.type.name), type=param.type.bound(platform))
            case params.Text():
                return Value(name, "text", Shape("char"))
            case params.ref() | params.Pointed():
                target = param.pointer.bound(platform).target
                size = target.size if isinstance(param, params.Pointed) else 0
                return Value(name, "pointer", self._target(target), size, target)
            case params.inout():
                return self._pointer_to(name, "inout", param.type)
            case params.data() | params.ByValue():
                return self._pointer_to(name, "data", param.type)
            case params.out():
                return self._pointer_to(name, "out", param.type)
        raise self._refusal(f"the parameter {name}")

    def _pointer_to(self, name: str, way: Way, declared: Type[Any]) -> Value:
        type = declared.bound(self._platform)
        if isinstance(type, Counted):  # Only its elements are stored, and the port's buffer may be just that long.
            return Value(name, way, self._target(type.items), 0, type)
        return Value(name, way, self._target(type), type.size, type)

    def _function(
        self, name: str, parameters: list[tuple[str, params.Param]], result: params.Param | None, names: Namespace
    ) -> Function:
        # The result comes first, since the order in which records are met is part of the digest.
        returned = self._value("result", result) if result else None
        values = [self._value(names(key), param) for key, param in parameters]
        if returned and isinstance(result, params.ByValue):
            values.append(replace(returned, name=names("result"), way="out"))
            return Function(name, tuple(values), None, returns_struct=True)
        return Function(name, tuple(values), returned)

    def _hook(self, name: str, hook: Hook) -> Function:
        block = Value("block", "pointer", Shape("void"))
        match hook:
            case Allocator():
                return Function(name, (self._value("size", params.Number(u32)),), block, hook)
            case Free():
                return Function(name, (block,), None, hook)
            case InlinedRng() if hook.state in self.case.world._fields:
                state = params.as_param(self.case.world._fields[hook.state].type)
                return Function(name, (), self._value("result", state), hook)
            case Call():
                crossing = [
                    (key, param) for key, param in hook.parameters.items() if param.from_caller or param.written
                ]
                function = self._function(name, crossing, hook.result, Namespace(_HEADERS_PARAMETERS))
                if function.result and function.result.way not in ("number", "pointer"):
                    raise self._refusal(f"the result of {hook.label}")
                return replace(function, hook=hook)
        raise self._refusal(f"the hook {hook.label}")
