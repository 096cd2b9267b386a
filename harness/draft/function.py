"""One routine of a whole program, in the form in which a sweep's sides take a function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..declare.pairs import Callee, PairKey, Place
from ..declare.program import Program
from ..header.model import CType
from ..platforms.base import Platform
from ..signatures.signature import FunctionSignature
from ..sweep.function import Function
from ..sweep.inputs import Input, Source
from ..sweep.linked import Sites
from ..sweep.operands import Interface, interface_of
from ..sweep.territory import with_territory
from .known import Knowledge
from .model import SkippedCallee
from .skipping import CallPlanner


class _LoneRoutine:
    """Stands for a linked pair, for both of its versions, and for the source of their signatures."""

    doubts: Sequence[str] = ()
    places: Sequence[Place] = ()
    skipped: Mapping[int, Callee] = {}

    def __init__(self, planner: CallPlanner, signature: FunctionSignature):
        self.program: Program = planner.program
        self.entry = planner.entry
        self.span = planner.span
        name = self.program.where(self.entry)
        self.key = PairKey(name, name, "", len(self.span), None, None)
        self.original = self.rebuilt = self
        self._signature = signature

    def source_line(self, pointer: int) -> None:
        return None

    def place(self, address: int) -> Place | None:
        symbol = self.program.routine(address)
        if symbol is None or not 0 <= address - symbol.start < symbol.size:
            return None
        span = range(symbol.start, symbol.start + symbol.size)
        return Place(symbol.name, span, "function" if symbol.kind == "code" else "variable", is_sized=True)

    def of_function(self, pair: object) -> FunctionSignature:
        return self._signature

    def of_call(self, pair: object, callee: Callee | None, sites: Sites) -> FunctionSignature:
        raise AssertionError("a LoneFunction knows its own calls")

    def variable(self, pair: object, name: str) -> CType | None:
        return None

    def locals(self, pair: object, side: int) -> list[range]:
        return []


class LoneFunction(Function):
    """A routine with no rebuilt version. Its callees take and return just what their drafted hooks will."""

    def __init__(self, planner: CallPlanner, signature: FunctionSignature, known: Knowledge | None) -> None:
        self._known = known
        routine = _LoneRoutine(planner, signature)
        super().__init__(routine, routine)
        self.platform = _as_in_a_case(planner.program.platform)
        self.planner = planner
        self._interfaces: dict[str, Interface] = {}
        self.callees: dict[str, SkippedCallee] = {}
        """The skipped callees, by the names that they have in runs."""

    def _whole_of(self, input: Input) -> tuple[CType | None, int]:
        if input.source is not Source.MEMORY or input.base is not None:
            return super()._whole_of(input)
        wholes = self._known.globals_at(input.offset, only_trusted=True) if self._known else []
        return (wholes[0].type, input.offset - wholes[0].start) if wholes else (None, 0)

    def add(self, name: str, callee: SkippedCallee) -> None:
        """Say what is called under a name."""
        self.callees[name] = callee
        interface = self._interfaces[name] = interface_of(callee.signature, self.platform)
        for operand in (*interface.arguments, *interface.results):
            self._operands[f"{name}.{operand.name}"] = operand

    def call(self, name: str, callee: Callee | None, sites: Sites) -> Interface:
        if name not in self._interfaces:
            self.add(name, self.planner.behind_pointer(sites[0]))
        return self._interfaces[name]


def _as_in_a_case(platform: Platform) -> Platform:
    """Add a sweep's memory to a platform, but keep the real devices, since a case runs with those."""
    return with_territory(replace(platform, hardware=()))
