"""The two functions that serve a `Call`, one for each side. They are compiled, as a world may make many calls.

Each takes its arguments into value0, raw0 and so on, logs an `event`, and gets an `answer`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..declare.params import RAW, Wanted
from ..platforms.convention import Kind
from ..support.errors import DoesNotFit
from ..support.generated_source import Function, indented, listed

if TYPE_CHECKING:
    from ..hooks import Call
    from .original import OriginalSide
    from .python import PythonSide


def for_guest(hook: Call, side: OriginalSide) -> Callable[[], bool]:
    machine, convention, result = side.machine, side.machine.setup.convention, hook.result
    kinds: list[Kind] = [param.kind or side.pointer_kind for param in hook.parameters.values()]
    words = dict(zip(hook.parameters, map(machine.slot_reader, convention.slots(kinds), kinds), strict=True))
    code, wanted = Function("", side=side, world=side.world), _wanted(hook, callable(hook.answer))
    under_way: list[list[Any]] = []
    if not hook.skips:
        code.add(f"if not {code.name(machine.on_return(_returned(hook, side, under_way)))}(): return False")
    for n, (key, param) in enumerate(hook.passed):
        code.add(f"value{n}, raw{n} = {code.name(param.from_guest(side, wanted))}({code.name(words[key])}())")
    code.add(*_logging(hook, code, f"{code.name(machine.slot_reader((convention.link,), side.pointer_kind))}()"))
    if not hook.skips:
        code.add(f"{code.name(under_way)}.append(event)", "return False")
        return code.define()
    targets = ["answer"] * bool(result) + [f"out{n}" for n in range(hook.out_count)]
    code.add(f"{', '.join(targets) or '_'} = {_answer(hook, code)}")
    outs = [(words[key], param.written) for key, param in hook.parameters.items() if param.written]
    for n, (word, type) in enumerate(outs):
        code.add(f"{code.name(side.writer(type))}({code.name(word)}(), out{n})")
    if result:
        kind = result.kind or side.pointer_kind
        code.add(f"event[2] = {code.name(result.from_port(side, RAW))}(answer)[1]")
        code.add(
            f"{code.name(machine.slot_writer(convention.result(kind), kind))}({code.name(result.to_word)}(answer))"
        )
    else:
        code.add(f"{code.name(side.junk_leaver(hook.label))}()")
    code.add("return True")
    return code.define()


def _returned(hook: Call, side: OriginalSide, under_way: list[list[Any]]) -> Callable[[], object]:
    """What completes the event of a routine that has run."""
    if not hook.result:
        return under_way.pop
    kind = hook.result.kind or side.pointer_kind
    word = side.machine.slot_reader(side.machine.setup.convention.result(kind), kind)
    take = hook.result.from_guest(side, RAW)

    def returned() -> None:
        under_way.pop()[2] = take(word())[1]

    return returned


def for_port(hook: Call, side: PythonSide) -> Callable[..., Any]:
    code = Function("*arguments, **keywords", side=side, world=side.world, DoesNotFit=DoesNotFit)
    count, wanted = len(hook.passed), _wanted(hook, bool(hook.port) or callable(hook.answer))
    code.add(f"if keywords or len(arguments) != {count}:")
    code.add(f"    arguments = {code.name(partial(_in_order, hook))}(arguments, keywords)")
    for n, (key, param) in enumerate(hook.passed):
        blame = code.name(f"{hook.name}'s {key}: ")
        code.add(f"try: value{n}, raw{n} = {code.name(param.from_port(side, wanted))}(arguments[{n}])")
        code.add(f"except DoesNotFit as error: raise DoesNotFit({blame} + str(error)) from None")
    code.add(*_logging(hook, code, "side.caller()"))
    if hook.port:
        code.add(
            f"answer = {code.name(hook.port)}(world, {'side.calls, ' * (not hook.is_draw)}{listed('value', count)})"
        )
    else:
        code.add(f"answer = {_answer(hook, code)}")
    if hook.result:
        code.add(f"result, event[2] = {code.name(hook.result.from_port(side))}(answer{'[0]' * bool(hook.out_count)})")
        code.add("return (result, *answer[1:])" if hook.out_count else "return result")
    elif hook.out_count:
        code.add("return answer")
    return code.define()


def _in_order(hook: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    arguments += tuple(keywords.pop(key) for key, _ in hook.passed[len(arguments) :] if key in keywords)
    if keywords or len(arguments) != len(hook.passed):
        raise TypeError(f"{hook.name} takes ({', '.join(key for key, _ in hook.passed)})")
    return arguments


def _wanted(hook: Call, answer_looks: bool) -> Wanted:
    return Wanted(answer_looks or bool(hook.sees or hook.except_when), not hook.unlogged or bool(hook.except_when))


def _logging(hook: Call, code: Function, site: str) -> list[str]:
    values, raws = listed("value", len(hook.passed)), listed("raw", len(hook.passed))
    raws += f"{code.name(_as_now)}({code.name(hook.sees)}(world, {values})), " if hook.sees else ""
    log = [f"side.run.log(event := [{code.name(hook.label)}, ({raws}), None], {site})"]
    if not hook.unlogged:
        return log
    excepted = [f"if {code.name(hook.except_when)}({values}):", *indented(log)] if hook.except_when else []
    return [f"event = {code.name([None] * 3)}", *excepted]  # whose result goes nowhere


def _as_now(seen: Iterable[object]) -> tuple[int | str, ...]:
    """A view would go on changing after the call."""
    return tuple([each if isinstance(each, int) else repr(each) for each in seen])


def _answer(hook: Call, code: Function) -> str:
    return code.name(hook.answer) + f"(world, {listed('value', len(hook.passed))})" * callable(hook.answer)
