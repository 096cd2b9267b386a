"""A NamedTuple in memory."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ..numbers import EeFloat
from ..support.errors import InputError
from ..support.generated_source import Function, listed
from .generator import Step, shifted
from .memory import Block, WorldMemory
from .scalars import Int, ee32
from .types import Part, Scalar, Type

T = TypeVar("T")


class packed(Type[T]):
    """A NamedTuple of like scalars, such as a vector. It is read and written whole, as a value."""

    def __init__(self, cls: type[T], element: Scalar[Any]) -> None:
        self._names: Sequence[str] = cls._fields  # type: ignore[attr-defined]
        super().__init__(cls.__name__, element.size * len(self._names))
        self._class, self._element = cls, element
        self._words = struct.Struct(f"<{len(self._names)}{Int(element.size, False).code}")
        self._bytes = struct.Struct(f"{self.size}s").unpack_from
        self._decode = self._decoder()
        self._remembered = lru_cache(maxsize=256)(self._decode)  # a field is often read again unchanged

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f".{name}", n * self._element.size, self._element) for n, name in enumerate(self._names)]

    def _decoder(self) -> Callable[[bytes], T]:
        count, element = len(self._names), self._element
        code = Function("data", new=object.__new__, EeFloat=EeFloat, make=tuple.__new__, cls=self._class)
        code.add(f"[{listed('word', count)}] = {code.name(self._words.unpack)}(data)")
        for n in range(count):
            ee = f"member{n} = new(EeFloat); member{n}.bits = word{n}"
            code.add(ee if element is ee32 else f"member{n} = {code.name(element.from_word)}(word{n})")
        code.add(f"return make(cls, ({listed('member', count)}))")
        return code.define()

    def get(self, block: Block, offset: int) -> T:
        return self._remembered(self._bytes(block.data, offset)[0])

    def decoder(self, world_memory: WorldMemory) -> Callable[[bytes], T]:
        return self._decode

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, (tuple, list)) or len(value) != len(self._names):
            raise self.misfit(value)
        self._element.set_many(block, offset, value)

    @cached_property
    def setter(self) -> Callable[[Block, int, Any], None]:
        if self._element is not ee32:
            return self.set
        count = len(self._names)
        code = Function("block, offset, value", EeFloat=EeFloat, cls=self._class, pack=self._words.pack_into)
        code.add(
            "if type(value) is cls:",
            f"    [{listed('member', count)}] = value",
            f"    if {''.join(f'type(member{n}) is ' for n in range(count))}EeFloat:",
            f"        return pack(block.data, offset, {listed('member', count, '.bits')})",
            f"{code.name(self.set)}(block, offset, value)",
        )
        return code.define()

    def _default(self) -> list[Step]:
        return self._element[len(self._names)].steps()

    def _custom(self, values: object) -> list[Step]:
        """A tuple gives each member its own range."""
        if not isinstance(values, tuple):
            return super()._custom(values)
        if len(values) != len(self._names):
            raise InputError(f"{self} has {len(self._names)} members, so it cannot take {len(values)} ranges")
        size = self._element.size
        return [step for n, each in enumerate(values) for step in shifted(n * size, self._element.steps(each))]
