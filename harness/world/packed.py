"""A NamedTuple in memory."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ..compiled import Function, listed
from ..errors import InputError
from ..numbers.ee import EeFloat
from .scalars import Int, ee32
from .stage import Block, Stage
from .steps import Step, shifted
from .types import Part, Scalar, Type

T = TypeVar("T")


class packed(Type[T]):
    """A NamedTuple of like scalars, such as a vector. It is read and written whole, as a value."""

    def __init__(self, cls: Callable[..., T], element: Scalar[Any]) -> None:
        self._names: Sequence[str] = cls._fields  # type: ignore[attr-defined]
        super().__init__(cls.__name__, element.size * len(self._names))
        self._class, self._element = cls, element
        self._bytes = struct.Struct(f"{self.size}s").unpack_from
        self._value = lru_cache(maxsize=256)(self._decoder())  # a vector is often read again unchanged
        self._store_ee = self._ee_encoder() if element is ee32 else None

    def _decoder(self) -> Callable[[bytes], T]:
        count, element = len(self._names), self._element
        decode = Function("data", new=object.__new__, EeFloat=EeFloat, make=tuple.__new__, cls=self._class)
        decode.add(f"[{listed('word', count)}] = {decode.name(self._words.unpack)}(data)")
        for n in range(count):
            ee = f"member{n} = new(EeFloat); member{n}.bits = word{n}"
            decode.add(ee if element is ee32 else f"member{n} = {decode.name(element.from_word)}(word{n})")
        decode.add(f"return make(cls, ({listed('member', count)}))")
        return decode.define()

    def _ee_encoder(self) -> Callable[[Any, int, Any], bool]:
        """It returns False, and stores nothing, if there are plain numbers among the members."""
        count, store = len(self._names), Function("data, offset, value", EeFloat=EeFloat, pack=self._words.pack_into)
        store.add(f"[{listed('member', count)}] = value")
        store.add(*(f"if type(member{n}) is not EeFloat: return False" for n in range(count)))
        store.add(f"pack(data, offset, {listed('member', count, '.bits')})", "return True")
        return store.define()

    @cached_property
    def _words(self) -> struct.Struct:
        return struct.Struct(f"<{len(self._names)}{Int(self._element.size, False).code}")

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f".{name}", n * self._element.size, self._element) for n, name in enumerate(self._names)]

    def get(self, block: Block, offset: int) -> T:
        return self._value(self._bytes(block.data, offset)[0])

    def decode(self, stage: Stage, data: bytes) -> T:
        return self._value(data)

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, (tuple, list)) or len(value) != len(self._names):
            raise self.misfit(value)
        if not (self._store_ee and self._store_ee(block.data, offset, value)):
            self._element.set_many(block, offset, value)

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
