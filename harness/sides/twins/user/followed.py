"""Stand-ins for the dictionaries, sets and bytearrays that the user's code makes during a run.

The real ones pin each symbolic key or byte. A stand-in instead decides which of its keys a new one equals, and keeps
its bytes as terms. For anything else that is asked of it, it pins what it holds and becomes the real thing inside.
None is a subclass of the real class, because C code would then read its contents without telling it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, MutableMapping, ValuesView
from typing import Any, ClassVar

from ....symbolic import Number, Symbolic, pin
from ....world.symbolic.strings import symbolic_bytes
from . import containers
from .containers import byte_numbers, is_basic, is_symbolic_key
from .kinds import Followed, real
from .nans import doubt_search
from .trials import has_effect


def _on_the_real_one(operation: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: _Container, *others: Any) -> Any:
        operands = [self.real(), *map(real, others)]
        return operation(*reversed(operands)) if is_reflected else operation(*operands)

    return method


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def method(self: _Container, other: Any) -> Any:
        operation(self.real(), real(other))
        return self

    return method


class _Container(Followed):
    """What the stand-ins have in common: whatever a subclass does not follow is left to the real container."""

    REAL: ClassVar[type]
    __hash__ = None  # type: ignore[assignment]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.REAL

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self.REAL, name):
            raise AttributeError(f"'{self.REAL.__name__}' object has no attribute '{name}'")
        return getattr(self.real(), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.REAL, (self.real(),)

    __eq__ = _on_the_real_one(operator.eq)
    __ne__ = _on_the_real_one(operator.ne)
    __lt__, __gt__ = _on_the_real_one(operator.lt), _on_the_real_one(operator.gt)
    __le__, __ge__ = _on_the_real_one(operator.le), _on_the_real_one(operator.ge)
    __or__, __ror__ = _on_the_real_one(operator.or_), _on_the_real_one(operator.or_, is_reflected=True)
    __and__, __rand__ = _on_the_real_one(operator.and_), _on_the_real_one(operator.and_, is_reflected=True)
    __xor__, __rxor__ = _on_the_real_one(operator.xor), _on_the_real_one(operator.xor, is_reflected=True)
    __sub__, __rsub__ = _on_the_real_one(operator.sub), _on_the_real_one(operator.sub, is_reflected=True)
    __add__, __radd__ = _on_the_real_one(operator.add), _on_the_real_one(operator.add, is_reflected=True)
    __mul__ = __rmul__ = _on_the_real_one(operator.mul)
    __ior__, __iand__, __ixor__ = map(_in_place, (operator.ior, operator.iand, operator.ixor))
    __isub__, __iadd__, __imul__ = map(_in_place, (operator.isub, operator.iadd, operator.imul))
    __iter__ = _on_the_real_one(iter)
    __reversed__ = _on_the_real_one(reversed)
    __repr__ = _on_the_real_one(repr)
    __delitem__ = _on_the_real_one(operator.delitem)


class _Keys:
    """The keys of a dictionary or a set, in the order in which they came. It is known that no two are equal."""

    def __init__(self) -> None:
        self.keys: list[Any] = []
        self._plain: dict[Any, int] = {}
        self._symbolic: list[int] = []

    @property
    def are_plain(self) -> bool:
        """Whether none of the keys is symbolic."""
        return not self._symbolic

    def position(self, key: Any) -> int | None:
        """Decide which of the keys equals this one."""
        doubt_search(key, self.keys)
        is_symbolic = is_symbolic_key(key)
        if not is_symbolic and key in self._plain:
            return self._plain[key]
        for position in range(len(self.keys)) if is_symbolic else self._symbolic:
            if containers.same_member(key, self.keys[position]):
                return position
        return None

    def add(self, key: Any) -> None:
        """Add a key that equals none of the others."""
        if is_symbolic_key(key):
            self._symbolic.append(len(self.keys))
        else:
            self._plain[key] = len(self.keys)
        self.keys.append(key)


class _Keyed(_Container):
    """A dictionary or a set. It is followed only until a key comes whose comparison would run the user's code."""

    def __init__(self) -> None:
        self._keys = _Keys()
        self._real: Any = None

    def _follows(self, key: Any) -> bool:
        return self._real is None and is_basic(key)

    def __len__(self) -> int:
        return len(self._keys.keys if self._real is None else self._real)

    def has(self, key: Any) -> Any:
        """Return `key in self`, with no decision if that can be helped."""
        if self._follows(key):
            return containers.contains(self._keys.keys, key)
        return containers.contains(self.real(), key)

    def __contains__(self, key: Any) -> bool:
        return bool(self.has(key))


class FollowedSet(_Keyed):
    """Stands in for `set`. The order of a real one depends on its members' values, so going through it pins them."""

    REAL = set

    def __init__(self, members: Iterable[Any] = (), /) -> None:
        super().__init__()
        for member in members:
            self.add(member)

    def real(self) -> Any:
        if self._real is None:
            has_effect()
            self._real = set(self._keys.keys)
        return self._real

    def add(self, member: Any, /) -> None:
        """Add a member, unless it equals one that is there."""
        if not self._follows(member):
            self.real().add(member)
        elif self._keys.position(member) is None:
            self._keys.add(member)


class FollowedDict(_Keyed):
    """Stands in for `dict`."""

    REAL = dict

    def __init__(self, items: Iterable[tuple[Any, Any]] = (), /) -> None:
        super().__init__()
        self._values: list[Any] = []
        for key, value in items:
            self[key] = value

    def real(self) -> Any:
        if self._real is None:
            has_effect()
            self._real = self._as_dict()
        return self._real

    def _as_dict(self) -> dict[Any, Any]:
        return dict(zip(self._keys.keys, self._values, strict=True))

    def get(self, key: Any, default: Any = None, /) -> Any:
        """Return the value of a key, or the default."""
        if not self._follows(key):
            return containers.lookup(self.real(), key, default)
        if self._keys.are_plain and is_symbolic_key(key):
            return containers.lookup(self._as_dict(), key, default)
        position = self._keys.position(key)
        return default if position is None else self._values[position]

    def __getitem__(self, key: Any) -> Any:
        if not self._follows(key):
            return containers.item(self.real(), key)
        if self._keys.are_plain and is_symbolic_key(key):
            return containers.item(self._as_dict(), key)
        position = self._keys.position(key)
        if position is None:
            raise KeyError("a key that is not there")
        return self._values[position]

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self._follows(key):
            self.real()[key] = value
            return
        position = self._keys.position(key)
        if position is None:
            self._keys.add(key)
            self._values.append(value)
        else:
            self._values[position] = value

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        """Return the value of a key, which is first given the default if it has none."""
        if key not in self:
            self[key] = default
        return self[key]

    def __iter__(self) -> Iterator[Any]:
        """The order of a dictionary is that in which its keys came, whatever their values."""
        count = len(self)
        for key in list(self._keys.keys) if self._real is None else self._real:
            yield key
            if len(self) != count:
                raise RuntimeError("dictionary changed size during iteration")

    def keys(self) -> Any:
        """Return a live view of the keys."""
        return KeysView(self)

    def items(self) -> Any:
        """Return a live view of the keys and values."""
        return ItemsView(self)

    def values(self) -> Any:
        """Return a live view of the values."""
        return ValuesView(self)


class FollowedBytearray(_Container):
    """Stands in for `bytearray`."""

    REAL = bytearray

    def __init__(self, pieces: Iterable[Number]) -> None:
        self._pieces: Any = list(pieces)
        """A list of numbers, or the real bytearray once there is one."""

    def real(self) -> Any:
        if type(self._pieces) is list:
            has_effect()
            self._pieces = bytearray(map(pin, self._pieces))
        return self._pieces

    def string(self) -> Any:
        """Return the bytes as they are now."""
        return symbolic_bytes(self._pieces)

    def __bytes__(self) -> bytes:
        return bytes(self.real())

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[Number]:
        position = 0
        while position < len(self._pieces):
            yield self._pieces[position]
            position += 1

    def __contains__(self, part: Any) -> bool:
        return real(part) in self.string()

    def __eq__(self, other: object) -> Any:
        return self.string() == (other.string() if type(other) is FollowedBytearray else other)

    def __ne__(self, other: object) -> Any:
        return self.string() != (other.string() if type(other) is FollowedBytearray else other)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return FollowedBytearray(self._pieces[index])
        return containers.item(self._pieces, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is slice and isinstance(value, int | str):
            self.real()[index] = value
        elif type(index) is slice:
            self._pieces[index] = byte_numbers(value)
        else:
            containers.set_item(self._pieces, index, *byte_numbers([value]))

    def append(self, piece: Any, /) -> None:
        """Add one byte."""
        self._pieces.extend(byte_numbers([piece]))

    def extend(self, pieces: Any, /) -> None:
        """Add some bytes."""
        self._pieces.extend(byte_numbers(pieces))

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        if not isinstance(other, bytes | bytearray):
            return NotImplemented
        self.extend(other)
        return self


def new_set(members: Iterable[Any] = (), /) -> Any:
    """Stand in for `set`."""
    if isinstance(members, set | frozenset | dict):  # Their hashes are known, and the copy's order depends on them.
        return set(real(members))
    return FollowedSet(members)


def new_dict(*arguments: Any, **named: Any) -> Any:
    """Stand in for `dict`."""
    return dict(*map(real, arguments), **named) if arguments or named else FollowedDict()


def new_bytearray(source: Any = 0, /, *options: Any) -> Any:
    """Stand in for `bytearray`."""
    if options or isinstance(source, str):
        return bytearray(*map(containers.pinned, (source, *options)))
    if isinstance(source, int | Symbolic):
        return FollowedBytearray(bytes(source))
    return FollowedBytearray(byte_numbers(source))


MutableMapping.register(FollowedDict)  # `match` does not ask an object for its class.
