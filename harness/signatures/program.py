"""The functions of one loaded program, for cases and drafts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from ..declare.program import Program
from ..platforms.instruction import Instruction
from ..support.errors import Halt
from .function import MOST_CALLERS, Body, Callers, Function
from .inference import MOST_STEPS, Inference
from .signature import FunctionSignature

_LONGEST_STUB = 12
"""How many bytes before a pointer to a function the stub may start that jumps through it."""
_MOST_STUBS = 8
_LARGEST_WHOLE_CALLER = 0x100
"""A larger caller is read only from its call on, which is quicker, but does not lead on to its own callers."""


def _undeclared(name: str, pointer: int) -> FunctionSignature | None:
    return None


class ProgramFunctions:
    """Gives the function at any code pointer of a program, whether or not it has a symbol."""

    def __init__(
        self,
        program: Program,
        decode: Callable[[int], Instruction],
        declared: Callable[[str, int], FunctionSignature | None] = _undeclared,
        most_steps: int = MOST_STEPS,
    ) -> None:
        """`decode` is `instruction` of a machine that has the program. `declared` takes a name and a code pointer."""
        self.program = program
        self.decode = decode
        self.declared = declared
        self.inference = Inference(program.platform, most_steps)
        self._functions: dict[int, ProgramFunction] = {}

    def at(self, pointer: int) -> ProgramFunction:
        """Return the function that starts at a code pointer."""
        if pointer not in self._functions:
            self._functions[pointer] = ProgramFunction(self, pointer)
        return self._functions[pointer]

    def starts_routine(self, address: int) -> bool:
        """Say whether a symbol that may name code starts at an address."""
        symbol = self.program.routine(address)
        if symbol is None or symbol.kind in ("data", "constant"):
            return False
        return self.program.platform.code_address(symbol.address) == address

    def calling(self, target: int) -> Iterator[ProgramFunction]:
        """Yield the functions that call a code pointer directly. With no symbol, one starts at the call."""
        for site in self.program.image.code.possible_calls(target):
            try:
                call = self.decode(site)
            except Halt:
                continue
            if call.target != target:
                continue
            symbol = self.program.routine(site)
            if symbol and 0 < symbol.size <= _LARGEST_WHOLE_CALLER and symbol.kind not in ("data", "constant"):
                whole = self.at(self.program.platform.code_pointer(symbol.address, like=site))
                if self.inference.call_at((whole, site)):
                    yield whole
                    continue
            yield self.at(site)

    def stubs_of(self, function: ProgramFunction) -> Iterator[ProgramFunction]:
        """Yield the stubs that jump to a function through a pointer just after them, as linkers make for far calls."""
        platform = self.program.platform
        places = self.program.image.code.pointers_to(range(function.entry, function.entry + 1))
        for place in islice(places, _MOST_STUBS):
            for start in range(place - platform.pointer_size, place - _LONGEST_STUB - 1, -platform.pointer_size):
                stub = self.at(self.program.image.code.entry(start))
                if stub.behind_stub() is function:
                    yield stub
                    break


class ProgramFunction(Function):
    """The code that can be reached from one code pointer."""

    def __init__(self, functions: ProgramFunctions, entry: int) -> None:
        self._functions = functions
        self.entry = entry
        self.name = functions.program.where(entry)

    def body(self) -> Body | None:
        """Return its code. Its end is known only if a symbol with a size starts here."""
        functions, program = self._functions, self._functions.program
        address = program.platform.code_address(self.entry)
        symbol = program.routine(address)
        span = None
        if symbol and symbol.size and functions.starts_routine(address):
            span = range(address, address + symbol.size)
        return Body(program.platform, program.image, self.entry, span, functions.decode, functions.starts_routine)

    def callee(self, pointer: int) -> ProgramFunction:
        """Return the function at a code pointer."""
        return self._functions.at(pointer)

    def callers(self) -> Callers:
        """Return those that a search of the image finds. It cannot tell that it has found all."""
        return Callers(self._callers, is_all=False)

    @cached_property
    def _callers(self) -> list[Function]:
        functions = self._functions
        found: list[Function] = list(dict.fromkeys(islice(functions.calling(self.entry), MOST_CALLERS)))
        if len(found) < MOST_CALLERS and self.behind_stub() is self:
            found += functions.stubs_of(self)
        return found

    def declared(self) -> FunctionSignature | None:
        """Return what the program's owner knows of it."""
        return self._functions.declared(self.name, self.entry)

    def behind_stub(self) -> ProgramFunction:
        """Return the function that this one jumps to, if it only loads that function's address first. Else itself."""
        body = self.body()
        load = body.instruction(self.entry) if body else None
        if body is None or load is None or load.access is None or load.access.address_registers:
            return self
        jump = load if load.jump else body.instruction(load.pointer + load.size)
        if jump is None or jump.jump != "jump" or not (jump is load or jump.reads == load.writes):
            return self
        target = body.number(load.access.displacement, load.access.size)
        return self if target is None else self.callee(target)
