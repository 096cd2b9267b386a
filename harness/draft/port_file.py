"""Writes the empty port of a draft.

The port is plain Python that needs no case. It says with protocols which fields and callees it uses, and mypy holds
the case's classes against those.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .callees import Generator
from .declarations import PORT, DraftStruct, NamedField
from .draft import Draft
from .source import block, module, names_used

_UNWRITTEN = 'raise NotImplementedError("the port is not written yet")'


class PortParameter(NamedTuple):
    """A parameter of the port's function."""

    name: str
    annotation: str
    argument: str
    """What the case passes for it."""


def port_parameters(draft: Draft) -> list[PortParameter]:
    """Return the parameters of the port's function: the arguments that matter, then the globals and the callees."""
    used = [field for argument, field in draft.arguments.items() if argument.read]
    parameters = [PortParameter(field.name, field.declaration.annotation, f"w.{field.name}") for field in used]
    if draft.globals:
        parameters.append(PortParameter("world", "Globals", "w"))
    if draft.generators or draft.hooks:
        parameters.append(PortParameter("calls", "Callees", "calls"))
    return parameters


def generator_signature(generator: Generator, first: str) -> str:
    """Return the first line of a function for a generator, which has one more parameter before its own."""
    parameters = [first, *(f"{name}: int" for name in generator.parameters)]
    return f"def {generator.name}({', '.join(parameters)}) -> int:"


def port_source(draft: Draft) -> str:
    """Return the text of the port's file."""
    blocks = [_struct(draft, struct) for struct in draft.structs]
    if draft.globals or draft.generators:
        about = '"""The game\'s globals that the routine uses."""'
        blocks.append(block("class Globals(Protocol):", [about], _attributes(draft.globals)))
    if draft.generators or draft.hooks:
        about = '"""The callees whose calls are compared with the original\'s."""'
        methods = [[generator_signature(generator, "self") + " ..."] for generator in draft.generators]
        methods += [[_own(hook.signature) + " ..."] for hook in draft.hooks]
        blocks.append(block("class Callees(Protocol):", [about], *methods))
    blocks.append(_function(draft))
    for generator in draft.generators:
        call = f"calls.{generator.name}({', '.join(generator.parameters)})"
        about = f'"""Make one draw, which advances the state in `world`. Call it as `{call}`."""'
        blocks.append(block(generator_signature(generator, "world: Globals"), [about, _UNWRITTEN]))
    docstring = f"The port of {draft.title}. `harness.numbers` has C's arithmetic."
    return module(docstring, _imports(draft, blocks), blocks)


def is_unwritten(source: bytes) -> bool:
    """Say whether a port's file still has a function as the draft left it, and no function with any other code."""
    try:
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    except (SyntaxError, ValueError):
        return False
    return bool(functions) and all(len(each.body) == 2 and isinstance(each.body[1], ast.Raise) for each in functions)


def _own(annotation: str) -> str:
    """Return an annotation of the case as the port itself writes it."""
    return annotation.replace(PORT, "")


def _attributes(fields: Iterable[NamedField]) -> list[str]:
    return [f"{field.name}: {_own(field.declaration.annotation)}" for field in fields]


def _struct(draft: Draft, struct: DraftStruct) -> str:
    if struct.name == draft.returns.type:  # the port makes these itself
        return block(f"@dataclass\nclass {struct.name}:", _attributes(struct.fields))
    return block(f"class {struct.name}(Protocol):", _attributes(struct.fields) or ["pass"])


def _function(draft: Draft) -> str:
    result = draft.result
    annotation = _own(draft.returns.annotation)
    about = f"Do what {draft.title} does, and return its result: {draft.returns.type}."
    if result is None or result.echoes:
        annotation = "None"
        about = f"Do what {draft.title} does."
    elif result.points_into:
        annotation = "int | None"
        about = f"Return an offset in bytes into {draft.arguments[result.points_into].name}, or None for null."
    parameters = ", ".join(f"{each.name}: {_own(each.annotation)}" for each in port_parameters(draft))
    return block(f"def {draft.name}({parameters}) -> {annotation}:", [f'"""{about}"""', _UNWRITTEN])


def _imports(draft: Draft, blocks: Sequence[str]) -> list[list[str]]:
    used = names_used("\n".join(blocks))
    groups = [{"dataclass": "dataclasses", "Protocol": "typing"}, {"EeFloat": "harness.numbers"}]
    for known in draft.study.program.platform.built_in.names:
        if known.protocol:
            source, _, name = known.protocol.rpartition(".")
            groups[-1][name] = source
    return [[f"from {source} import {name}" for name, source in group.items() if name in used] for group in groups]
