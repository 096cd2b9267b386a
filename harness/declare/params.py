"""The kinds of parameter and result that a hook or a routine can declare, as plain data.

A number type, a struct or a `ptr(T)` can be declared as it is. The classes with lower-case names are for the other
things that an argument can be. Each side binds these declarations to its own memory, in `sides/bound_params.py`.
"""

from __future__ import annotations

from typing import Any

from ..support.errors import InputError
from ..world.arrays import Counted
from ..world.packed import packed
from ..world.pointers import Pointer, ptr
from ..world.structs import Layout
from ..world.types import Scalar, Type, as_type


class Param:
    """One parameter of a hook, or the result of a hook or a routine."""

    from_caller = True
    """Whether the port passes it, and an answer receives it."""
    written: Type[Any] | None = None
    """The type of the value that the hook's answer stores through it, if it stores one."""


class Number(Param):
    """A number, which is compared by its value."""

    def __init__(self, type: Scalar[Any]) -> None:
        self.type = type


class ByValue(Param):
    """A struct that is passed or returned whole. It is compared by its fields, and its padding is left out."""

    def __init__(self, type: Type[Any]) -> None:
        _refuse_lists_of_varying_length(type, "a struct that is passed by value")
        if not type.size:
            raise InputError(f"{type} has no bytes, so it cannot be passed by value: declare its fields")
        self.type = type


class ref(Param):
    """A pointer that is compared by which object it points at, and not by the fields there."""

    def __init__(self, target: Any) -> None:
        self.pointer: Pointer[Any] = target if isinstance(target, Pointer) else ptr(target)


class Pointed(Param):
    """What a plain `ptr(T)` parameter declares: it is compared by which object it points at, and by the fields there.

    A local variable of the caller's is no object of the world, so only its fields are compared.
    """

    def __init__(self, pointer: Pointer[Any]) -> None:
        self.pointer = pointer


class data(Param):
    """A pointer that is compared by the fields behind it alone. The port passes a value."""

    def __init__(self, type: Any) -> None:
        self.type: Type[Any] = as_type(type)
        _refuse_lists_of_varying_length(self.type, "what a hook reads through a pointer")


class inout(data):
    """As `data`, and the answer then stores a value through it. The port gets that value as a result."""

    def __init__(self, type: Any) -> None:
        super().__init__(type)
        self.written = self.type


class out(Param):
    """A pointer that the answer stores a value through. The port passes none, and gets the value as a result.

    For `up_to(most, T)`, the elements that the answer gives are stored, and nothing else.
    """

    from_caller = False

    def __init__(self, type: Any) -> None:
        self.type: Type[Any] = as_type(type)
        self.written = self.type
        for _, _, part in self.type.parts:
            _refuse_lists_of_varying_length(part, "a part of what a hook stores")


class Text(Param):
    """A pointer to a C string, which Python code sees as a `str`."""


class text_at(Text):
    """A pointer to a string object, which has a pointer to its C string at `offset`."""

    def __init__(self, offset: int) -> None:
        self.offset = offset


class Unused(Param):
    """An integer argument that is not compared. The port leaves it out.

    If the callee reads it, the case must give a reason, as `unused("why")`.
    """

    from_caller = False

    def __init__(self, why: str = "") -> None:
        self.why = why

    def __call__(self, why: str) -> Unused:
        """Return the same declaration with a reason, which reports show."""
        return Unused(checked_reason(why, 'unused("why it need not be compared")', may_be_empty=False))


def checked_reason(why: object, form: str, may_be_empty: bool = True) -> str:
    """Return a reason, or raise InputError if it says nothing. `form` shows how to write one."""
    if isinstance(why, str) and (why.strip(". ") or (may_be_empty and not why)):
        return why
    raise InputError(f"{why!r:.40} is no reason: write {form}")


text: Param = Text()
unused = Unused()


def _refuse_lists_of_varying_length(type: Type[Any], role: str) -> None:
    """An `up_to` list starts with a length of Twinrun's own making, which the game's memory does not have."""
    if isinstance(type, Counted):
        raise InputError(f"{role} cannot be `{type}`, which no game has in memory: use an array of fixed length")
    for part in {part for _, _, part in type.parts}:
        _refuse_lists_of_varying_length(part, role)


def is_struct(type: Type[Any]) -> bool:
    """Say whether a type is one that C passes by value as a struct."""
    return isinstance(type, Layout | packed)


def as_param(declared: object) -> Param:
    """Return the parameter that a declaration stands for, or raise InputError."""
    if isinstance(declared, Param):
        return declared
    if isinstance(declared, Scalar):
        return Number(declared)
    if isinstance(declared, Pointer):
        return Pointed(declared)
    layout = getattr(declared, "_layout", declared)
    if isinstance(layout, Type) and is_struct(layout):
        return ByValue(layout)
    raise InputError(f"{declared!r} cannot be passed by value: use a number type, a Struct, ptr(...) or data(...)")


def as_result(declared: object) -> Param | None:
    """Return the result that `returns=` stands for. A pointer is compared as `ref` is."""
    if declared is None:
        return None
    if isinstance(declared, Pointer):
        return ref(declared)
    result = as_param(declared)
    if result.written or not result.from_caller:
        raise InputError("out(...), inout(...) and `unused` are for parameters, so `returns` cannot be one of them")
    return result
