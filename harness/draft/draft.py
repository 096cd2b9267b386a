"""Writing a study down as a case and an empty port."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product

from .. import api
from ..world.world import World
from . import layout
from .layout import Field
from .model import TEXT_SIZE, Shape, Slot
from .places import largest_gap
from .quoting import identifier, literal, prose
from .study import Study

_ARITHMETIC = re.compile(r"__(aeabi_(u?[il]div(mod)?|lmul)|u?(mul|div|mod|divmod)[sd]i[34])$")
_MOST_NOTES = 8
_NEAR = 0x40
RESERVED = {*api.__all__, "game", "port", "replace", "w", "world", "calls", "aux", "con", "nul", "prn"}
"""What a case's own name must not hide, and what Windows allows for no file."""


def _line(code: str, *remarks: str) -> str:
    remark = "; ".join(filter(None, remarks))
    return f"    {code}" + f"  # {prose(remark)}" * bool(remark)


def _links(slots: Iterable[Slot], within: tuple[Shape, ...]) -> int:
    """How many pointers lead back to a shape that they were reached through."""
    return sum(
        1 if slot.target in within else _links(slot.target.slots.values(), (*within, slot.target))
        for slot in slots
        if slot.target and (slot.read or slot.target in within)
    )


def _clash(one: Shape, other: Shape) -> bool:
    """Whether it would matter if they were one object."""
    return any(
        (a.written or b.written) and a.offset < b.offset + b.size and b.offset < a.offset + a.size
        for a, b in product(one.slots.values(), other.slots.values())
    )


def _class_name(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


class Draft:
    def __init__(self, study: Study, name: str, where: str | int, game: tuple[str, str]) -> None:
        """`game` is the module that declares the Game, and its name there."""
        self._study, self._name, self._where, self._game = study, name, where, game
        self._program, self._word = study.program, study.bench.word
        self._title = prose(self._program.where(study.entry))
        self._classes: list[str] = []
        self._named: dict[Shape, str] = {}
        self._open: set[Shape] = set()
        self._taken = {"result", *dir(World)}
        self._class_names = {*api.__all__, "Inputs"}
        self._arguments = {slot: f"{'f' if slot.floating else 'a'}{slot.offset}" for slot in study.arguments}
        self._taken.update(self._arguments.values())
        self._globals = layout.fields(study.model.globals, self._extent)
        self._links = _links([*study.arguments, *study.model.globals.slots.values()], ())
        self._taps: dict[str, list[str]] = {}
        self._narrowed: list[str] = []
        self._pointees: dict[str, Shape] = {}
        world = [*map(self._argument, self._arguments), *map(self._global, self._globals)]
        self._world = "\n".join(["class Inputs(World):", *(world or ["    pass"])])
        self._returns = self._result()
        self._hooks = self._callees()

    # Types.

    def _extent(self, address: int) -> range | None:
        symbol = self._program.routine(address)
        return range(symbol.address, symbol.address + symbol.size) if symbol and symbol.size else None

    def _pointer(self, target: str) -> str:
        return f"ptr({target})" if self._word == 4 else f"ptr({target}, {self._word})"

    def _float(self, size: int) -> str:
        return "f64" if size == 8 else "ee32" if self._program.game.machine == "ps2" else "f32"

    def _number(self, size: int, slots: Sequence[Slot]) -> str:
        code, whole = self._study.code, [slot for slot in slots if slot.size == size][:16]
        if any(slot.floating or code.is_float(slot) for slot in whole):
            return self._float(size)
        signs = [code.is_signed(slot) for slot in whole]
        return f"{'s' if signs and (all(signs) if size >= 4 else any(signs)) else 'u'}{8 * size}"

    def _struct(self, name: str, fields: Sequence[Field], size: int, about: str) -> None:
        lines = [self._member(each, f"field_{each.offset:02x}", f"{each.offset:#04x}", name) for each in fields]
        self._classes.append("\n".join([f"class {name}(Struct, size={size:#x}):  # guess: {about}", *lines]))

    def _new_class(self, hint: str) -> str:
        name = _class_name(hint)
        while name in self._class_names:
            name += "_"
        self._class_names.add(name)
        return name

    def _target(self, shape: Shape, hint: str) -> str:
        if shape in self._named:
            return "lambda: " * (shape in self._open) + self._named[shape]
        fields = layout.fields(shape)
        if shape.text or not fields:
            return f"chars({TEXT_SIZE})" if shape.text else "u8"
        first = fields[0]
        plain = not any(slot.target or slot.bounded for slot in first.slots)
        if len(fields) == 1 and first.length and not first.offset and not first.members and plain:
            return f"{self._number(first.size, first.slots)}[{-(-first.length // 4) * 4}]"
        name = self._named[shape] = self._new_class(f"{hint}_data")
        self._open.add(shape)
        self._struct(name, fields, -(-fields[-1].end // 4) * 4, "the size, which reaches to the last field seen")
        self._open.remove(shape)
        return name

    def _declared(self, field: Field, name: str, owner: str = "") -> tuple[str, str]:
        """A field's type and range, and what of them is a guess. `owner` is its struct, unless it is the world's."""
        hint = f"{owner.removesuffix('Data')}_at_{field.offset:x}" if owner else name
        path = f"{owner}.{name}" if owner else name
        pointers = [slot for slot in field.slots if slot.target and slot.size == field.size]
        values = guess = ""
        if field.members:
            type = self._new_class(f"{hint}_item")
            self._struct(type, field.members, field.size, "where an element starts")
        elif pointers and pointers[0].target:
            type = self._pointer(self._target(pointers[0].target, hint))
            if any(slot.read for slot in pointers):
                self._pointees[path] = pointers[0].target
            tested = any(slot.tested_for_null for slot in pointers) and not any(slot.bounded for slot in pointers)
            if pointers[0].target in self._open:  # rare enough that a tree of them ends
                values, guess = f"maybe({0.8 / max(1, self._links):.2g})", "a link, which may be null"
            elif tested or not any(slot.read for slot in pointers):
                values, guess = "maybe(0.8)", "it may be null"
            elif pointers[0].target.text:
                guess = "a string"
        else:
            type = self._number(field.size, field.slots)
            if any(slot.is_rng_state for slot in field.slots):
                guess = "a generator's state"
            elif any(slot.bounded for slot in field.slots) and type[0] in "su":
                values = f"ints({max(slot.least for slot in field.slots)}, {min(slot.most for slot in field.slots)})"
                guess = "an index or a count, as large values went astray"
                self._narrowed.append(f"the game keeps {path} within {values}")
        if field.length:
            type = f"array({type}, {field.length})" if field.members else f"{type}[{field.length}]"
            guess = "the length" + f", and {guess}" * bool(guess)
        return type + f", {values}" * bool(values), guess and f"guess: {guess}"

    def _member(self, field: Field, name: str, where: str, owner: str = "") -> str:
        declared, guess = self._declared(field, name, owner)
        uses = {"read": any(s.read for s in field.slots), "written": any(s.written for s in field.slots)}
        return _line(f"{name} = at({where}, {declared})", " and ".join(use for use in uses if uses[use]), guess)

    def _argument(self, slot: Slot) -> str:
        name = self._arguments[slot]
        if not slot.read:
            return _line(f"{name} = given({self._float(4) if slot.floating else 's32'})", "guess: unused")
        declared, guess = self._declared(Field(0, slot.size, [slot]), name)
        return _line(f"{name} = given({declared})", guess)

    def _reference(self, address: int) -> str | None:
        """The name that means exactly this address, if there is one."""
        symbol = self._program.routine(address)
        if symbol is None or symbol.address & ~1 != address & ~1:
            return None
        known = self._program.game.addresses.get(symbol.name)
        meanings = [known] if known else self._program.image.symbols.named(symbol.name)
        return symbol.name if {each.address for each in meanings} == {symbol.address} else None

    def _global(self, field: Field) -> str:
        address, symbol = field.offset, self._reference(field.offset)
        exact = symbol if symbol and self._program.address(symbol) == address else None
        label = self._program.where(address).replace("0x", "") if self._extent(address) else f"{address:08x}"
        name = identifier(exact or label, self._taken, "global")
        self._taken.add(name)
        return self._member(field, name, literal(exact) if exact else f"{address:#010x}")

    def _result(self) -> str:
        result = self._study.result
        if result is None:
            return "None"
        if result.slot.target:
            return self._pointer("u8" if result.inside else self._target(result.slot.target, "result"))
        size = result.slot.size
        return self._float(size) if result.slot.floating else f"{'s' if result.signed else 'u'}{8 * size}"

    # Callees.

    def _evidence(self, entry: int) -> str:
        """Why the routine that starts here seems to be a generator."""
        study, routine = self._study, self._program.routine
        for each in study.generators:
            start = max((at for at in (study.entry, *study.callees) if at <= each.site), default=None)
            if start == entry and routine(each.site) == routine(entry) and each.site - entry < 0x400:
                return each.evidence
        return ""

    def _tap(self, study: Study, where: str) -> str | None:
        callee = study.entry
        if any(slot.target or slot.floating for slot in study.arguments) or study.result is None or study.halts:
            return None
        label = self._reference(callee) or f"{callee & ~1:08x}"
        name = identifier(label, {self._name, *self._taps, *RESERVED}, "draw")
        self._taps[name] = parameters = [f"a{slot.offset}" for slot in study.arguments]
        options = [f"name={literal(name)}"] * (literal(name) != where) + [f"{each}=s32" for each in parameters]
        return f"Rng({', '.join([where, 'returns=u32', f'port=port.{name}', *options])}),"

    def _callees(self) -> list[str]:
        lines = []
        for callee in self._study.callees:
            symbol = self._reference(callee)
            where, evidence = literal(symbol) if symbol else f"{callee:#010x}", self._evidence(callee)
            alone = Study(self._program, callee, rounds=40) if evidence else None
            evidence = evidence if alone and alone.generators else ""  # or it only multiplies for its caller
            if alone and evidence and callee != self._study.entry and (tap := self._tap(alone, where)):
                lines += [f"    # guess: a generator, since {evidence}", f"    {tap}"]
            elif callee != self._study.entry and not _ARITHMETIC.match(symbol or ""):
                lines.append(f"    # Call({where})," + f"  guess: a generator, since {evidence}" * bool(evidence))
        if any(line.startswith("    # Call") for line in lines):
            lines.insert(
                0, "    # A callee with no hook runs as part of the routine. To skip and log it, declare it here."
            )
        return lines

    def _libraries(self) -> list[str]:
        ran = {symbol.name for site in self._study.executed if (symbol := self._program.routine(site))}
        return [
            f'    Library({literal(name)}, "the port uses Python\'s operators"),  # guess: by its name'
            for name in sorted(ran)
            if _ARITHMETIC.match(name) and name != self._title
        ]

    def _guesses(self) -> Iterator[str]:
        """Those that would pass for right in every run, were they wrong."""
        yield from self._narrowed
        for (first, one), (second, other) in combinations(self._pointees.items(), 2):
            if one is not other and _clash(one, other):
                yield f"{first} and {second} never point at one object (if they may, use same_as)"
        if self._study.result and self._study.result.may_be_long:
            yield "the result has 32 bits, though the routine leaves more (if not, use returns=s64)"

    # The files.

    def summary(self) -> list[str]:
        pointers = sum(slot.target is not None for slot in self._arguments)
        echoes = self._study.result and self._study.result.echoes
        callees = ", ".join(map(self._program.where, self._study.callees[:_MOST_NOTES]))
        return [
            f"{self._title} seems to return {'nothing, or its first argument' if echoes else self._returns}.",
            f"Arguments: {len(self._arguments)}, of which pointers: {pointers}. Globals: {len(self._globals)}.",
            *[f"It calls {callees}{' and more' * (len(self._study.callees) > _MOST_NOTES)}."] * bool(callees),
            *(f"Guess: {name} is a random number generator." for name in self._taps),
            *(f"To confirm, before the case can be equal: {guess}." for guess in self._guesses()),
        ]

    def notes(self) -> list[str]:
        """What the user should know that no line of the case shows."""
        study, where = self._study, self._program.where
        notes = [
            f"A trial run stopped{f' at {where(halt.address)}' if halt.address else ''}: it {halt.cause}."
            for halt in study.halts[:_MOST_NOTES]
        ]
        if evidence := self._evidence(study.entry):
            notes.append(f"Guess: it is a generator or has one inlined, since {evidence}.")
        if study.explorer.reads_behind:
            notes.append("It accesses bytes before what a pointer points at, which the case does not declare.")
        named: dict[str, None] = {}
        for before, at in pairwise([-_NEAR, *sorted(study.explorer.constants)]):
            symbol = self._program.routine(at)
            if symbol and (symbol.size or at - symbol.address < _NEAR):
                named[symbol.name] = None
            elif at - before >= _NEAR:
                named[f"{at:#010x}"] = None
        if named:
            notes.append(f"It reads the file's own data, which stays as it is: {', '.join(list(named)[:_MOST_NOTES])}.")
        return list(map(prose, notes))

    def _changes_to_game(self) -> list[str]:
        bench, name, changes = self._study.bench, self._game[1], []
        taken = [range(field.offset, field.end) for field in self._globals]
        if (arena := largest_gap(bench.arena, taken)) != bench.arena:
            changes.append(_line(f"arena=range({arena.start:#010x}, {arena.stop:#010x}),", "clear of the globals"))
        if scratch := sorted(self._study.clobbered - {"sp"}):
            kept = ", ".join(literal(each) for each in bench.convention.preserved if each not in scratch)
            convention = f"{name}.convention or {name}.platform.convention"
            changes.append(f"    # guess: this game's code is free to change {', '.join(scratch)}")
            changes.append(f"    convention=replace({convention}, preserved=({kept})),")
        return changes

    def _parameters(self, prefix: str, world: str) -> str:
        used = [prefix + name for slot, name in self._arguments.items() if slot.read]
        return ", ".join([*used, *[world] * bool(self._globals), *["calls"] * bool(self._taps)])

    def case(self) -> str:
        (module, game), name, result = self._game, self._name, self._study.result
        where = literal(self._where) if isinstance(self._where, str) else f"{self._where:#010x}"
        routine = ", ".join([where, *map(literal, self._arguments.values()), f"returns={self._returns}"])
        changes, call = self._changes_to_game(), f"port.{name}({self._parameters('w.', 'w')})"
        body = [f"    return {call}"]
        if result and result.inside:
            pointer = f"Foreign(address_of(w.{self._arguments[result.inside]}) + offset)"
            body = [f"    offset = {call}", f"    return None if offset is None else {pointer}"]
        if result and result.echoes:
            remark = "guess: it returns this argument, or nothing"
            body = [f"    {call}", _line(f"return w.{self._arguments[result.echoes]}", remark)]
        guesses = [f"    {literal(guess)}," for guess in self._guesses()]
        options = [
            *_listed("hooks", self._hooks),
            *_listed("exempt", self._libraries()),
            *_listed(
                "guesses", guesses and ["    # No run can check these. Confirm or mend each, and delete it.", *guesses]
            ),
        ]
        definition = [
            "@case(",
            f"    {'ADJUSTED' if changes else game},",
            "    Inputs,",
            _line(f"Routine({routine}),", "guess: the result, which may be none" if result else "guess: no result"),
            *options,
            ")",
            f"def {name}(w, calls):",
            *body,
        ]
        adjusted = ["\n".join(["ADJUSTED = replace(", f"    {game},", *changes, ")"])] * bool(changes)
        code = "\n\n\n".join([*adjusted, *self._classes, self._world, "\n".join(definition)])
        bare = re.sub(r'"(\\.|[^"\\])*"|#.*|^    \w+ =', "", code, flags=re.MULTILINE)
        used = sorted(set(re.findall(r"(?<![.\w])\w+\b(?!=)", bare)) & set(api.__all__), key=_import_order)
        head = [
            f'"""{self._title}, as `twinrun new` saw it in trial runs.',
            "",
            "Fields are as the routine accessed them; the signs of words are guesses. Check each guess.",
            *self.notes(),
            '"""',
            "",
            *["from dataclasses import replace", ""] * bool(changes),
            f"from harness import {', '.join(used)}",
            f"from port import {name} as port",
            "",
            f"from {module.removeprefix('cases') or '.'} import {game}",
        ]
        return "\n".join(head) + "\n\n" + "\n" * (not changes) + code + "\n"

    def port(self) -> str:
        result, parameters = self._study.result, self._parameters("", "world")
        about = f"Returns {self._returns}." if result and not result.echoes else "Returns nothing."
        if result and result.inside:
            about = f"Returns an offset in bytes into {self._arguments[result.inside]}, or None for a null pointer."
        functions = [_stub(self._name, parameters, about)]
        for name, taken in self._taps.items():
            about = f"One draw, which advances the state in `world`. Call it as `calls.{name}({', '.join(taken)})`."
            functions.append(_stub(name, ", ".join(["world", *taken]), about))
        return (
            "\n\n\n".join([f'"""The port of {self._title}. `harness.numbers` has C\'s arithmetic."""', *functions])
            + "\n"
        )


def _import_order(name: str) -> tuple[str, int]:
    stem = name.rstrip("0123456789")
    return stem, int(name[len(stem) :] or 0)


def _listed(option: str, lines: Iterable[str]) -> list[str]:
    inner = [f"    {line}" for line in lines]
    return [f"    {option}=[", *inner, "    ],"] if inner else []


def _stub(name: str, parameters: str, about: str) -> str:
    return f'def {name}({parameters}):\n    """{about}"""\n    raise NotImplementedError("the port is not written yet")'
