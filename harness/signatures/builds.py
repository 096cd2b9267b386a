"""The signatures of the functions in two builds of a program, for a sweep."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from ..declare.builds import Builds
from ..declare.pairs import Callee, Pair, PairKey, Version
from ..header.model import CNumber, CType, Prototype
from ..image.objects.build import Location
from ..image.objects.helpers import is_helper
from ..support.errors import InputError
from .conventions import fitted, registers_taken
from .declared import Declarations, Declared
from .decoders import Decoders
from .dwarf import DebugTypes
from .function import MOST_CALLERS, Body, Callers, Function
from .inference import Inference, Site
from .prototypes import signature_of
from .signature import FunctionSignature

_LARGEST_CALLER = 0x1000
"""A caller of more bytes takes too long to read. Each further one must be smaller still, since it adds less."""
_MOST_TESTED = 4
_MOST_PAIRS = 32
_MOST_DEBUG_FILES = 16
_MOST_FUNCTIONS = 1000
"""Once this many functions are known, they are all forgotten, so that a long sweep does not grow."""
_NOTHING_DECLARED = Declared()
_NUMBERS = {
    "int": CNumber(4, 4, "unsigned"),
    "long": CNumber(8, 8, "unsigned"),
    "float": CNumber(4, 4, "float"),
    "double": CNumber(8, 8, "float"),
}

Sites = tuple[int | None, int | None]
"""The code pointers to one call's instruction in the original and in the rebuilt code, where they are known."""


@lru_cache(maxsize=1)
def signatures_of(builds: Builds, declared: Declared = _NOTHING_DECLARED) -> Signatures:
    """Return the signatures of two builds. What has been learnt is kept for as long as the arguments stay the same."""
    return Signatures(builds, declared)


class Signatures:
    """Answers what a function takes and returns. The user's C comes first, then debug information, then the code."""

    def __init__(self, builds: Builds, declared: Declared) -> None:
        self.builds = builds
        self.declarations = Declarations(declared, builds.platform)
        self.decoders = Decoders()
        self._open = lru_cache(_MOST_PAIRS)(self._open_if_possible)
        self._types: dict[object, DebugTypes] = {}
        self._forget()

    def _forget(self) -> None:
        self._inference = Inference(self.builds.platform)
        self._alone: dict[PairKey, _Linked] = {}
        self._tested: dict[Pair, _Tested] = {}
        self._tested_count = 0

    def of_function(self, pair: Pair) -> FunctionSignature:
        """Return the signature by which to call both versions of a function, and to compare their results."""
        original, rebuilt = self._under_test(pair).sides
        signature = original.root.declared() or self._inference.of_function(original.root, rebuilt.root)
        return self._with_rebuilt(signature, pair.key)

    def _with_rebuilt(self, signature: FunctionSignature, key: PairKey | None) -> FunctionSignature:
        """Add the rebuilt version's own signature, if its compiler was free to pass arguments otherwise, and does."""
        if not (self.builds.platform.conventions and key and key.in_original and key.in_rebuilt):
            return signature
        if not self.builds.is_static(key):
            return signature
        ours, theirs = self.alone(key), self.alone(replace(key, original=None))
        if len({frozenset(registers_taken(body)) for body in (ours.body(), theirs.body()) if body}) < 2:
            return signature
        declared = self.fitted(signature, theirs) if signature.source != "code" else None
        return replace(signature, rebuilt=declared or self._inference.of_function(theirs))

    def of_call(self, pair: Pair, callee: Callee | None, sites: Sites) -> FunctionSignature:
        """Return what one call passes and gets back. `callee` is None for a call through an unknown pointer."""
        tested = self._under_test(pair)
        key = callee.name if callee else "", sites
        if key not in tested.calls:
            function = tested.sides[0].named(callee) if callee else None
            declared = function.declared() if function else None
            # Then neither caller's code needs to be read.
            if declared and not declared.is_variadic and declared.popped is not None:
                signature = self._inference.of_call(function, [])
            else:
                signature = self._inference.of_call(function, *self._sites(tested, callee, sites))
            tested.calls[key] = self._with_rebuilt(signature, callee.key if callee else None)
        return tested.calls[key]

    def _sites(self, tested: _Tested, callee: Callee | None, sites: Sites) -> tuple[list[Site], list[Site]]:
        """Return one call in each version of a function, and all their direct calls of the same callee."""
        given = zip(tested.sides, sites, strict=True)
        known = [(side.holding(site), site) for side, site in given if site is not None]
        others: list[Site] = []
        if callee is not None:
            others = [site for side in tested.sides for site in self._inference.sites(side.root, side.named(callee))]
        # A tail call has no site of its own that a machine could tell, so it is one of the others.
        if any(self._inference.call_at(site) is None for site in known):
            known = [site for site in known if self._inference.call_at(site)] or others or known
        return known or others, others

    def of_callee(self, pair: Pair, callee: Callee) -> FunctionSignature:
        """Return what all of a pair's direct calls of one function show together."""
        return self.of_call(pair, callee, (None, None))

    def fitted(self, declared: FunctionSignature | None, function: Function) -> FunctionSignature | None:
        """Return a declared signature under the convention that a function's code keeps to."""
        platform = self.builds.platform
        if declared is None or not platform.conventions:
            return declared
        return fitted(declared, platform, function.body(), self._inference.summaries.outlines.popped_by(function))

    def variable(self, pair: Pair, name: str) -> CType | None:
        """Return the type of a global, from the user's headers or from the pair's debug information."""
        found = self.declarations.variable(name)
        for types, address in self.debug(pair.key):
            found = found or types.variable(name, address)
        return found

    def locals(self, pair: Pair, side: int) -> list[range]:
        """Return where one version has its variables, from the stack pointer before its call, if its DWARF tells."""
        location = (pair.key.original, pair.key.rebuilt)[side]
        info = self.builds.debug(location) if location else None
        types = self._types_at(location) if location else None
        return types.locals(pair.key.symbol, info.address) if types and info else []

    def debug(self, key: PairKey) -> Iterator[tuple[DebugTypes, int]]:
        """Yield the debug information that has a function, the original's first, with its address there."""
        for location in filter(None, (key.original, key.rebuilt)):
            info = self.builds.debug(location)
            if info is not None and (types := self._types_at(location)):
                yield types, info.address

    def _types_at(self, location: Location) -> DebugTypes | None:
        """Return the types of the file that has a function. Only those of the latest few files are kept."""
        info = self.builds.debug(location)
        if info is None:
            return None
        types = self._types.pop(info.dwarf, None)
        if types is None:
            types = DebugTypes(info.dwarf, self.builds.platform, partial(self._types_at, location))
        self._types[info.dwarf] = types
        if len(self._types) > _MOST_DEBUG_FILES:
            del self._types[next(iter(self._types))]
        return types

    def alone(self, key: PairKey) -> Function:
        """Return a function as the original has it, or else as the rebuilt code does, linked by itself."""
        single = replace(key, rebuilt=None) if key.in_original else key
        if single not in self._alone:
            self._alone[single] = _Linked(self, key, partial(self._open, single))
        return self._alone[single].root

    def _open_if_possible(self, key: PairKey) -> Version | None:
        try:
            return self.builds.open(key).original
        except InputError:  # Its own entry in the results says so. To its callers it is absent.
            return None

    def _under_test(self, pair: Pair) -> _Tested:
        if pair not in self._tested:
            self._tested_count += 1
            if len(self._alone) + self._tested_count > _MOST_FUNCTIONS:
                self._forget()
            if len(self._tested) >= _MOST_TESTED:
                self._tested.pop(next(iter(self._tested))).release()
            self._tested[pair] = _Tested(self, pair)
        return self._tested[pair]


class _Tested:
    """A pair that is being run. Its call sites are those of this very link, so it is read apart from all others."""

    def __init__(self, signatures: Signatures, pair: Pair) -> None:
        self._versions = {0: pair.original, 1: pair.rebuilt}
        self.sides = [_Linked(signatures, pair.key, partial(self._versions.get, side)) for side in self._versions]
        self.calls: dict[tuple[str, Sites], FunctionSignature] = {}

    def release(self) -> None:
        """Let go of the pair, since what has been learnt of it outlives it."""
        self._versions.clear()


class _Linked:
    """One version of a function, with the callees that are linked in with it. `version` gives that when asked."""

    def __init__(self, signatures: Signatures, key: PairKey, version: Callable[[], Version | None]) -> None:
        self.signatures = signatures
        self.key = key
        self.version = version
        self.root = _Root(self)
        self._others: dict[str | int, Function] = {}

    def named(self, callee: Callee) -> Function:
        """Return a function that is called here, and is not linked in."""
        if callee.key is not None:
            return self.signatures.alone(callee.key)
        return self._others.setdefault(callee.symbol, _Absent(self.signatures, callee.symbol, self.key))

    def at(self, pointer: int) -> Function:
        """Return the function that a call of a code pointer reaches."""
        version = self.version()
        if version is None or pointer == version.entry:
            return self.root
        skipped = version.skipped.get(version.program.platform.code_address(pointer))
        if skipped is not None:
            return self.named(skipped)
        if pointer not in self._others:
            name = version.program.where(pointer)
            helper = next((each for each in version.calls if each.is_helper and each.name == name), None)
            # A library's helper is the same for all its callers, so it is read only once.
            is_shared = helper is not None and helper.key is not None and self.signatures.builds.is_library(helper.key)
            self._others[pointer] = self.named(helper) if helper and is_shared else _Part(self, pointer, name)
        return self._others[pointer]

    def holding(self, site: int) -> Function:
        """Return the function that an instruction is in."""
        version = self.version()
        symbol = version.program.routine(site) if version else None
        if version is None or symbol is None or version.program.platform.code_address(site) in version.span:
            return self.root
        return self.at(version.program.platform.code_pointer(symbol.address, like=site))

    def body(self, entry: int | None) -> Body | None:
        """Return the code at a code pointer, or with None that of the function itself."""
        version = self.version()
        if version is None:
            return None
        program = version.program
        span: range | None = version.span
        if entry is not None:
            symbol = program.routine(entry)
            span = range(symbol.start, symbol.start + symbol.size) if symbol and symbol.size else None
        decode = self.signatures.decoders.of(program)
        pointer = version.entry if entry is None else entry
        return Body(self.signatures.builds.platform, program.image, pointer, span, decode, version.skipped.__contains__)


class _Root(Function):
    """A function that has a key."""

    def __init__(self, linked: _Linked) -> None:
        self._linked = linked
        self.name = linked.key.name

    @property
    def symbol(self) -> str:
        return self._linked.key.symbol

    def body(self) -> Body | None:
        return self._linked.body(None)

    def callee(self, pointer: int) -> Function:
        return self._linked.at(pointer)

    def callers(self) -> Callers:
        return self._callers

    @cached_property
    def _callers(self) -> Callers:
        signatures, key = self._linked.signatures, self._linked.key
        keys = signatures.builds.callers(key)
        smallest = sorted(keys, key=lambda each: each.size)[:MOST_CALLERS]
        chosen = [each for index, each in enumerate(smallest) if each.size <= _LARGEST_CALLER // (1 + 3 * index)]
        is_all = len(chosen) == len(keys) and not signatures.builds.is_exported(key)
        return Callers([signatures.alone(each) for each in chosen], is_all)

    def is_called_as(self, callee: Function | None) -> bool:
        is_linked_in = isinstance(callee, _Part) and callee.name in (self.name, self._linked.key.symbol)
        return is_linked_in or callee is self._linked.signatures.alone(self._linked.key)

    def declared(self) -> FunctionSignature | None:
        return self._declared

    @cached_property
    def _declared(self) -> FunctionSignature | None:
        signatures, key = self._linked.signatures, self._linked.key
        prototypes = (types.defined(key.symbol, address) for types, address in signatures.debug(key))
        return signatures.fitted(
            signatures.declarations.function(key.symbol) or _from_debug(prototypes, signatures), self
        )


class _Part(Function):
    """A callee that is linked in with its caller, and runs as a part of it: a helper, a stub or a clone."""

    def __init__(self, linked: _Linked, entry: int, name: str) -> None:
        self._linked = linked
        self._entry = entry
        self.name = name

    def body(self) -> Body | None:
        return self._linked.body(self._entry)

    def callee(self, pointer: int) -> Function:
        return self._linked.at(pointer)

    def callers(self) -> Callers:
        return Callers([self._linked.root], is_all=False)


class _Absent(Function):
    """A function that neither build has the code of, as one of its callers knows it."""

    def __init__(self, signatures: Signatures, symbol: str, caller: PairKey) -> None:
        self._signatures = signatures
        self._caller = caller
        self.name = symbol

    def body(self) -> None:
        return None

    def callee(self, pointer: int) -> Function:
        raise AssertionError("a function with no code calls nothing")

    def callers(self) -> Callers:
        return Callers((), is_all=False)

    def declared(self) -> FunctionSignature | None:
        return self._declared

    @cached_property
    def _declared(self) -> FunctionSignature | None:
        signatures = self._signatures
        prototypes = (types.declared(self.name, address) for types, address in signatures.debug(self._caller))
        return signatures.fitted(
            signatures.declarations.function(self.name) or _from_debug(prototypes, signatures) or self._as_helper(),
            self,
        )

    def _as_helper(self) -> FunctionSignature | None:
        """Return the signature of a compiler's helper for arithmetic, which its name tells."""
        if not is_helper(self.name):
            return None
        from ..machine.lift.operations import BY_NAME  # Most functions need none, and building the table takes time.

        operation = BY_NAME[self.name][0] if self.name in BY_NAME else None
        if operation is None or operation.extra:
            return None
        parameters = tuple(("", _NUMBERS[kind]) for kind in operation.parameters)
        prototype = Prototype(parameters, _NUMBERS[operation.result])
        signature = signature_of(prototype, self._signatures.builds.platform, "code")
        return replace(signature, reads_memory=False, writes_memory=False)


def _from_debug(prototypes: Iterable[Prototype | None], signatures: Signatures) -> FunctionSignature | None:
    prototype = next(filter(None, prototypes), None)
    if prototype is None:
        return None
    return signature_of(prototype, signatures.builds.platform, "debug information")
