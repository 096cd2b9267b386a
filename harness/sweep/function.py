"""All that is known of one pair of functions before either has run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ..declare.pairs import Callee
from ..header.model import CPointer, CType, Prototype
from ..machine.slots import stack_extent
from ..platforms.convention import round_up
from ..signatures.dwarf import FunctionPointer
from ..signatures.members import Part, part_at
from ..signatures.places import name_of
from ..signatures.prototypes import with_prototype
from .inputs import Input, Source
from .linked import Linked, SignatureSource
from .linked import Sites as Sites
from .operands import Interface, Operand, interface_of
from .territory import stub_name, with_territory

_WORDS_FOR_VARIADIC = 6
"""How many words a variadic function is given, beyond the registers that its convention has for arguments."""

_LONGEST_PATH = 400
_SOURCE_PATH = re.compile(rb"(?:[^\0\n%]*[/\\])?([\w-]+\.(?:c|cc|cp|cpp|cxx|h|hpp))\0")


@dataclass(frozen=True)
class Exemption:
    """Leaves something of a function unchecked, for a reason that the report shows. Patterns are as in a shell."""

    why: str
    ignore: str = ""
    """Matches a global, `result`, a callee whose calls are left out, or an argument such as `Print.r1`."""
    unreached: str = ""
    """Matches a branch direction that no world needs to take, such as `Draw+0x1c taken`."""


class Function:
    """A pair of functions, with the signatures and types of all that they deal with."""

    def __init__(self, pair: Linked, signatures: SignatureSource, exemptions: Sequence[Exemption] = ()) -> None:
        self.exemptions = exemptions
        self.pair = pair
        self.name = pair.key.name
        self.versions = (pair.original, pair.rebuilt)
        self.platform = with_territory(pair.original.program.platform)
        self.unshared_constants = [place.span for place in pair.places if place.differs or place.may_differ]
        self.endless_constants = [place.span for place in pair.places if place.may_differ]
        """Those of the unshared constants that may end before the first byte in which the sides differ."""
        self._has_string_pools = any(place.is_string_pool for place in pair.places)
        self._signatures = signatures
        own = interface_of(signatures.of_function(pair), self.platform)
        self.interface = replace(own, arguments=(*own.arguments, *self._variadic_arguments(own)))
        self.doubts = list(pair.doubts)
        """The reasons why a difference may prove nothing."""
        self.entrances = self.interface, self._rebuilt_entrance()
        """The interface through which each side is called."""
        self._prototypes: dict[str, Prototype] = {}
        self._calls: dict[tuple[str, Sites], Interface] = {}
        self._operands: dict[str, Operand] = {each.name: each for each in self.interface.arguments}
        """The operand behind each input that has a name."""

    def _rebuilt_entrance(self) -> Interface:
        signature = self.interface.signature.rebuilt
        if signature is None:
            return self.interface
        if signature.source == "code":
            self.doubts.append("the builds pass the arguments of this static function differently: build with -g")
            return self.interface
        return interface_of(signature, self.platform)

    def _variadic_arguments(self, own: Interface) -> Iterator[Operand]:
        if not own.signature.is_variadic:
            return
        convention, kind = self.platform.convention, self.platform.pointer_kind
        used = {location for value in own.signature.parameters for location in value.locations}
        last_register = max((n for n, name in enumerate(convention.integers) if name in used), default=-1)
        slots = convention.slots([kind] * (len(convention.integers) + _WORDS_FOR_VARIADIC))
        for number, slot in enumerate(slots[last_register + 1 :], 1):
            if slot not in used:
                yield Operand(f"vararg{number}", slot, kind, (1 << 8 * self.platform.pointer_size) - 1)

    def add_stack_arguments(self, offsets: Iterable[int]) -> bool:
        """Make arguments of some words of the stack. Return False if the sides do not take theirs in one place."""
        if self.entrances[0] is not self.entrances[1]:
            return False
        kind, mask = self.platform.pointer_kind, (1 << 8 * self.platform.pointer_size) - 1
        added = [Operand(name_of(offset), offset, kind, mask) for offset in offsets]
        self._operands.update((each.name, each) for each in added)
        self.interface = replace(self.interface, arguments=(*self.interface.arguments, *added))
        self.entrances = self.interface, self.interface
        return True

    def end_of_arguments(self, interface: Interface) -> int:
        """Return the offset on the stack at which the arguments of an interface end."""
        convention = self.platform.convention
        ends = (stack_extent((each.slot, each.kind), convention.word) for each in interface.arguments)
        return round_up(max([convention.home, *ends]), convention.word)

    def call(self, name: str, callee: Callee | None, sites: Sites) -> Interface:
        """Return what one call passes and gets back. With no callee, it is through one of the world's pointers."""
        found = self._calls.get((name, sites))
        if found is None:
            signature = self._signatures.of_call(self.pair, callee, sites)
            if name in self._prototypes:
                signature = with_prototype(signature, self._prototypes[name], self.platform)
            found = self._calls[name, sites] = interface_of(signature, self.platform)
            for operand in (*found.arguments, *found.results):
                self._operands.setdefault(f"{name}.{operand.name}", operand)
        return found

    def note_stub(self, stub: int, pointer: Input) -> None:
        """Note the one pointer that leads to a stub, so that calls of that stub follow the pointer's prototype."""
        type = self.type_of(pointer)
        # Where there is a choice of conventions, only the code tells which one a prototype keeps to.
        prototype = type.prototype if isinstance(type, FunctionPointer) and not self.platform.conventions else None
        if prototype and not prototype.is_variadic:
            self._prototypes[stub_name(stub)] = prototype

    def locals(self, side: int) -> list[range]:
        """Return where one side has its variables, counted from the stack pointer before its call. It may not know."""
        return self._signatures.locals(self.pair, side)

    def unknown(self) -> list[str]:
        """Return a sentence on each thing that is not known of the function's signature, or of its callees'."""
        interfaces = [self.interface, *self._calls.values()]
        return list(dict.fromkeys(sentence for each in interfaces for sentence in each.signature.unknown))

    def source_file_at(self, side: int, address: int) -> bytes:
        """Return the last part of the path of a C source file, if one side has such a string at an address."""
        place = self.pair.place(address)
        if place is None or place.kind != "constant":
            return b""
        size = min(place.span.stop - address, _LONGEST_PATH)
        found = _SOURCE_PATH.match(self.versions[side].program.image.read(address, size) or b"")
        return found[1] if found else b""

    def are_one_string(self, ours: int, theirs: int) -> bool:
        """Say whether the sides point to equal strings, of which at least one is in a pool."""
        if not self._has_string_pools:
            return False
        places = [self.pair.place(address) for address in (ours, theirs)]
        if not any(place and place.is_string_pool for place in places):
            return False
        texts = set()
        for version, place, address in zip(self.versions, places, (ours, theirs), strict=True):
            if place is None or place.kind != "constant" or (place.name and not place.is_string_pool):
                return False
            texts.add((version.program.image.read(address, place.span.stop - address) or b"").partition(b"\0")[0])
        return len(texts) == 1

    def is_ignored(self, path: str) -> bool:
        """Say whether an exemption leaves a global, a callee, an argument or the result uncompared."""
        patterns = (each.ignore for each in self.exemptions if each.ignore)
        return any(path == each or fnmatchcase(path, each) for each in patterns)

    def operand_of(self, input: Input) -> Operand | None:
        """Return the operand that an argument or an answer travels in, or that an output is written through."""
        return self._operands.get(input.name)

    def type_of(self, input: Input) -> CType | None:
        """Return an input's declared type, if its bytes are sure to hold a value of that type."""
        if input.source in (Source.ARGUMENT, Source.ANSWER):
            operand = self.operand_of(input)
            return operand.type if operand else None
        whole, offset = self._whole_of(input)
        part = part_at(whole, offset) if whole else None
        if part and part.is_certain and part.offset == offset and part.type.size == input.size:
            return part.type
        return None

    def member_of(self, input: Input) -> Part | None:
        """Return the member of a declared type that starts where an input in memory does."""
        whole, offset = self._whole_of(input)
        part = part_at(whole, offset) if whole else None
        return part if part and part.offset == offset else None

    def _whole_of(self, input: Input) -> tuple[CType | None, int]:
        """Return the type of the object that an input in memory is part of, and its offset there."""
        if input.source is Source.OUTPUT:
            operand = self.operand_of(input)
            return pointee_of(operand.type if operand else None), input.offset
        if input.base is not None:
            return pointee_of(self.type_of(input.base)), input.offset
        place = self.pair.place(input.offset)
        if place is None or not place.name:
            return None, 0
        return self._signatures.variable(self.pair, place.name), input.offset - place.span.start


def pointee_of(type: CType | None) -> CType | None:
    """Return what a type points to, if it is a pointer and that is known."""
    return type.pointee() if isinstance(type, CPointer) else None
