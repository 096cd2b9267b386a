"""Structs: classes that declare a layout, and whose instances are views of a block."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import specialised
from .accessors import struct_property
from .blame import SourceLine, blame_aim, users_line
from .block import Block
from .fields import Aim, Field, Slotted, aim_of, field_steps, own_fields
from .fixed_array import Repeatable
from .generator import shifted
from .memory_format import DECLARED, MemoryFormat
from .pick import Pick
from .scalars import Int, bits, u8
from .steps import Step
from .types import Bytes, Part
from .views import View

T = TypeVar("T")

_FieldStore = tuple[int, Callable[[Block, int, Any], None], Callable[..., None] | None]
"""A field's offset, its setter and, for an integer, a quicker function that packs it into bytes."""


class Struct(View, metaclass=Slotted):
    """A struct of the game. Subclass it with `size=` and `at(...)` fields. With `given(...)` fields it lays itself out.

    `rest=NOISE` declares the bytes between its fields too, for a routine that copies or clears it whole.
    """

    # A field may have any public name, so everything of Twinrun's own starts with an underscore.
    __slots__ = ("_inner",)
    _inner: dict[str, Any]
    """The views of its fields that have been asked for."""
    _fields: ClassVar[dict[str, Field]]
    """Its fields, inherited ones first."""
    _layout: ClassVar[Layout[Any]]
    """Its type. On a view, this and `_fields` are bound to the view's machine."""

    def __init_subclass__(cls, size: int | None = None, rest: object = None) -> None:
        if "_layout" not in vars(cls):  # A class that serves as the view for another format comes with its layout.
            cls._layout = Layout(_Declaration(cls, own_fields(cls), size, rest, users_line()), DECLARED)
        cls._fields = cls._layout.fields
        if "aim" in cls._fields and callable(vars(cls).get("aim")):
            raise InputError(f"{cls.__name__} has a method `aim` and inherits a field `aim`: rename the field")
        for step, offset, type in cls._layout.parts:
            setattr(cls, step.removeprefix("."), struct_property(cls.__name__ + step, type, offset))

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} is a layout: its instances come from a world or an allocator")

    def aim(self, pick: Pick) -> None:
        """Override this to adjust a freshly generated struct, such as to put a field on a boundary."""

    def randomize(self, pick: Pick) -> None:
        """Generate this struct, which was left ZERO. It is for use in an `aim`."""
        self._layout.cached_filler(None)(self._block, self._offset, pick)

    def clear(self) -> None:
        """Zero every byte, as memset does."""
        self._block.data[self._offset : self._offset + self._layout.size] = bytes(self._layout.size)

    def overwrite(self, other: object) -> None:
        """Take all the values of another struct, as an assignment does in C."""
        self._layout.set(self._block, self._offset, other)

    def __copy__(self) -> Self:
        """Return a struct with the same values, outside the world."""
        data = bytearray(self._block.data[self._offset : self._offset + self._layout.size])
        copied: Self = self._layout.get(Block(self._block.world_memory, 0, data), 0)
        return copied

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self._block.address + self._offset:#x}>"


class _Declaration(NamedTuple):
    """What a Struct's class statement says, from which its layout on each machine follows."""

    cls: type[Struct]
    own_fields: dict[str, Field]
    size: int | None
    rest: object
    declared_at: SourceLine | None


class Layout(Repeatable[T]):
    """The type of a Struct class in one format.

    Sizes and offsets can differ between formats, since a pointer's size does. So can the fields that `rest=` adds.
    """

    is_view = True
    is_addressable = True

    def __init__(self, declaration: _Declaration, format: MemoryFormat) -> None:
        self._declaration = declaration
        self.cls = declaration.cls
        """The class that declares it. Each of its views is an instance of that class."""
        self.fields: dict[str, Field] = {}
        """Its bound fields, inherited ones first. A field that is declared again stays in its place."""
        inherited_size = 0
        for base in reversed(self.cls.__mro__[1:]):
            if "_layout" in vars(base):
                inherited = vars(base)["_layout"].in_format(format)
                self.fields |= inherited.fields
                if base in self.cls.__bases__:
                    inherited_size = max(inherited_size, inherited.size)
        for name, field in declaration.own_fields.items():
            self.fields[name] = self._redeclared(name, field.in_format(format))

        arrangement = _Arrangement(self.cls.__name__, format)
        arrangement.add(self.fields)
        size = arrangement.size(declaration.size, inherited_size)
        super().__init__(self.cls.__name__, size, format)
        if declaration.rest is not None:
            gaps = arrangement.gaps(size, declaration.rest, declaration.declared_at)
            arrangement.add(gaps)
            self.fields |= gaps
        self._arrangement = arrangement

    def _redeclared(self, name: str, field: Field) -> Field:
        """A field that is given, in place of an inherited one that has an offset, stays at that offset."""
        inherited = self.fields.get(name)
        if field.where is not None or inherited is None or inherited.where is None:
            return field
        if field.type.size != inherited.type.size:
            sizes = f"{field.type.size} bytes, and the field that it replaces has {inherited.type.size}"
            raise InputError(f"{self.cls.__name__}.{name} has {sizes}: give it the same type, or an offset with at()")
        return replace(field, where=inherited.where)

    def _make_variant(self, format: MemoryFormat) -> Layout[T]:
        return Layout(self._declaration, format)

    @cached_property
    def parts(self) -> Sequence[Part]:
        return self._arrangement.parts

    @cached_property
    def mask(self) -> int:
        return self._arrangement.mask

    @cached_property
    def _view_class(self) -> Any:
        """The class of its views. A class has the properties of one format, so any other needs a subclass."""
        if self.format == DECLARED:
            return self.cls
        namespace = {"_layout": self, "__module__": self.cls.__module__, "__qualname__": self.cls.__qualname__}
        return Slotted(self.cls.__name__, (self.cls,), namespace)

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = object.__new__(self._view_class)
            view._block = block
            view._offset = offset
            view._inner = {}
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        """Copy a view of this struct, with the bytes between its fields, or else any object that has the fields."""
        if type(value) is self._view_class:
            source = value._block.data[value._offset : value._offset + self.size]
            block.data[offset : offset + self.size] = bytes(source)
            return
        read_fields, stores = self._copier
        data = block.data
        try:
            for (start, store, pack_integer), member in zip(stores, read_fields(value), strict=False):
                if pack_integer:
                    pack_integer(data, offset + start, member)
                else:
                    store(block, offset + start, member)
        except (AttributeError, DoesNotFit, struct.error):
            self._name_the_misfit(block, offset, value)
            raise

    @cached_property
    def _copier(self) -> tuple[Callable[[object], Any], list[_FieldStore]]:
        """A function that reads all of an object's fields, and the way to store each."""
        # `attrgetter` gives a tuple only for two names or more, so it is asked for two that every object has.
        read_fields = attrgetter(*self.fields, "__class__", "__class__")
        stores: list[_FieldStore] = []
        for _, offset, type in self.parts:
            stores.append((offset, type.setter, type.pack_into if isinstance(type, Int) else None))
        return read_fields, stores

    def _name_the_misfit(self, block: Block, offset: int, value: object) -> None:
        """Copy the fields again through the view, whose error names the field."""
        for name in self.fields:
            if not hasattr(value, name):
                raise DoesNotFit(f"{value!r:.80} has no `{name}`, which {self} has") from None
            setattr(self.get(block, offset), name, getattr(value, name))

    def _default(self) -> list[Step]:
        steps: list[Step] = []
        for name, (_, offset, type) in zip(self.fields, self.parts, strict=True):
            own_steps = field_steps(self.name, self.fields, name, partial(self._sibling_bytes, offset))
            steps += shifted(offset, own_steps, type.name)
        if self.aim:
            steps.append(self._aim_step(self.aim))
        return steps

    def _sibling_bytes(self, own_offset: int, block: Block, offset: int, name: str) -> Bytes:
        other_offset, other = self._parts_by_step[f".{name}"]
        start = offset - own_offset + other_offset
        return block.data[start : start + other.size]

    @property
    def aim(self) -> Aim | None:
        """The class's method `aim`, unless it has only the one that does nothing."""
        method = aim_of(self.cls)
        return None if method is Struct.aim else method

    def _aim_step(self, method: Aim) -> Step:
        @specialised
        def aim(block: Block, offset: int, pick: Pick) -> None:
            try:
                method(self.get(block, offset), pick)
            except Exception as error:
                blame_aim(self.name, error)

        return Step(0, aim)


class _Arrangement:
    """Places the fields of a struct, and refuses those that overlap or do not fit."""

    def __init__(self, struct_name: str, format: MemoryFormat) -> None:
        self._struct_name = struct_name
        self._format = format
        self._end = 0
        self.parts: list[Part] = []
        self.mask = 0

    def add(self, fields: dict[str, Field]) -> None:
        """Place bound fields. One that is given follows all the earlier ones."""
        for name, field in fields.items():
            offset = self._end if field.where is None else field.where
            if not isinstance(offset, int) or offset < 0:
                raise InputError(f"{self._struct_name}.{name} needs an offset, not {offset!r}")
            mask = field.type.mask << 8 * offset
            if self.mask & mask:
                raise self._refusal(f"{self._struct_name}.{name} overlaps another field")
            self.mask |= mask
            self.parts.append((f".{name}", offset, field.type))
            self._end = max(self._end, offset + field.type.size)

    def size(self, declared_size: int | None, inherited_size: int) -> int:
        """Return the struct's size."""
        if declared_size is None:
            return max(self._end, inherited_size)
        if self._end > declared_size:
            raise self._refusal(
                f"the fields of {self._struct_name} end at {self._end:#x}, past its size of {declared_size:#x}"
            )
        return declared_size

    def _refusal(self, problem: str) -> InputError:
        if self._format.pointer_size != DECLARED.pointer_size:
            problem += f", as pointers have {self._format.pointer_size} bytes on this machine"
        return InputError(problem)

    def gaps(self, size: int, values: object, declared_at: SourceLine | None) -> dict[str, Field]:
        """Return a field for each run of undeclared bytes, and then for each run of undeclared bits within a byte."""
        masks = self.mask.to_bytes(size, "little")
        fields = {}
        for run in re.finditer(b"\0+", masks):
            fields[f"rest_{run.start():x}"] = Field(run.start(), u8[len(run[0])], values, declared_at)
        for byte in re.finditer(b"[^\0\xff]", masks):
            digits = f"{byte[0][0]:08b}"
            if self._format.byte_order == "little":  # Bit 0 is then the last digit.
                digits = digits[::-1]
            for run_of_bits in re.finditer("0+", digits):
                first = run_of_bits.start()
                type = bits(first, len(run_of_bits[0]))
                fields[f"rest_{byte.start():x}_{first}"] = Field(byte.start(), type, values, declared_at)
        return {name: field.in_format(self._format) for name, field in fields.items()}
