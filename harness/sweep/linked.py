"""What must be known of some code to run it in worlds that are made on demand.

A sweep knows this of a `declare.pairs.Pair`, and `twinrun new` of one routine in a whole program.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ..declare.pairs import Callee, PairKey, Place
from ..declare.program import Program
from ..header.model import CType
from ..image.objects.debug import SourceLine
from ..signatures.signature import FunctionSignature

Sites = tuple[int | None, int | None]
"""The code pointers to one call in the original and in the rebuilt code, where they are known."""


class Version(Protocol):
    """One version of a function, in a program that can run it. `declare.pairs.Version` describes each member."""

    entry: int
    span: range

    @property
    def program(self) -> Program:
        """The program to run it in."""

    @property
    def skipped(self) -> Mapping[int, Callee]:
        """The callees that do not run, by their addresses."""

    def source_line(self, pointer: int) -> SourceLine | None:
        """Return the file and the line that an instruction was compiled from, if they are known."""


class Linked(Protocol):
    """The versions of a function, and the data around them. `declare.pairs.Pair` describes each member."""

    key: PairKey

    @property
    def original(self) -> Version:
        """The version that the worlds are made for."""

    @property
    def rebuilt(self) -> Version:
        """The version that is compared with it. A function that stands alone gives the original again."""

    @property
    def doubts(self) -> Sequence[str]:
        """The reasons why the versions' addresses may not agree."""

    @property
    def places(self) -> Sequence[Place]:
        """The data that is known to be referred to."""

    def place(self, address: int) -> Place | None:
        """Return what lies at an address, if that is known."""


class SignatureSource(Protocol):
    """Knows the signatures and types around the kind of `Linked` that it is made for, as `signatures.builds` does."""

    def of_function(self, pair: Any) -> FunctionSignature:
        """Return the signature by which to call the function."""

    def of_call(self, pair: Any, callee: Callee | None, sites: Sites) -> FunctionSignature:
        """Return what one call passes and gets back."""

    def locals(self, pair: Any, side: int) -> list[range]:
        """Return where one version has its variables, from the stack pointer before its call, if that is known."""

    def variable(self, pair: Any, name: str) -> CType | None:
        """Return the type of a global, if it is known."""
