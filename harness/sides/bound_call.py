"""What the two sides have in common in serving a `Call`: logging it, answering it and naming what was logged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..hooks import Call
from ..world.names import Names
from ..world.types import Plain
from .bound_params import Wanted, bind_param
from .run_memory import RunMemory


class BoundCall:
    """A `Call` whose parameters and result are bound to one side's memory."""

    def __init__(self, hook: Call, memory: RunMemory) -> None:
        self.hook = hook
        self.passed = {name: bind_param(param, memory) for name, param in hook.passed}
        """The parameters that the caller passes, in order."""
        self.result = bind_param(hook.result, memory) if hook.result else None

    def wanted(self, runs_port: bool) -> Wanted:
        """Say which forms of the arguments are used, on a side that runs the hook's `port` or on one that does not."""
        hook = self.hook
        functions = [hook.sees, hook.except_when, hook.answer, hook.port if runs_port else None]
        return Wanted(value=any(map(callable, functions)), raw=not hook.unlogged or bool(hook.except_when))

    def describe(self, arguments: Sequence[Any], result: Any, names: Names) -> tuple[dict[str, Plain], Plain]:
        """Return the raw arguments of a logged call by name, and its result."""
        described: dict[str, Plain] = {}
        for (name, param), raw in zip(self.passed.items(), arguments, strict=False):
            described.update(param.describe(name, raw, names))
        if self.hook.sees:
            for number, seen in enumerate(arguments[-1]):
                described[f"sees[{number}]"] = seen
        if self.result is None or result is None:
            return described, None
        return described, self.result.describe_result(result, names)


def as_seen_now(seen: Iterable[object]) -> tuple[int | str, ...]:
    """Return the raw form of what a hook's `sees` gave. A view would go on changing, so its text is kept instead."""
    return tuple([int(each) if isinstance(each, int) else repr(each) for each in seen])
