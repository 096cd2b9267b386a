"""Describes the parts of a case that a recording's observations depend on, so that a change to one is noticed.

The descriptions are stored in recordings. Their wording is therefore part of the format, and must not change.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from ...declare import params
from ...declare.case import Case
from ...declare.exemptions import Ignore
from ...declare.hook import Hook
from ...declare.routine import Routine
from ...hooks import Allocator, Call, InlinedRng
from ...platforms.base import Platform
from ...platforms.convention import Convention
from ...world.fixed_array import Array
from ...world.pointers import Pointer
from ...world.types import Type


def declarations(case: Case, made_from: str) -> dict[str, str]:
    """Describe each part of a case by its name. `made_from` is the kind of original, which chooses the `Ignore`s."""
    platform = case.game.platform
    parts = {
        "the machine": platform.name,
        "the routine": _routine(case, case.routine),
        "the calling convention": _convention(case.game.convention),
    }
    if case.frames:
        parts["the frames"] = f"one for each of {case.frames.each}"
        if case.frames.first:
            parts["the first routine"] = _routine(case, case.frames.first[0])
    for name, field in case.world._fields.items():
        place = "given" if field.where is None else f"at {_place(case, field.where)}"
        parts[f"the field {name}"] = f"{_type(field.type, platform)}, {place}"
    for hook in case.hooks:
        parts[f"the hook {hook.label}"] = _hook(case, hook)
    for overlay in case.overlays:
        parts[f"the overlay {overlay}"] = "loaded"
    # What these exempt was left out of the checks that only the original can run, or was not recorded at all.
    for exemption in case.exempt:
        if isinstance(exemption, Ignore) and exemption.against in (None, made_from):
            parts[f"the exemption of {exemption.what}"] = "exempt"
    for distinct in case.distinct:
        parts[f"the exemption of one object for {distinct.first} and {distinct.second}"] = "exempt"
    return parts


def changes(recorded: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    """Say how each part of a case differs from what was recorded. A new exemption only asks for less, so it is none."""
    for part, description in {**recorded, **now}.items():
        if part not in now:
            yield f"{part} has been taken out"
        elif part not in recorded and description != "exempt":
            yield f"{part} has been added"
        elif recorded.get(part, description) != description:
            yield f"{part} was {recorded[part]}, and is now {description}"


def _place(case: Case, where: str | int) -> str:
    """A name that the `Game` gives an address is described by that address, so it can be renamed but not moved."""
    if isinstance(where, str) and where in case.game.addresses:
        where = case.game.addresses[where].address
    return where if isinstance(where, str) else f"{where:#010x}"


def _routine(case: Case, routine: Routine) -> str:
    arguments = [*routine.arguments, *(f"{register}={name}" for register, name in sorted(routine.registers.items()))]
    text = f"{_place(case, routine.where)}({', '.join(arguments)}) -> {_param(routine.result, case.game.platform)}"
    if routine.into:
        text += f" into {routine.into}"
    if routine.convention:
        text += f" by the convention {_convention(routine.convention)}"
    return text


def _convention(convention: Convention | None) -> str:
    if convention is None:
        return "the machine's own"
    registers = [convention.integers, convention.floats, convention.results, convention.preserved]
    rules = [convention.word, convention.align_pairs, convention.double_high_word_first]
    return _digest(repr([registers, rules]))


def _hook(case: Case, hook: Hook) -> str:
    if isinstance(hook, InlinedRng):
        return f"an inlined generator with the state {hook.state}"
    text = _place(case, hook.routine)
    if isinstance(hook, Allocator):
        text += ", allocating zeroed blocks" if hook.zeroed else ", allocating"
    if isinstance(hook, Call):
        platform = case.game.platform
        parameters = ", ".join(f"{name}: {_param(param, platform)}" for name, param in hook.parameters.items())
        text += f"({parameters}) -> {_param(hook.result, platform)}"
        traits = {
            "skipped": hook.skips,
            "a draw": hook.is_draw,
            "seeing more": hook.sees,
            "unlogged": hook.unlogged,
            "reading no fields": hook.reads_no_fields,
        }
        text += "".join(f", {trait}" for trait, has in traits.items() if has)
    if hook.convention:
        text += f" by the convention {_convention(hook.convention)}"
    return text


def _param(param: params.Param | None, platform: Platform) -> str:
    match param:
        case None:
            return "None"
        case params.Number() | params.ByValue():
            return _type(param.type, platform)
        case params.Pointed():
            return _type(param.pointer, platform)
        case params.ref():
            return "ref"
        case params.inout():
            return f"inout({_type(param.type, platform)})"
        case params.data():
            return f"data({_type(param.type, platform)})"
        case params.out():
            return f"out({_type(param.type, platform)})"
        case params.text_at():
            return f"text_at({param.offset})"
        case params.Text():
            return "text"
    return "unused"


def _type(declared: Type[Any], platform: Platform) -> str:
    """Describe a number by its type, and anything larger by a hash of its layout. Class names play no part."""
    bound = declared.bound(platform)
    text = _layout(bound, {})
    if bound.parts or isinstance(bound, Pointer):
        return f"the layout {_digest(text)}"
    return text


def _layout(bound: Type[Any], targets: dict[Type[Any], int]) -> str:
    """`targets` numbers the types that pointers have led to so far, which ends a recursive layout."""
    if isinstance(bound, Pointer):
        if bound.target in targets:
            return f"*{targets[bound.target]}"
        targets[bound.target] = len(targets)
        return f"*({_layout(bound.target, targets)})"
    if isinstance(bound, Array):
        return f"{_layout(bound.element, targets)}[{bound.length}]"
    if bound.parts:
        parts = sorted(bound.parts, key=lambda part: (part[1], part[0]))
        return f"{bound.size}{{{' '.join(f'{step}@{at}:{_layout(part, targets)}' for step, at, part in parts)}}}"
    if bound.padded:
        return f"{bound.name} under {bound.mask:#x}"
    return bound.name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
