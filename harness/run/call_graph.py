"""Lists the functions of a program, and reads from their code which of them call which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import TypedDict

from ..declare.program import BODY, Program
from ..image.symbols import Symbol
from ..machine.base import Setup
from ..machine.create import create_machine
from ..platforms.instruction import Instruction
from ..platforms.linking import Code
from ..signatures.function import Body
from ..signatures.program import ProgramFunctions
from ..support.errors import InputError

_MOST_INSTRUCTIONS = 20_000
"""Where the reading of a function with no size gives up."""
_MOST_UNNAMED = 50_000
_LONGEST_STUB = 20


class Function(TypedDict):
    """One function of a game."""

    name: str
    """It is unique within the game. A function with no symbol is named by its address."""
    address: int
    """Where its code starts."""
    overlay: str
    size: int
    callees: list[str]
    calls_pointers: bool
    """Whether it also calls something that its code does not tell."""
    is_stub: bool
    """Whether it only jumps on to another function, as the stubs of linkers and compilers do. It needs no port."""


def functions_of(program: Program, routines: Iterable[str | int]) -> list[Function]:
    """List the functions that have a symbol, and these routines too, without reading any code."""
    platform = program.platform
    found: dict[tuple[str, int], Function] = {}
    names: set[str] = set()
    # Of two symbols for one place, the game's own name wins, and then one that has a size.
    linked = sorted(program.image.symbols, key=lambda symbol: not symbol.size)
    sized = [symbol for symbol in (*program.names.declared, *linked) if _is_code(program, symbol)]
    for symbol in sized:
        place = symbol.overlay, platform.code_address(symbol.address)
        if place in found:
            found[place]["size"] = found[place]["size"] or symbol.size
            continue
        is_plain = len(program.image.symbols.named(symbol.name)) <= 1 or symbol.name in program.game.addresses
        name = symbol.name if is_plain else program.image.symbols.unique_name(symbol) or symbol.name
        if name in names:
            name = f"{name} at {place[1]:#010x}"
        names.add(name)
        found[place] = _new(name, place, symbol.size)
    for routine in routines:
        if (named := place_of(program, routine)) and named not in found:
            found[named] = _new(routine if isinstance(routine, str) else f"{routine:#010x}", named, 0)
    return [found[place] for place in sorted(found)]


def _new(name: str, place: tuple[str, int], size: int) -> Function:
    overlay, address = place
    return Function(
        name=name, address=address, overlay=overlay, size=size, callees=[], calls_pointers=False, is_stub=False
    )


def _is_code(program: Program, symbol: Symbol) -> bool:
    if symbol.name.endswith(BODY) and program.stand_in:
        return False
    if symbol.kind:
        return symbol.kind == "code"
    holder = program.routine(symbol.start) if program.image.symbols.is_present(symbol) else None
    if holder and holder.size and holder.start != symbol.start:
        return False  # a label within something else
    section = program.image.section_at(symbol.start)
    declared = program.game.addresses.get(symbol.name)
    return bool(symbol.mode or (section and section.content == "code") or (declared and declared.code))


def place_of(program: Program, routine: str | int) -> tuple[str, int] | None:
    """Return the overlay and the address of a routine as a case names it, or None if the program lacks it."""
    with suppress(InputError):
        found = program.names.find(routine)
        if isinstance(found, int):
            overlays = program.names.overlays_at(found)
            overlay = program.names.split_overlay(routine)[0] or (overlays[0] if len(overlays) == 1 else "")
            return overlay, program.platform.code_address(found)
        return found.overlay, program.platform.code_address(found.address)
    return None


def add_calls(program: Program, functions: list[Function]) -> None:
    """Fill in the callees of each function. A callee that has no symbol is added to the list, and is read too."""
    by_overlay: defaultdict[str, list[Function]] = defaultdict(list)
    for function in functions:
        by_overlay[function["overlay"]].append(function)
    known = {(function["overlay"], function["address"]): function for function in functions}
    for overlay, own in by_overlay.items():
        with suppress(InputError):  # the overlay's bytes are not in the files
            loaded = program.needing(overlays=[overlay] if overlay else [])
            image, platform = loaded.image, loaded.platform
            setup = Setup(image.segments, platform.convention, platform.stack, image.registers)
            with closing(create_machine(platform, setup)) as machine:
                _Reader(ProgramFunctions(loaded, machine.instruction), known, overlay).read(own)
    functions[:] = [known[place] for place in sorted(known)]
    _see_through_stubs(functions)


class _Reader:
    """Reads the functions of one overlay, or those outside all."""

    def __init__(self, code: ProgramFunctions, known: dict[tuple[str, int], Function], overlay: str) -> None:
        self._code = code
        self._program = code.program
        self._known = known
        self._overlay = overlay
        self._pending: list[tuple[Function, int]] = []

    def read(self, functions: Iterable[Function]) -> None:
        """Read these functions, and those without a symbol that they lead to."""
        self._pending = [(function, self._entry(function)) for function in functions]
        while self._pending:
            self._read_one(*self._pending.pop())

    def _entry(self, function: Function) -> int:
        with suppress(InputError):
            return self._program.entry(function["name"])
        return self._program.image.code.entry(function["address"])

    def _read_one(self, function: Function, entry: int) -> None:
        code = self._code.at(entry)
        body = code.body()
        first = body.instruction(entry) if body and body.has_code else None
        if body is None or first is None:
            return
        if first.jump == "jump" and first.copies:
            function["is_stub"] = function["calls_pointers"] = True
            return
        behind = code.behind_stub().entry
        if behind == entry and not function["size"]:
            behind = self._behind_linker_stub(entry)
        function["is_stub"] = behind != entry
        targets = [behind] if function["is_stub"] else self._targets(function, body)
        callees = (self._function_at(target) for target in targets)
        function["callees"] = list(dict.fromkeys(each["name"] for each in callees if each and each is not function))

    def _behind_linker_stub(self, entry: int) -> int:
        """Return where a PLT entry or a veneer leads. Other code leads to itself."""
        image, platform = self._program.image, self._program.platform
        address = platform.code_address(entry)
        # The last stub of a segment may be shorter than the longest.
        data = next(filter(None, (image.read(address, size) for size in range(_LONGEST_STUB, 0, -2))), b"")
        stub = platform.linking.stub(Code(data, _LONGEST_STUB, address, [(0, 0)], platform.byte_order, is_linked=True))
        if stub is None:
            return entry
        if stub.field.is_branch:
            return stub.target
        return image.code.number(stub.target, platform.pointer_size) or entry

    def _targets(self, function: Function, body: Body) -> Iterator[int]:
        """Yield the code pointers outside a function that it calls or jumps to."""
        pending, seen = [body.entry], set[int]()
        has_table = False
        while pending and len(seen) < _MOST_INSTRUCTIONS:
            pointer = pending.pop()
            if pointer in seen:
                continue
            seen.add(pointer)
            instruction = body.instruction(pointer)
            if instruction is None:
                continue
            has_table |= instruction.is_computed and instruction.jump == "jump"
            function["calls_pointers"] |= self._calls_a_pointer(body, instruction)
            if instruction.following is not None and body.holds(instruction.following):
                pending.append(instruction.following)
            if instruction.target is None:
                continue
            if self._leaves(body, instruction):
                yield instruction.target
            else:
                pending.append(instruction.target)
        if has_table:
            yield from self._calls_behind_tables(body, seen)

    @staticmethod
    def _calls_a_pointer(body: Body, call: Instruction) -> bool:
        if call.jump != "call" or call.target is None:
            return call.jump == "call"
        # A call within the function that is no far jump leads to a stub that jumps to a register.
        return bool(body.span) and body.holds(call.target) and call.target != body.entry and not body.is_far_jump(call)

    @staticmethod
    def _leaves(body: Body, instruction: Instruction) -> bool:
        assert instruction.target is not None
        if instruction.jump == "call":
            return not (body.span and body.holds(instruction.target))
        return not body.holds(instruction.target)

    def _calls_behind_tables(self, body: Body, seen: set[int]) -> Iterator[int]:
        """Code that only a table leads to may be mixed with data, so a call counts only if a function starts there."""
        platform = self._program.platform
        for address in (body.span or range(0))[:: platform.shortest_instruction]:
            pointer = platform.code_pointer(address, like=body.entry)
            call = None if pointer in seen else body.instruction(pointer)
            if call and call.jump == "call" and call.target is not None and self._known_at(call.target):
                yield call.target

    def _known_at(self, pointer: int) -> Function | None:
        address = self._program.platform.code_address(pointer)
        overlays = [self._overlay, "", *self._program.names.overlays_at(address)]
        return next((self._known[each, address] for each in overlays if (each, address) in self._known), None)

    def _function_at(self, pointer: int) -> Function | None:
        if known := self._known_at(pointer):
            return known
        address = self._program.platform.code_address(pointer)
        holder = self._program.routine(address)
        if holder and holder.size and (around := self._known_at(holder.address)):
            return around
        if self._program.image.read(address, 1) is None or len(self._known) > _MOST_UNNAMED:
            return None
        overlay = self._overlay if self._overlay in self._program.names.overlays_at(address) else ""
        name = self._program.name_for(pointer) or f"{overlay}::{pointer:#010x}".removeprefix("::")
        function = self._known[overlay, address] = _new(name, (overlay, address), 0)
        self._pending.append((function, pointer))
        return function


def _see_through_stubs(functions: list[Function]) -> None:
    """Make each caller of a stub a caller of what the stub leads to."""
    stubs = {function["name"]: function for function in functions if function["is_stub"]}
    for function in functions:
        callees, pending, seen = [], function["callees"][::-1], {function["name"]}
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            if name in stubs:
                pending += stubs[name]["callees"]
                function["calls_pointers"] |= stubs[name]["calls_pointers"]
            else:
                callees.append(name)
        function["callees"] = callees
