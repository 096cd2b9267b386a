"""Finds the calling convention of one function, in a program that mixes several."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..platforms.base import Platform
from ..platforms.convention import Convention, Location
from .function import Body
from .signature import FunctionSignature

_MOST_INSTRUCTIONS = 300


def _candidates(platform: Platform) -> list[Convention]:
    return list(dict.fromkeys((platform.convention, *platform.conventions.values())))


def convention_taking(platform: Platform, places: Collection[Location], popped: int | None) -> Convention:
    """Return the convention of a function that takes arguments in these places, and pops so many bytes."""
    registers = {place for place in places if isinstance(place, str)}
    usual = platform.convention
    if usual.aggregates.callee_pops_pointer and popped == usual.word and not registers:
        return usual  # It returns a struct.
    has_stack_arguments = len(registers) < len(places)

    def misfit(convention: Convention) -> tuple[int, bool, int]:
        pops_wrongly = popped is not None and convention.callee_pops != bool(popped)
        return (
            len(registers.difference(convention.integers)),
            pops_wrongly and (bool(popped) or has_stack_arguments),
            len(set(convention.integers) - registers),
        )

    return min(_candidates(platform), key=misfit)


def fitted(
    signature: FunctionSignature, platform: Platform, body: Body | None, popped: int | None
) -> FunctionSignature:
    """Return a prototype's signature under the convention that its code keeps to. C and DWARF seldom name that."""
    if not platform.conventions:
        return signature
    used = registers_taken(body) if body and body.has_code else set()
    is_method = bool(signature.parameters) and signature.parameters[0].name == "this" and not signature.is_variadic
    kinds = [value.kind for value in signature.parameters]
    result = signature.results[0].kind if signature.results else None

    def placed(convention: Convention) -> FunctionSignature:
        places = convention.signature(kinds, result)
        parameters = zip(signature.parameters, places.arguments, strict=True)
        return replace(
            signature,
            parameters=tuple(replace(value, place=place) for value, place in parameters),
            results=tuple(replace(value, place=places.result or value.place) for value in signature.results),
            convention=convention,
            popped=places.popped,
        )

    def misfit(candidate: FunctionSignature) -> tuple[bool, int, int]:
        values = (*candidate.parameters, *(each for each in candidate.results if each.is_in_memory))
        registers = {place for value in values for place in value.locations if isinstance(place, str)}
        # Windows passes `this` in a register, which a method need not read. ELF files have it on the stack.
        expects_this = is_method and platform.convention != platform.elf_convention
        return (
            popped is not None and candidate.popped != popped,
            len(used - registers),
            abs(len(registers - used) - (expects_this and not used)),
        )

    return replace(min(map(placed, _candidates(platform)), key=misfit), popped=popped)


def registers_taken(body: Body) -> set[str]:
    """Return the registers for arguments that a function's first instructions use before they set them."""
    taken: set[str] = set()
    pending = [(body.entry, frozenset(body.platform.convention.other_arguments))]
    seen: set[int] = set()
    while pending and len(seen) < _MOST_INSTRUCTIONS:
        pointer, untouched = pending.pop()
        instruction = body.instruction(pointer) if untouched and pointer not in seen and body.holds(pointer) else None
        seen.add(pointer)
        if instruction is None:
            continue
        for part in instruction.steps:
            if not (part.access and "sp" in part.writes):  # A push may only make room.
                taken |= part.reads & untouched
            untouched -= part.writes
        if instruction.jump != "call":
            pending += [(each, untouched) for each in (instruction.target, instruction.following) if each is not None]
    return taken
