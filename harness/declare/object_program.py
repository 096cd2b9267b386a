"""One function of some objects, linked by itself so that it can be called."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..support.errors import InputError
from .builds import Builds, Inputs
from .program import Program


def object_program(inputs: Inputs, function: str, also: Sequence[str]) -> tuple[Program, int]:
    """Link a function and the symbols in `also`. Return the program, and the code pointer by which to call it.

    The functions that no file defines become the program's imports.
    """
    builds = Builds(inputs)
    keys = builds.select([function])
    if len(keys) > 1:
        raise InputError(f"the name {function} is ambiguous: {', '.join(key.name for key in keys):.400}")
    version = builds.open_whole(keys[0], also).original
    imports = {callee.name: address for address, callee in version.skipped.items()}
    return Program(version.program.game, replace(version.program.image, imports=imports)), version.entry
