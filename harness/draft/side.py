"""Runs a routine as a sweep does, except where the drafted case will run it otherwise."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from ..declare.pairs import Callee
from ..header.model import CType
from ..machine.memory import PAGE
from ..sweep.frames import Frame
from ..sweep.helpers import DividesByZero, Model
from ..sweep.inputs import Input
from ..sweep.paging import Variables
from ..sweep.side import ORIGINAL, FunctionSide
from ..sweep.study import SHORT_BUDGET
from ..sweep.territory import ARENA, STACK, is_hardware
from .function import LoneFunction
from .model import CALLS_FOR_A_CHANGE, SkippedCallee

_LARGEST_ROUTINE = 0x4000
_STEPS_TO_A_JUMP = 4


class CaseVariables(Variables):
    """All plain memory varies that the file leaves empty. Of the rest, only those bytes do that have been `added`."""

    def __init__(self, function: LoneFunction) -> None:
        super().__init__(function.pair, function.pair.original)
        program = function.pair.original.program
        self._platform = platform = program.platform
        segments = (*program.image.segments, *platform.built_in.segments)
        self._preset = [range(platform.fold(start), platform.fold(start) + len(data)) for start, data in segments]
        self._is_preset: dict[int, bool] = {}
        self.added: set[int] = set()
        """The addresses of variables among the file's bytes and the hardware registers."""

    def mask(self, page: int) -> bytes:
        if is_hardware(self._platform, page):
            return bytes(PAGE)
        mask = bytearray(b"\xff" * PAGE)
        for span in self._preset:
            first, end = max(span.start, page), min(span.stop, page + PAGE)
            if first < end:
                mask[first - page : end - page] = bytes(end - first)
        return bytes(mask)

    def is_preset(self, address: int) -> bool:
        """Say whether a byte is the file's or a device's, so that no page of a world fills it."""
        if address in ARENA:
            return False
        if address not in self._is_preset:
            is_loaded = any(address in span for span in self._preset)
            self._is_preset[address] = is_loaded or is_hardware(self._platform, address)
        return self._is_preset[address]

    def holds(self, address: int, size: int = 1) -> bool:
        if address in STACK:
            return False
        return address in self.added or not self.is_preset(address)


@dataclass
class CaseFrame(Frame):
    """A frame in which a callee overwrites no more of a local than its hook will."""

    sizes: dict[int, int] = field(default_factory=dict)
    """For a local that the routine has set itself, how many of its bytes a callee may change."""

    def sure_size(self, address: int, pointee: CType | None) -> int:
        if address in self.sizes:
            return self.sizes[address]
        return super().sure_size(address, pointee)


class CaseSide(FunctionSide):
    """The original, with the callees skipped that it has been told to `skip`."""

    function: LoneFunction
    variables: CaseVariables
    frame: CaseFrame
    clobbered: list[str]
    """The registers that the last run has changed against the convention. The draft will allow for that."""

    def __init__(self, function: LoneFunction) -> None:
        super().__init__(function, ORIGINAL, SHORT_BUDGET, CaseVariables(function))
        self.frame = CaseFrame(list, is_original=True)
        self.changes: dict[str, dict[Input, int]] = defaultdict(dict)
        """For each callee, what it stores now and then, so that a loop which waits for that ends."""
        self.is_variable = cache(self._is_variable)
        self.machine.refuse_imports(self.program.image.imports)

    def set_budget(self, budget: int) -> None:
        super().set_budget(budget)
        call = self._call_function

        def call_leniently(*arguments: int) -> list[str]:
            self.clobbered = call(*arguments)
            return ["sp"] if "sp" in self.clobbered else []

        self._call_function = call_leniently

    def _is_variable(self, address: int, size: int, site: int) -> bool:
        """Say whether the game can change some preset bytes that an instruction reads."""
        is_built_in = any(0 <= address - start < len(data) for start, data in self.program.platform.built_in.segments)
        if is_built_in or self._is_literal_in_state(address, size, site):
            return False
        return self.program.is_variable(address, size, site)

    def _is_literal_in_state(self, address: int, size: int, site: int) -> bool:
        """Say whether code that only a save state has is reading its own literal, or an entry of its jump table."""
        program, platform = self.program, self.program.platform
        if program.base is None or program.file_image.read(platform.code_address(site), 1) is not None:
            return False
        access = self.instruction(site).access
        if access and not access.address_registers:
            return program.is_literal(address, site)
        value = int.from_bytes(program.image.read(address, size) or b"", platform.byte_order)
        return size == platform.pointer_size and abs(value - site) < _LARGEST_ROUTINE and self._jumps_soon(site)

    def _jumps_soon(self, site: int) -> bool:
        pointer: int | None = site
        for _ in range(_STEPS_TO_A_JUMP):
            if pointer is None:
                return False
            instruction = self.instruction(pointer)
            if instruction.is_computed:
                return instruction.jump == "jump"
            pointer = instruction.following
        return False

    def skip(self, callee: SkippedCallee) -> None:
        """From now on, answer a callee as its hook will."""
        name = f"{callee.entry:#x}"
        self.function.add(name, callee)
        self.machine.hook(callee.entry, self._handler(Callee(name, name, callee.entry, None, False, False)))

    def _call(self) -> None:
        self.clobbered = []
        if self.variables.added:
            for address, data, _ in self.record.world.patches(0):
                if address in self.variables.added:
                    self.machine.place(address, data)
        super()._call()

    def _on_call(self, name: str, callee: Callee | None) -> bool:
        super()._on_call(name, callee)
        world = self.record.world
        for input, value in self.changes[name].items() if self._calls[name] % CALLS_FOR_A_CHANGE == 0 else ():
            if input.base is None or world.value(input.base):
                self.machine.place(
                    world.address_of(input), value.to_bytes(input.size, self.machine.platform.byte_order)
                )
        return True

    def _on_helper(self, model: Model) -> bool:
        try:
            return super()._on_helper(model)
        except DividesByZero:  # In a case, the helper's own code decides what comes of that.
            return False
