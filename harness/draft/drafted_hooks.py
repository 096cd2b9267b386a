"""Declares the hook of a skipped callee: its parameters, its result, and the world's fields that answer it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ..declare.params import Param, Unused, text
from ..numbers import signed
from .declarations import Declaration, Declarer, NamedField
from .known import KnownField, KnownRoutine
from .layout import DraftField, fields_of
from .model import ANSWERS, CALLS_FOR_A_CHANGE, Local, Origin, Parameter, Shape, SkippedCallee, Variable
from .names import RESERVED_FOR_PARAMETERS, identifier, literal
from .sharing import shapes_reached
from .source import indented

_MOST_ANSWERS = 32
_ROOM_FOR_ANSWERS = 0x2000
"""How many bytes the objects that one callee gives may take."""


@dataclass
class DraftHook:
    """A `@skipped` method of the case."""

    where: str | int
    name: str
    declared: list[str] = field(default_factory=list)
    """The decorator's keyword arguments."""
    parameters: list[tuple[str, str]] = field(default_factory=list)
    """The name and the annotation of each argument that the port passes."""
    returns: list[str] = field(default_factory=list)
    """The annotation of each value that the port gets back."""
    body: list[str] = field(default_factory=list)
    fields: list[NamedField] = field(default_factory=list)
    """The fields that the world needs for it."""
    remark: str = ""

    @property
    def signature(self) -> str:
        """The first line of the method."""
        parameters = ["self", *(f"{name}: {annotation}" for name, annotation in self.parameters)]
        returns = f"tuple[{', '.join(self.returns)}]" if len(self.returns) > 1 else "".join(self.returns) or "None"
        return f"def {self.name}({', '.join(parameters)}) -> {returns}:"


class HookDeclarer:
    """Declares one hook. `known` is what other cases say of that callee, and `new_field` gives unused names."""

    def __init__(
        self,
        declarer: Declarer,
        callee: SkippedCallee,
        hook: DraftHook,
        known: KnownRoutine | None,
        new_field: Callable[[str], str],
        is_string: Callable[[int], bool],
    ) -> None:
        self._is_string = is_string
        self._declarer = declarer
        self._callee = callee
        self._hook = hook
        self._known = known
        self._new_field = new_field
        self._answers: list[str] = []

    def declare(self) -> DraftHook:
        """Fill the hook in, and return it."""
        hook, callee = self._hook, self._callee
        returns = self._result(callee.result) if callee.result else None
        known = self._known.parameters if self._known else []
        known_hook = self._known.hook if self._known else None
        taken = set(RESERVED_FOR_PARAMETERS)
        for index, parameter in enumerate(callee.parameters):
            other = known[index] if index < len(known) else KnownField(parameter.name, None)
            name = identifier(other.name, taken)
            taken.add(name)
            param = known_hook.parameters.get(other.name) if known_hook else None
            declared = self._as_in_project(name, parameter, param)
            hook.declared.append(
                f"{name}={declared or self._parameter(name, parameter, KnownField(name, other.type or parameter.type))}"
            )
        if returns:
            hook.declared.append(f"returns={returns}")
        if known_hook and known_hook.reads_no_fields:
            hook.declared.append(f"reads_no_fields={literal(known_hook.reads_no_fields)}")
        if self._answers and callee.most_calls > 1:
            turns = self._new_field(f"{hook.name}_calls")
            hook.fields.append(NamedField(turns, None, Declaration("u32", "int", "0")))
            hook.body[:0] = [f"turn = self.world.{turns}", f"self.world.{turns} += 1"]
        if self._answers:
            hook.body.append(f"return {', '.join(self._answers)}")
        return hook

    def _result(self, result: Variable) -> str:
        hook = self._hook
        (value_of_c,) = self._callee.signature.results
        known = KnownField("", (self._known.result if self._known else None) or value_of_c.type)
        name = self._new_field(f"{hook.name}_answer{'s' if self._callee.most_calls > 1 else ''}")
        value = self._declarer.field(DraftField(0, result.size, [result]), name, hook.name, known)
        hook.returns.append(value.annotation)
        if self._callee.most_calls <= 1:
            hook.fields.append(NamedField(name, None, value))
            self._declarer.note_field("", DraftField(0, result.size, [result]), hook.fields[-1])
            self._answers.append(f"self.world.{name}")
            return value.type
        count = self._count_of_answers([result])
        hook.fields.append(NamedField(name, None, replace(value, type=f"{value.type}[{count}]")))
        if self._callee.runs_out:
            later = "None" if result.pointee else "turn % 2"
            hook.body.append("# The later answers end any loop that waits for one.")
            self._answers.append(f"(self.world.{name}[turn] if turn < {count} else {later})")
        else:
            self._answers.append(f"self.world.{name}[turn % {count}]")
        return value.type

    def _count_of_answers(self, variables: Iterable[Variable]) -> int:
        """Return how many answers the world needs so that a port cannot take one call's for another's unnoticed."""
        shapes = shapes_reached(variables)
        size = sum(max((field.end for field in fields_of(shape)), default=0) for shape in shapes)
        least = ANSWERS[bool(shapes)]
        return max(least, min(self._callee.most_calls, _MOST_ANSWERS, _ROOM_FOR_ANSWERS // max(1, size)))

    def _as_in_project(self, name: str, parameter: Parameter, param: Param | None) -> str:
        """Return the project's own declaration of a parameter, if that holds a decision which no run could make."""
        if isinstance(param, Unused) and param.why:
            return f"unused({literal(param.why)})"
        is_constant = bool(parameter.numbers) and not (parameter.targets or parameter.local or 0 in parameter.numbers)
        if param is text and is_constant and all(map(self._is_string, parameter.numbers)):
            self._hook.parameters.append((name, "str"))
            return "text"
        return ""

    def _parameter(self, name: str, parameter: Parameter, known: KnownField | None) -> str:
        """Add a parameter to the method, and return its declaration."""
        if parameter.is_junk and parameter.is_read:
            return self._uncompared(name, "some calls here leave no value for it")
        if not parameter.is_compared:
            return "unused"
        if parameter.local and (parameter.numbers or parameter.targets):
            return self._uncompared(name, "it points at a local in some calls, and elsewhere in others")
        if parameter.local:
            return self._local(name, parameter.local)
        declaration = self._number(parameter, known)
        if parameter.targets and parameter.numbers <= {0}:
            shapes = [each for each in parameter.targets if each is not None]
            declaration = Declaration("ref(u8)", "object")
            if len(shapes) == len(parameter.targets) == 1:
                pointer = self._declarer.pointer(shapes[0], name, known.target if known else None)
                declaration = Declaration(f"ref({pointer.type})", f"{pointer.annotation} | None")
        self._hook.parameters.append((name, declaration.annotation))
        return declaration.type

    def _number(self, parameter: Parameter, known: KnownField | None) -> Declaration:
        if parameter.kind in ("float", "double"):
            return self._declarer.real(parameter.size)
        is_signed = (
            known.kind == "signed"
            if known and known.kind and known.type and known.type.size == parameter.size
            else parameter.size >= 4
        )
        return Declaration(f"{'s' if is_signed else 'u'}{8 * parameter.size}", "int")

    def _uncompared(self, name: str, why: str) -> str:
        self._declarer.assumptions.append(f"{name} of {self._hook.name} need not be compared ({why})")
        return f"unused({literal(why)})"

    def _local(self, name: str, local: Local) -> str:
        """Declare a pointer to one of the routine's own variables, by what it sets there and what it reads back."""
        hook, given = self._hook, local.given or {}
        hook.remark = "guess: the sizes of the locals that it is handed"
        if not (given or local.outputs):
            return self._uncompared(name, "it points at a local that is neither set nor read here")
        given_bytes = {offset + n for offset, size in given for n in range(size)}
        is_set_first = all(given_bytes.issuperset(range(each.offset, each.end)) for each in local.outputs.values())
        if not is_set_first:
            if given or local.sets_more:
                self._declarer.assumptions.append(f"{hook.name} reads nothing of {name} (if it does, use inout)")
            return f"out({self._answer(name, local.outputs).type})"
        if local.outputs:  # What lies beyond the part that a callee may change is most likely another variable.
            end = max(each.end for each in local.outputs.values())
            compared = {place: each for place, each in given.items() if each.offset < end}
            value = self._answer(name, compared | local.outputs)
        else:
            compared = given
            value = self._contents(f"{hook.name}_{name}", given)
        if local.sets_more or len(compared) < len(given):
            size = max(each.end for each in compared.values())
            self._declarer.assumptions.append(f"{hook.name} reads no more than {size} bytes of {name}")
        hook.parameters.append((name, value.annotation))
        return f"{'inout' if local.outputs else 'data'}({value.type})"

    def _answer(self, name: str, variables: dict[tuple[int, int], Variable]) -> Declaration:
        """Give the world a field for what the callee stores in a local, and let the method return that."""
        field_name = self._new_field(f"{self._hook.name}_{name}")
        value = self._contents(field_name, variables)
        self._hook.returns.append(value.annotation)
        if self._callee.most_calls <= 1:
            self._hook.fields.append(NamedField(field_name, None, value))
            self._answers.append(f"self.world.{field_name}")
        else:
            count = self._count_of_answers(variables.values())
            self._hook.fields.append(NamedField(field_name, None, replace(value, type=f"array({value.type}, {count})")))
            self._answers.append(f"self.world.{field_name}[turn % {count}]")
        return value

    def _contents(self, hint: str, variables: dict[tuple[int, int], Variable]) -> Declaration:
        """Declare a local as one value. A row of like numbers is an array, and anything else of several a struct."""
        shape = Shape(variables=variables)
        is_row = len({(each.size, each.values) for each in variables.values()}) == 1
        for (offset, size), variable in variables.items():
            site = 0 if is_row and variable.is_number else min(variable.sites, default=0)
            shape.offsets_by_origin[Origin(site, 0, size)].add(offset)
        fields = fields_of(shape)
        if len(fields) == 1 and not fields[0].offset:
            return self._declarer.field(fields[0], hint, hint)
        class_name = self._declarer.new_class_name(hint)
        return self._declarer.struct(class_name, fields, fields[-1].end, "a local that a callee is handed")


def add_changes(declarer: Declarer, hook: DraftHook, callee: SkippedCallee, new_field: Callable[[str], str]) -> None:
    """Let a hook store what ends the loops that wait for its callee. All the world's fields must have been declared."""
    stores = []
    for way, value in callee.changes:
        fields = declarer.fields_on(way)
        if not fields or fields[-1].declaration.annotation != "int":
            continue
        paths = [".".join(["self.world", *(each.name for each in fields[: n + 1])]) for n in range(len(fields))]
        if fields[-1].declaration.type.startswith("s"):
            value = signed(value, 8 * way[-1].size)
        guards = [path for path, each in zip(paths, fields, strict=True) if "None" in each.declaration.annotation]
        store = f"{paths[-1]} = {value}"
        stores += [f"if {' and '.join(guards)}:", *indented([store])] if guards else [store]
    if stores:
        count = new_field(f"{hook.name}_waits")
        hook.fields.append(NamedField(count, None, Declaration("u32", "int", "0")))
        condition = f"if self.world.{count} % {CALLS_FOR_A_CHANGE} == 0:  # guess: the routine waits for this change"
        hook.body[:0] = [f"self.world.{count} += 1", condition, *indented(stores)]
