"""Finds the skipped callees that a mismatch hangs on. With their real code, the sides may agree after all."""

from __future__ import annotations

from collections import Counter

from ..declare.pairs import Callee
from .bench import Bench
from .differences import Aspect
from .frozen import is_change
from .judge import Judgement
from .record import Happening, Moment, Record


def suspects(bench: Bench, judgement: Judgement) -> list[Callee]:
    """List the callees to run for real before a shrunk mismatch is believed. It is empty if skipping is not to blame.

    A callee is suspected if one side may have inlined or left out a call of it, if the world has it change memory, if
    the sides differ only in what it could read, or if each side's compiler has chosen how to pass its arguments.
    """
    original, rebuilt, difference = judgement.original, judgement.rebuilt, judgement.difference
    if rebuilt is None or difference is None or judgement.stray:
        return []
    moments = changing_calls(bench, judgement)
    counts = [Counter(moment.name for moment in record.moments) for record in (original, rebuilt)]
    parting = [each for record in (original, rebuilt) for each in record.moments[difference.moment :][:1]]
    moments += [each for each in parting if counts[0][each.name] != counts[1][each.name]]
    moments += [each for each in parting if _is_called_differently(bench, each)]
    if is_only_at_a_call(judgement):
        moments.append(original.moments[difference.moment])
    return list(dict.fromkeys(each.callee for each in moments if each.callee and each.callee.key))


def _is_called_differently(bench: Bench, moment: Moment) -> bool:
    return bool(moment.callee and bench.function.call(moment.name, moment.callee, (None, None)).signature.rebuilt)


def is_unlikely_inlining(bench: Bench, judgement: Judgement) -> bool:
    """Say whether a mismatch's only excuse is that one side has inlined a callee of another file.

    A compiler seldom does that, though a person may have.
    """
    if changing_calls(bench, judgement) or is_only_at_a_call(judgement):
        return False
    unit = bench.function.pair.key.unit
    return all(each.key and each.key.unit not in ("", unit) for each in suspects(bench, judgement))


def changing_calls(bench: Bench, judgement: Judgement) -> list[Moment]:
    """List the calls at which a frozen world has a callee change memory."""
    turns = sorted({input.turn for input in judgement.original.world.given if is_change(input)})
    calls = writing_calls(bench, judgement.original)
    return [calls[turn - 1] for turn in turns if turn <= len(calls)]


def writing_calls(bench: Bench, record: Record) -> list[Moment]:
    """List the calls in a record of the original that begin a turn."""
    return [
        each
        for each in record.moments
        if each.happening is Happening.CALL
        and bench.function.call(each.name, each.callee, (each.site, None)).signature.writes_memory
    ]


def is_only_at_a_call(judgement: Judgement) -> bool:
    """Say whether the sides part over memory as a callee finds it, and have the same there in the end."""
    original, rebuilt, difference = judgement.original, judgement.rebuilt, judgement.difference
    if rebuilt is None or difference is None or difference.aspect is not Aspect.MEMORY:
        return False
    ours, theirs = (each.moments[-1].plain.number(difference.address, difference.size) for each in (original, rebuilt))
    return ours == theirs
