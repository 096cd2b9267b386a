"""What a machine has at fixed addresses before any program is loaded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple


class BuiltInName(NamedTuple):
    """A symbol that every program for a machine has."""

    name: str
    address: int
    size: int
    kind: Literal["code", "data"] = "data"
    layout: str = ""
    """The struct in `harness` that a case declares it with, if there is one."""
    protocol: str = ""
    """The full name of the type by which a port knows that struct."""
    register: str = ""
    """The CPU's register that it stands for, if that is kept in memory only after `Machine.declare` asks for it."""


@dataclass(frozen=True)
class BuiltIn:
    """A machine's firmware, and its *lasting registers*.

    A lasting register is one in which a routine finds what an earlier routine has left, though no calling convention
    names it. The machine keeps each in memory, at an address that no load or store of the guest reaches. It is then
    like any global: a world declares it, both sides' values are compared, a sweep varies it and the solver follows it.
    Its region has no `direct` access, and `is_latch`.
    """

    names: tuple[BuiltInName, ...] = ()
    segments: tuple[tuple[int, bytes], ...] = ()
    """The bytes that are always there, each stretch with its address. A sweep does not vary them."""
    lasting: range = range(0)
    """The addresses of the lasting registers."""
