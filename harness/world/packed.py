"""A NamedTuple in memory."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

from ..errors import InputError
from ..numbers.ee import bits_of, from_patterns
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
        self._words = struct.Struct(f"<{len(self._names)}{Int(element.size, False).code}")
        self._from_words = from_patterns if element is ee32 else partial(map, element.from_word)
        self._bytes = struct.Struct(f"{self.size}s").unpack_from
        self._value = lru_cache(maxsize=256)(self._decode)  # a vector is often read again unchanged

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f".{name}", n * self._element.size, self._element) for n, name in enumerate(self._names)]

    def _decode(self, data: bytes) -> T:
        return tuple.__new__(self._class, self._from_words(self._words.unpack(data)))  # type: ignore[arg-type,type-var]

    def get(self, block: Block, offset: int) -> T:
        return self._value(self._bytes(block.data, offset)[0])

    def decode(self, stage: Stage, data: bytes) -> T:
        return self._value(data)

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, (tuple, list)) or len(value) != len(self._names):
            raise self.misfit(value)
        if self._element is ee32:
            try:
                return self._words.pack_into(block.data, offset, *map(bits_of, value))
            except TypeError:
                pass  # there are plain numbers among them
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
