"""Writes the case of a draft."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .callees import Generator
from .declarations import PORT, DraftStruct, NamedField
from .draft import Draft
from .drafted_hooks import DraftHook
from .known_types import ProjectClass
from .names import HARNESS_NAMES, convention_name, literal, place_literal, prose
from .places import ROOMY_ARENA, ROOMY_STACK, find_room, largest_gap, range_literal
from .port_file import generator_signature, port_parameters
from .source import block, commented, indented, module, names_used

_ADJUSTED_GAME = "ADJUSTED"
_STANDARD_NAMES = {"replace": "dataclasses", "cast": "typing"}
_OBJECTS_OF_A_TYPE = 3
"""The arena gets room for this many objects of each struct."""


class GameImport(NamedTuple):
    """Where a project declares its game."""

    module: str
    name: str


def case_source(draft: Draft, routine: str | int, game: GameImport, options: Sequence[str]) -> str:
    """Return the text of the case's file. `routine` is a symbol or an address, and `options` are for `@case`."""
    changes = _changes_to_game(draft, game.name)
    blocks = []
    if changes:
        blocks.append("\n".join([f"{_ADJUSTED_GAME} = replace(", *indented([f"{game.name},", *changes]), ")"]))
    blocks += map(_struct, draft.structs)
    blocks += [_world(draft), _calls(draft), _case(draft, routine, _ADJUSTED_GAME if changes else game.name, options)]
    docstring = [
        f"{draft.title}, as `twinrun new` saw it in trial runs.",
        "",
        "Fields are as the routine accessed them, and the signs of words are guesses. Check each guess.",
        *draft.notes(),
        "",
    ]
    return module("\n".join(docstring), _imports(draft, game, blocks), blocks)


def _imports(draft: Draft, game: GameImport, blocks: Sequence[str]) -> list[list[str]]:
    def order(name: str) -> tuple[str, int]:
        stem = name.rstrip("0123456789")
        return stem, int(name.removeprefix(stem) or 0)

    used = names_used("\n".join(blocks))
    names = [name for name in used if name in HARNESS_NAMES]
    harness = [f"from harness import {', '.join(sorted(names, key=order))}"]
    bases = [
        f"from {_relative(base.module)} import {base.name} as {_alias(base)}"
        for base in (each.base for each in draft.structs)
        if base
    ]
    if "EeFloat" in used:
        harness.append("from harness.numbers import EeFloat")
    return [
        [f"from {source} import {name}" for name, source in _STANDARD_NAMES.items() if name in used],
        [*harness, f"from port import {draft.name} as port"],
        sorted({f"from {_relative(game.module)} import {game.name}", *bases}),
    ]


def _detected_convention(draft: Draft) -> str | None:
    """Return the name of the convention in use, if it comes from the game's file and the Game does not know it."""
    program = draft.study.program
    return None if program.game.convention else convention_name(program.image.convention)


def _changes_to_game(draft: Draft, game_name: str) -> list[str]:
    """Return the arguments of `replace` that make the game fit this routine, if it needs any."""
    platform = draft.study.program.platform
    game = draft.study.program.game
    changes = []
    taken = [range(field.offset, field.end) for field in draft.global_fields]
    taken += draft.whole_globals
    arena = game.arena or platform.arena
    usual_stack = game.stack or platform.stack
    stack = find_room(platform, usual_stack, [*taken, arena], ROOMY_STACK)
    if stack != usual_stack:
        changes.append(commented(f"stack={range_literal(stack)},", "clear of the globals"))
    free_arena = find_room(platform, arena, [*taken, stack], ROOMY_ARENA)
    needed = _OBJECTS_OF_A_TYPE * sum(struct.size for struct in draft.structs)
    region = platform.region(platform.arena.start)
    if needed > len(free_arena) and region:
        whole = largest_gap(range(region.start, platform.arena.stop), [*taken, stack])
        free_arena = max(free_arena, whole, key=len)
    if free_arena != arena:
        changes.append(
            commented(f"arena={range_literal(free_arena)},", "clear of the globals, with room for the objects")
        )
    if draft.study.clobbered and draft.study.planner.convention == platform.convention:
        changes += _freed(draft, _detected_convention(draft) or f"{game_name}.platform.convention")
    return changes


def _freed(draft: Draft, convention: str) -> list[str]:
    """Return the argument that lets the routine change the registers which it does, in the convention so named."""
    scratch = sorted(draft.study.clobbered)
    preserved = "".join(
        f"{literal(each)}, " for each in draft.study.planner.convention.preserved if each not in scratch
    )
    preserved = preserved.removesuffix(", " if preserved.count(",") > 1 else " ")
    return [
        f"# guess: this game's code is free to change {', '.join(scratch)}",
        f"convention=replace({convention}, preserved=({preserved})),",
    ]


def _routine(draft: Draft, where: str | int) -> list[str]:
    """Return the lines of the `Routine`, with its convention if that is not the game's."""
    arguments = [place_literal(where), *(literal(field.name) for field in draft.arguments.values())]
    arguments.append(f"returns={draft.returns.type}")
    remark = "guess: the result, which may be none" if draft.result else "guess: no result"
    if draft.study.planner.signature.source != "code":
        remark = ""
    if convention := draft.own_convention(draft.study.planner.convention):
        if draft.study.clobbered:
            return [
                "Routine(",
                *indented([commented(f"{', '.join(arguments)},", remark), *_freed(draft, convention)]),
                "),",
            ]
        arguments.append(f"convention={convention}")
    return [commented(f"Routine({', '.join(arguments)}),", remark)]


def _field(field: NamedField) -> str:
    declaration = field.declaration
    arguments = ", ".join(filter(None, [field.where, declaration.type, declaration.values]))
    remarks = field.use, declaration.guess and f"guess: {declaration.guess}"
    if field.is_inherited:
        return f"# {field.name} is inherited, and is {field.use}."
    if field.where is None and not field.overrides:
        return commented(f"{field.name} = given({arguments})", *remarks)
    return commented(_assignment(field, f"{'given' if field.overrides else 'at'}({arguments})"), *remarks)


def _assignment(field: NamedField, value: str) -> str:
    """The port may store to a field, so mypy wants its type to be the very one that the port has for it."""
    name, declaration = field.name, field.declaration
    if PORT in declaration.annotation and declaration.type.startswith("ptr(") and declaration.type.endswith("]"):
        value = f"cast({literal(declaration.annotation)}, {value})"
    elif PORT in declaration.annotation or "None" in declaration.annotation:
        name = f"{name}: {declaration.annotation}"
    # The project's class cannot know of the port's types.
    is_retyped = field.overrides and declaration.annotation != field.overrides
    return f"{name} = {value}" + ("  # type: ignore[assignment, unused-ignore]" if is_retyped else "")


def _struct(struct: DraftStruct) -> str:
    base = _alias(struct.base) if struct.base else "Struct"
    head = commented(f"class {struct.name}({base}, size={struct.size:#x}):", struct.guess and f"guess: {struct.guess}")
    lines = [_field(field) for field in struct.fields]
    return block(head, lines if any(not each.is_inherited for each in struct.fields) else [*lines, "pass"])


def _alias(base: ProjectClass) -> str:
    """Return the name under which one of the project's classes is imported. The subclass takes its own."""
    return f"_{base.module.rpartition('.')[2]}_{base.name}"


def _relative(module_name: str) -> str:
    return module_name.removeprefix("cases") or "."


def _world(draft: Draft) -> str:
    answers = [field for hook in draft.hooks for field in hook.fields]
    lines = [_field(field) for field in (*draft.arguments.values(), *draft.globals, *answers)] or ["pass"]
    if draft.tables:
        lines.append("# To let the port read the file's constants, declare them. A recording will then hold them too.")
        lines += [f"# {_field(table)}" for table in draft.tables]
    return block(f"class {draft.world_class}(World):", lines)


def _calls(draft: Draft) -> str:
    about = ['"""The callees. If you delete a hook, that callee runs as part of the routine."""']
    hooks = [*map(_generator_hook, draft.generators), *map(_skipped_hook, draft.hooks)]
    return block(f"class {draft.calls_class}(Calls[{draft.world_class}]):", about, *hooks)


def _generator_hook(generator: Generator) -> list[str]:
    parameters = generator.parameters
    declared = ", ".join(
        [place_literal(generator.where), *(f"{name}=s32" for name in parameters), "returns=u32", *generator.options]
    )
    return [
        f"# guess: a generator, since {generator.evidence}",
        f"@drawn({declared})",
        generator_signature(generator, "self"),
        *indented([f"return port.{generator.name}({', '.join(['self.world', *parameters])})"]),
    ]


def _skipped_hook(hook: DraftHook) -> list[str]:
    lines = [f"# {prose(hook.remark)}"] if hook.remark else []
    lines.append(f"@skipped({', '.join([place_literal(hook.where), *hook.declared])})")
    if not hook.body:
        return [*lines, f"{hook.signature} ..."]
    return [*lines, hook.signature, *indented(hook.body)]


def _case(draft: Draft, routine: str | int, game_name: str, more_options: Sequence[str]) -> str:
    options = [f"{game_name},", f"{draft.world_class},", *_routine(draft, routine)]
    options += [f"hooks={draft.calls_class},", *more_options]
    if draft.helpers:
        why = literal("the port uses its own language's operators")
        libraries = [f"Library({place_literal(helper)}, {why}),  # guess: a helper" for helper in draft.helpers]
        options += ["exempt=[", *indented(libraries), "],"]
    if draft.guesses:
        advice = "# No run can check these. Confirm or mend each, and delete it."
        options += ["guesses=[", *indented([advice, *(f"{literal(guess)}," for guess in draft.guesses)]), "],"]
    head = f"def {draft.name}(w: {draft.world_class}, calls: {draft.calls_class}) -> {draft.returns.annotation}:"
    return "\n".join(["@case(", *indented(options), ")", block(head, _body(draft))])


def _body(draft: Draft) -> list[str]:
    result = draft.result
    call = f"port.{draft.name}({', '.join(parameter.argument for parameter in port_parameters(draft))})"
    if result is None:
        return [call]
    if result.echoes:
        echo = f"return w.{draft.arguments[result.echoes].name}"
        return [call, commented(echo, "guess: it returns this argument, or nothing")]
    if result.points_into:
        pointer = f"Foreign(address_of(w.{draft.arguments[result.points_into].name}) + offset)"
        return [f"offset = {call}", f"return None if offset is None else {pointer}"]
    return [f"return {call}"]
