"""Settles each address that depends on the world: which object it is in, and what a game must ensure to use it."""

from __future__ import annotations

from collections.abc import Container

from ...check.solve.course import Assumed
from ...declare.pairs import Place
from ...machine.base import bad_access
from ...symbolic import (
    Evaluation,
    Number,
    Path,
    Symbolic,
    Term,
    any_of,
    current_path,
    decide,
    evaluate,
    flaw,
    number,
    pin,
    possible_values,
    signed,
    substitute,
    value_of,
    variables,
)
from ...symbolic.term import CHOICE, in_order
from ..shape import Shape, Use
from ..side import ORIGINAL, FunctionSide
from ..territory import ARENA, NULL_REACH, REACH, STACK, slot_of
from .variables import InputVariables

_DEEPEST_ADDRESS = 30
"""Taking a deeper term apart would cost more than it could gain."""
_MOST_PLACES = 10
_MOST_VARIABLE_ENTRIES = 16
"""An index into a longer array of variables is pinned, since each entry would need a variable."""
_WIDEST_ALIGNMENT = 16
_VALID = "a pointer that is followed leads to an object"
_INSIDE = "an index stays within its object"


class Addresses:
    """Serves as a follower's `Locate`, for one run of one side."""

    def __init__(self, side: FunctionSide, shape: Shape, inputs: InputVariables, homed_sites: Container[int]) -> None:
        self._side = side
        self._shape = shape
        self._inputs = inputs
        self._homed_sites = homed_sites
        self._pair = side.function.pair
        self._platform = side.machine.platform
        self._path: Path = current_path()
        self.turn = 0
        self.is_impossible = False
        """Whether the run has broken an assumption, so that no game has this world."""

    def extent(self, address: int) -> range | None:
        """Return the addresses of the global that an address is in, if its size is known."""
        place = self._pair.place(address)
        return place.span if place and place.is_sized and place.kind != "function" else None

    def locate(self, symbolic: Symbolic, size: int, is_store: bool) -> Number:
        """Return the address to use, or raise Halt if the access is to no object."""
        if symbolic.term.depth > _DEEPEST_ADDRESS:
            return pin(symbolic)
        address = self._without_choices(symbolic)
        if not isinstance(address, Symbolic) or address.value in STACK:
            return address
        words = self._words_in(address.term)
        followed = [each for each in words if value_of(self._is_valid(each))]
        if followed:
            return self._through_pointer(address, min(followed, key=lambda each: abs(address.value - each.value)), size)
        home = self._home_of(address)
        if home is not None:
            return self._in_global(address, home, size)
        region = self._platform.region(self._platform.fold(address.value), size)
        if words and (region is None or address.value in NULL_REACH):
            likeliest = min(words, key=lambda each: self._use_of(each) is not Use.POINTER)
            self._assume(self._is_valid(likeliest), _VALID)
        return self._plain_if_variable(address, size, None)

    def _without_choices(self, address: Symbolic) -> Number:
        """Decide each choice between two pointers that has been merged into an address."""
        term = address.term
        while True:
            choices = (each for each in reversed(in_order([term])) if each.op == CHOICE and each.high > REACH)
            choice = next(choices, None)
            if choice is None or any(name not in self._inputs.values for name in variables(choice.operands[0])):
                return number(address.value, term)
            condition, if_so, if_not = choice.operands
            holds = decide(number(Evaluation(self._inputs.values)(condition), condition))
            term = substitute(term, {choice: if_so if holds else if_not})

    def _words_in(self, term: Term) -> list[Symbolic]:
        """List the variables in a term that are wide enough to be pointers."""
        inputs = self._inputs
        found = [
            number(inputs.values[name], variable)
            for name, variable in variables(term).items()
            if name in inputs.inputs and inputs.inputs[name].size >= self._platform.pointer_size
        ]
        return [each for each in found if isinstance(each, Symbolic)]

    def _use_of(self, word: Symbolic) -> Use:
        return self._shape.role(self._inputs.inputs[_name_of(word)]).use

    def _is_valid(self, pointer: Symbolic) -> Number:
        """Return the condition that a pointer leads into the arena, or to data that the function names itself."""
        spans = [each.span for each in self._pair.places if each.kind != "function"]
        if len(spans) > _MOST_PLACES:
            by_region: dict[object, list[range]] = {}
            for span in spans:
                by_region.setdefault(self._platform.region(span.start), []).append(span)
            spans = [range(group[0].start, group[-1].stop) for group in by_region.values()]
        spans.append(range(ARENA.start + REACH, ARENA.stop - REACH))
        return any_of((span.start <= pointer) & (pointer < span.stop) for span in spans)

    def _assume(self, condition: Number, what: str) -> None:
        """Note something that holds in every world of a game. If it fails in this one, end the run."""
        path = current_path()
        site, holds = path.site, bool(value_of(condition))
        path.site = Assumed(what, holds)
        decide(condition)
        path.site = site
        if not holds:
            if not isinstance(condition, Symbolic):  # No decision tells the solver what to change.
                flaw("the original makes an access that seems to be outside any object")
            self._end()

    def _end(self) -> None:
        # On another path, this is only an attempt to merge a branch, which the halt makes the follower give up.
        self.is_impossible |= current_path() is self._path
        raise bad_access("makes an access that no game makes", 0)

    def _keep_within(self, condition: Number) -> None:
        """The original is trusted with its indexes. Whether the rebuilt code can stray is a question for the solver."""
        if self._side.number == ORIGINAL:
            self._assume(condition, _INSIDE)
        elif not decide(condition):
            self._end()

    def _through_pointer(self, address: Symbolic, pointer: Symbolic, size: int) -> Number:
        if abs(self._platform.fold(address.value) - pointer.value) < REACH:
            self._assume(self._is_valid(pointer), _VALID)
        else:  # It may be a size or an index that only looks like a pointer here, so other worlds must be tried.
            decide(self._is_valid(pointer))
        if pointer.value not in ARENA:
            pin(pointer)
            return pin(address)
        offset = signed(address - pointer, 8 * self._platform.pointer_size)
        self._keep_within((offset > -REACH) & (offset < REACH - size))
        alignment = min(size & -size, _WIDEST_ALIGNMENT)
        if address.value % alignment == 0:
            self._assume(address % alignment == 0, "an access is aligned")
        self._note_base(pointer, slot_of(address.value))
        pin(offset)
        return address.value

    def _note_base(self, pointer: Symbolic, slot: int) -> None:
        """Name an object after the first pointer to it. That another leads there too is a decision."""
        name = _name_of(pointer)
        first = self._inputs.bases.setdefault((self.turn, slot), name)
        if first != name:
            other = self._inputs.number_for(self._inputs.inputs[first], self._inputs.values[first])
            distance = pointer - other
            decide((distance > -REACH) & (distance < REACH))
            pin(distance)

    def _home_of(self, address: Symbolic) -> Place | None:
        """Return the global that an index is added to, if that can be told."""
        zeros = dict.fromkeys(variables(address.term), 0)
        start, landing = self._pair.place(evaluate(address.term, zeros)), self._pair.place(address.value)
        is_homed = self._side.machine.site in self._homed_sites
        if start is not None and start.is_sized and (start == landing or landing is None or is_homed):
            return start if start.kind != "function" else None
        return None

    def _in_global(self, address: Symbolic, home: Place, size: int) -> Number:
        self._keep_within((home.span.start <= address) & (address <= home.span.stop - size))
        return self._plain_if_variable(address, size, home)

    def _plain_if_variable(self, address: Symbolic, size: int, home: Place | None) -> Number:
        """Pin an address among variables, unless it can only be one of a few. Constants are left to the follower."""
        if not self._side.variables.holds(self._platform.fold(address.value), size):
            return address
        if home is not None and len(home.span) // possible_values(address).step <= _MOST_VARIABLE_ENTRIES:
            return address
        return pin(address)


def _name_of(variable: Symbolic) -> str:
    return next(iter(variables(variable.term)))
