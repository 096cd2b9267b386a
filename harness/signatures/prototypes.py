"""Turns a function's C prototype into its signature under a calling convention."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..header.model import CArray, CNumber, CPointer, CType, Prototype, Record
from ..platforms.base import Platform
from ..platforms.convention import Aggregate, AggregatePlace, Kind, Slot
from .members import bytes_of_bit_field
from .places import name_of
from .signature import FunctionSignature, Source, Value


def signature_of(prototype: Prototype, platform: Platform, source: Source) -> FunctionSignature:
    """Return the signature that a prototype has on a platform."""
    kinds = [_kind(type) for _, type in prototype.parameters]
    result_kind = _kind(prototype.result) if prototype.result else None
    places = platform.convention.signature(kinds, result_kind)
    parameters = tuple(
        _value(name or f"argument{number}", type, place, platform)
        for number, ((name, type), place) in enumerate(zip(prototype.parameters, places.arguments, strict=True), 1)
    )
    results: tuple[Value, ...] = ()
    if prototype.result and places.result is not None:
        results = (_value("result", prototype.result, places.result, platform),)
    return FunctionSignature(parameters, results, source, prototype.is_variadic, prototype.never_returns)


def with_prototype(learnt: FunctionSignature, prototype: Prototype, platform: Platform) -> FunctionSignature:
    """Settle what a call through a pointer passes by the pointer's type. Code may cast it, so what is sure stays."""
    declared = signature_of(prototype, platform, "debug information")
    if any(result.is_in_memory for result in declared.results):
        return learnt
    named = [replace(value, name=name_of(value.locations[0])) for value in declared.parameters if value.locations]
    further = [
        value
        for value in learnt.parameters
        if value.is_sure and not any(each.covers(value.locations[0]) for each in named)
    ]
    return replace(learnt, parameters=(*named, *further), unknown=())


def _value(name: str, type: CType, place: Slot | AggregatePlace, platform: Platform) -> Value:
    return Value(name, place, _kind(type), _mask(type, platform), type, is_pointer=isinstance(type, CPointer))


def _kind(type: CType) -> Kind | Aggregate:
    if isinstance(type, CNumber | CPointer) and type.size <= 8:
        if isinstance(type, CNumber) and type.kind == "float":
            return "float" if type.size == 4 else "double"
        return "long" if type.size == 8 else "int"
    leaves = list(_leaves(type))
    float_sizes = {leaf.size if isinstance(leaf, CNumber) and leaf.kind == "float" else 0 for leaf in leaves}
    float_size = 0
    if float_sizes in ({4}, {8}) and sum(leaf.size for leaf in leaves) == type.size:
        (float_size,) = float_sizes
    members = 1
    if isinstance(type, Record):
        members += sum(member.width is None for member in type.members[1:])
    return Aggregate(type.size, type.alignment, float_size, members)


def _leaves(type: CType) -> Iterator[CType]:
    """Yield the numbers and pointers in a type. A union counts as its largest member, if all its members agree."""
    if isinstance(type, CArray):
        yield from list(_leaves(type.element)) * type.length
    elif isinstance(type, Record):
        members = [list(_leaves(member.type)) for member in type.members]
        if type.is_union and len({leaf for leaves in members for leaf in leaves}) == 1:
            members = [max(members, key=len)]
        for leaves in members:
            yield from leaves
    else:
        yield type


def _mask(type: CType, platform: Platform) -> int:
    """Return `Value.mask` for a type: all its bits but those of padding."""
    if isinstance(type, CArray):
        element = _mask(type.element, platform)
        return sum(element << 8 * index * type.element.size for index in range(type.length))
    if not isinstance(type, Record):
        return (1 << 8 * type.size) - 1
    mask = 0
    for member in type.members:
        if member.width is None:
            mask |= _mask(member.type, platform) << member.start_bit
        elif member.name and bytes_of_bit_field(member):
            # A big-endian compiler hands out each byte's bits from the top.
            flip = 7 if platform.byte_order == "big" else 0
            mask |= sum(1 << (bit ^ flip) for bit in range(member.start_bit, member.start_bit + member.width))
    return mask
