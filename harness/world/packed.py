"""NamedTuples in memory, such as vectors."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ..numbers import EeFloat
from ..support.errors import InputError
from .block import Block, ObjectMemory
from .fixed_array import Array, Repeatable
from .generator import shifted
from .memory_format import MemoryFormat
from .scalars import Ee, Int
from .steps import Step
from .types import Part, Scalar

T = TypeVar("T")

_LANES = 4
"""The length of the PS2's own vectors, which are read and written with no loop."""

_new_object = object.__new__
_new_tuple = tuple.__new__


class packed(Repeatable[T]):
    """A NamedTuple whose members are numbers of one type. It is read and written whole, as a value."""

    def __init__(self, cls: type[T], element: Scalar[Any]) -> None:
        self._names: Sequence[str] = cls._fields  # type: ignore[attr-defined]
        super().__init__(cls.__name__, element.size * len(self._names), element.format)
        self.cls: Any = cls
        self._element = element
        self._words = Int(element.size, False, element.format).row_codec(len(self._names))
        self._copy_bytes = struct.Struct(f"{self.size}s").unpack_from
        self._decode = self._ee_decoder() if isinstance(element, Ee) else self._decode_any
        self._decode_again = lru_cache(maxsize=256)(self._decode)  # A field is often read again unchanged.

    def _make_variant(self, format: MemoryFormat) -> packed[T]:
        return packed(self.cls, self._element.in_format(format))

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f".{name}", n * self._element.size, self._element) for n, name in enumerate(self._names)]

    def _decode_any(self, data: bytes) -> Any:
        element = self._element
        words = [element.word_in(data[start : start + element.size]) for start in range(0, self.size, element.size)]
        return _new_tuple(self.cls, map(element.from_word, words))

    def _ee_decoder(self) -> Callable[[bytes], Any]:
        """PS2 games pass vectors all the time, so this makes their `EeFloat`s without a call for each."""
        cls = self.cls
        unpack = self._words.unpack

        def decode(data: bytes) -> Any:
            members = []
            for word in unpack(data):
                member = _new_object(EeFloat)
                member.bits = word
                members.append(member)
            return _new_tuple(cls, members)

        def decode_four(data: bytes) -> Any:
            x, y, z, w = members = (
                _new_object(EeFloat),
                _new_object(EeFloat),
                _new_object(EeFloat),
                _new_object(EeFloat),
            )
            x.bits, y.bits, z.bits, w.bits = unpack(data)
            return _new_tuple(cls, members)

        return decode_four if len(self._names) == _LANES else decode

    def get(self, block: Block, offset: int) -> T:
        value: T = self._decode_again(self._copy_bytes(block.data, offset)[0])
        return value

    def decoder(self, world_memory: ObjectMemory) -> Callable[[bytes], T]:
        return self._decode

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, (tuple, list)) or len(value) != len(self._names):
            raise self.misfit(value)
        self._element.set_many(block, offset, value)

    @cached_property
    def setter(self) -> Callable[[Block, int, Any], None]:
        if not isinstance(self._element, Ee):
            return self.set
        cls = self.cls
        pack_into = self._words.pack_into

        def store_ee_floats(block: Block, offset: int, value: Any) -> None:
            if type(value) is not cls:
                return self.set(block, offset, value)
            words = []
            for member in value:
                if type(member) is not EeFloat:
                    return self.set(block, offset, value)
                words.append(member.bits)
            return pack_into(block.data, offset, *words)

        def store_four(block: Block, offset: int, value: Any) -> None:
            if type(value) is cls:
                x, y, z, w = value
                if type(x) is type(y) is type(z) is type(w) is EeFloat:
                    return pack_into(block.data, offset, x.bits, y.bits, z.bits, w.bits)
            return self.set(block, offset, value)

        return store_four if len(self._names) == _LANES else store_ee_floats

    def _default(self) -> list[Step]:
        return Array(self._element, len(self._names)).steps()

    def _custom(self, values: object) -> list[Step]:
        """A tuple gives each member its own range."""
        if not isinstance(values, tuple):
            return super()._custom(values)
        if len(values) != len(self._names):
            raise InputError(f"{self} has {len(self._names)} members, so it cannot take {len(values)} ranges")
        steps = []
        for (_, offset, element), own_range in zip(self.parts, values, strict=True):
            steps += shifted(offset, element.steps(own_range), element.name)
        return steps
