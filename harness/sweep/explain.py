"""Puts a finding together for one world: what differs, where each side did it, and what the difference depends on."""

from __future__ import annotations

from itertools import islice, zip_longest

from ..check.explain.explanation import Detail
from ..check.explain.instructions import last_decision, trace_around
from ..check.explain.whereabouts import source_around
from ..result import FieldRow, Finding, FrameView, Lane, Row
from ..symbolic import value_of
from .bench import Bench
from .differences import WITHOUT_VALUES, Aspect, Difference, interface_at
from .frozen import is_change
from .judge import Judgement
from .naming import Names
from .own_code import doubt_about_place
from .record import Happening, Moment
from .side import ORIGINAL, REBUILT
from .suspects import is_only_at_a_call, writing_calls
from .territory import USUAL_LEFTOVERS
from .watcher import watch

_TITLES = ("the original", "the rebuilt code")
_ARGUMENTS_SHOWN = 6
_LINES_BEFORE, _LINES_AFTER = 8, 2
"""How much of each side's instructions a finding has, unless the whole trace is asked for."""
_WORD = 4
_DOUBTS = {
    Aspect.STACK_OBJECT: (
        "nothing tells whether these bytes belong to the object that is handed over: declare the callee"
    ),
    Aspect.CONSTANT: "nothing tells where this constant ends: sweep the objects, or give it a symbol with a size",
    Aspect.HARDWARE_READS: "a read changes some registers: if not this one, `ignore` its address in an exemption",
    Aspect.UNKNOWN_ARGUMENT: "no world gives that argument a value: declare the function's signature",
    Aspect.CALLERS_FRAME: "a store to the caller's stack: if that is the place of an argument, declare the signature",
    Aspect.FLOAT_FLAG: "a variadic callee needs this bit to find its floats: check whether its prototype ends in `...`",
}


class Explanation:
    """Explains one judgement. It runs both sides again under watch."""

    def __init__(self, bench: Bench, judgement: Judgement, detail: Detail) -> None:
        self._bench = bench
        self._function = bench.function
        self._judgement = judgement
        self._difference = judgement.difference
        self._detail = detail
        self._records = [record for record in (judgement.original, judgement.rebuilt) if record]
        self._watchers = [watch(*each, to_explain=True) for each in zip(bench.sides, self._records, strict=False)]
        self._values = {input: value for watcher in self._watchers[::-1] for input, value in watcher.values.items()}
        self._names = Names(self._function, self._values)

    def finding(self) -> Finding:
        """Return the finding. It is for the caller to say which world this is, and how many failed alike."""
        given = [input for input, value in self._values.items() if value or is_change(input)]
        values = {self._names.of_input(input): self._names.input_value(input) for input in given}
        finding = Finding(
            verdict="inconclusive" if self._judgement.dropped else self._judgement.verdict,
            summary=self._summary(),
            count=1,
            seed=None,
            label="",
            replay="",
            world=dict(islice(values.items(), self._detail.fields)),
            more_fields=max(0, len(values) - self._detail.fields),
            frames=[self._frame_view()],
            many_frames=False,
        )
        if cause := self._cause():
            finding["cause"] = cause
        if self._difference or self._judgement.stray:
            self._add_source(finding)
        if self._detail.show_code and (self._detail.trace or finding["verdict"] != "equal"):
            self._add_instructions(finding)
        return finding

    # Words.

    def _summary(self) -> str:
        judgement, difference = self._judgement, self._difference
        if judgement.dropped:
            return f"no game has this world: {judgement.dropped}"
        if judgement.original.stop:
            return self._stop(ORIGINAL)
        if judgement.stray:
            where = self._bench.sides[REBUILT].program.where(judgement.stray.site)
            return f"the rebuilt code {judgement.stray.what}, at {where}, and the original does not"
        if difference is None:
            return "the two sides agree"
        if difference.aspect is Aspect.COURSE:
            if difference.moment == len(self._records[REBUILT].moments):
                return self._stop(REBUILT)
            ours, theirs = (self._action(record.moments[difference.moment]) for record in self._records)
            return f"at event {difference.moment + 1} the original {ours}, and the rebuilt code {theirs}"
        if difference.aspect is Aspect.UNKNOWN_ARGUMENT:
            return f"the code reads {difference.name}, which is not known to be an argument"
        moment = judgement.original.moments[difference.moment]
        what = "the result" if difference.name == "result" else self._path(difference)
        if moment.happening is Happening.RETURN:
            return f"{what} differs"
        return f"at event {difference.moment + 1}, where each side {self._action(moment)}, {what} differs"

    def _stop(self, side: int) -> str:
        stop = self._records[side].stop
        assert stop
        return f"{_TITLES[side]} {stop.cause}" + (f", at {stop.site}" if stop.site else "")

    def _action(self, moment: Moment) -> str:
        if moment.happening is Happening.CALL:
            return f"calls {self._names.callee(moment.name)}"
        return "returns" if moment.happening is Happening.RETURN else f"stores {moment.name}"

    def _cause(self) -> str:
        difference = self._difference
        if difference is None or self._judgement.stray:
            return ""
        if not difference.is_sure:
            return self._doubt(difference)
        if self._judgement.original.leftovers is not USUAL_LEFTOVERS:
            return "the rebuilt code uses a local or a register that it has not set"
        calls = writing_calls(self._bench, self._judgement.original)
        for input in self._judgement.original.world.given:
            if is_change(input) and input.turn <= len(calls):
                variable = self._names.of_input(input._replace(turn=0))
                callee = self._names.callee(calls[input.turn - 1].name)
                return f"one side keeps {variable} across the call of {callee}, which may change it"
        if is_only_at_a_call(self._judgement):
            callee = self._names.callee(self._judgement.original.moments[difference.moment].name)
            return f"a store on the other side of the call of {callee}, which may read it"
        return _cause_of_values(difference)

    def _doubt(self, difference: Difference) -> str:
        if doubt := doubt_about_place(self._function, difference, self._records[REBUILT]):
            return doubt
        if self._judgement.overflowing:
            field = self._names.of_input(self._judgement.overflowing[-1])
            return f"an overflow that the game may never come to: the sides agree if {field} is nearer to 0"
        if self._judgement.unextended:
            name = self._names.of_input(self._judgement.unextended[0])
            owner = self._function.name
            return f"only one side narrows {name}, which callers may have done: declare the signature of {owner}"
        if overrun := self._judgement.overrun:
            where = self._bench.sides[REBUILT].program.where(overrun.site)
            return f"the rebuilt code {overrun.what}, at {where}: either it is too small, or no game has this world"
        if self._function.doubts:
            return f"this may be no fault, since {self._function.doubts[0]}"
        if difference.aspect in _DOUBTS:
            return _DOUBTS[difference.aspect]
        if difference.aspect is Aspect.OPERAND:
            owner = self._judgement.original.moments[difference.moment].name or self._function.name
            return f"nothing tells whether these bits matter: declare the signature of {self._names.callee(owner)}"
        if self._records[REBUILT].moments[difference.moment :]:
            return "neither build has the code of this helper of the compiler's: add its library, as in --with libgcc.a"
        return ""

    # The table.

    def _narrowed(self, difference: Difference) -> Difference:
        """Return a difference in memory as that of the access which covers its first byte that differs."""
        moments = [record.moments[difference.moment].plain for record in self._records]
        bytes_ = range(difference.address, difference.address + difference.size)
        first = next(each for each in bytes_ if moments[0].number(each, 1) != moments[1].number(each, 1))
        address, size = first, 1
        for watcher in self._watchers:
            for start in range(first, first - 2 * _WORD, -1):
                input = watcher.addresses.get(start)
                if input and size <= input.size <= 2 * _WORD and first < start + input.size:
                    address, size = start, input.size
        ours, theirs = (each.number(address, size) for each in moments)
        return difference._replace(ours=ours, theirs=theirs, address=address, size=size, their_address=address)

    def _path(self, difference: Difference) -> str:
        if difference.aspect is not Aspect.MEMORY:
            return difference.name
        narrow = self._narrowed(difference)
        return self._names.of_input(self._names.input_at(narrow.address, narrow.size))

    def _frame_view(self) -> FrameView:
        events = [
            [each for each in record.moments if each.happening is not Happening.RETURN] for record in self._records
        ]
        pairs = list(zip_longest(events[0], events[1] if len(events) > 1 else []))
        first = self._difference.moment if self._difference else None
        rows = []
        start = max(0, (first or 0) - self._detail.rows // 2)
        for index, (ours, theirs) in enumerate(pairs[start : start + self._detail.rows], start):
            lanes = self._lane(ORIGINAL, ours, theirs), self._lane(REBUILT, theirs, ours)
            texts = {lane["text"] if lane else None for lane in lanes}
            same = index != first and (len(texts) == 1 or first is None or index < first)
            rows.append(Row(number=index + 1, original=lanes[0], port=lanes[1], same=same, first=index == first))
        fields = list({row["path"]: row for row in map(self._field_row, self._shown_differences())}.values())
        more = max(0, len(fields) - self._detail.rows)
        return FrameView(number=0, rows=rows, events=len(pairs), fields=fields[: self._detail.rows], more_fields=more)

    def _lane(self, side: int, moment: Moment | None, other: Moment | None) -> Lane | None:
        if moment is None:
            return None
        site = "(at the end)" if moment.site is None else self._bench.sides[side].program.where(moment.site)
        if moment.happening is Happening.HARDWARE_STORE:
            return Lane(
                text=f"{moment.name} = {self._names.value(value_of(moment.stored), 8, briefly=True)}",
                site=site,
                is_draw=False,
            )
        interface = self._function.call(moment.name, moment.callee, self._bench.sides[side].own_sites(moment.site))
        if other and other.name == moment.name:
            interface = interface_at(self._function, *((moment, other) if side == ORIGINAL else (other, moment)))
        arguments = []
        for operand in interface.arguments:
            value = value_of(moment.plain.take(operand)) & (operand.mask | operand.unsure_mask)
            arguments.append(f"{operand.name}={self._names.value(value, operand.size, operand.type, briefly=True)}")
        if len(arguments) > _ARGUMENTS_SHOWN:
            arguments[_ARGUMENTS_SHOWN:] = ["..."]
        text = f"{self._names.callee(moment.name)}({', '.join(arguments)})"
        if moment.answers:
            text += " = " + ", ".join(self._names.value(each, _WORD, briefly=True) for each in moment.answers.values())
        return Lane(text=text, site=site, is_draw=False)

    def _shown_differences(self) -> list[Difference]:
        """List what differs at the moment at which the sides part."""
        difference = self._difference
        if difference is None or difference.aspect in WITHOUT_VALUES:
            return []
        found = self._bench.judge.all_differences(*self._records)
        alike = [each for each in found if (each.moment, each.is_sure) == (difference.moment, difference.is_sure)]
        others = (each for each in alike if each != difference and each.aspect not in WITHOUT_VALUES)
        return [difference, *others]

    def _field_row(self, difference: Difference) -> FieldRow:
        moment = self._judgement.original.moments[difference.moment]
        path, before, type = self._path(difference), "", None
        size = difference.size or _WORD
        if difference.operand:
            type, size = difference.operand.type, difference.operand.size
        if difference.aspect is Aspect.MEMORY:
            difference = self._narrowed(difference)
            size = difference.size
            type = self._function.type_of(self._names.input_at(difference.address, size))
            before = self._names.value(
                self._judgement.original.world.first_number(difference.address, size), size, type
            )
        elif moment.happening is Happening.CALL:
            path = f"{self._names.callee(moment.name)}.{path}"
        ours, theirs = (self._names.value(value_of(each), size, type) for each in (difference.ours, difference.theirs))
        sites = [self._site_name(side, self._step_of(side, difference)) for side in (ORIGINAL, REBUILT)]
        return FieldRow(
            path=path, before=before, original=ours, port=theirs, original_site=sites[0], port_site=sites[1], note=""
        )

    # The code.

    def _site_name(self, side: int, step: int | None) -> str:
        if step is None:
            return ""
        return self._bench.sides[side].program.where(self._watchers[side].watched.steps[step][0])

    def _step_of(self, side: int, difference: Difference) -> int | None:
        """Return the step at which a side made the value that differs, or None if it did not make it."""
        watcher = self._watchers[side]
        if difference.moment >= len(watcher.moment_steps):
            return len(watcher.watched.steps) - 1
        step = watcher.moment_steps[difference.moment]
        if difference.size:
            start = difference.their_address if side == REBUILT else difference.address
            stores = watcher.last_stores[difference.moment]
            return max((stores[each] for each in range(start, start + difference.size) if each in stores), default=None)
        if difference.operand and not isinstance(difference.operand.slot, int):
            return self._last_write(side, step, set(difference.operand.slot))
        return step

    def _last_write(self, side: int, step: int, registers: set[str | int]) -> int:
        """Return the last step of the function's own that gave one of these registers a value, past mere moves."""
        steps, code = self._watchers[side].watched.steps, self._bench.sides[side]
        found = step
        for earlier in range(step, -1, -1):
            instruction = code.instruction(steps[earlier][0])
            was_skipped = instruction.may_skip and earlier < step and steps[earlier][1] == steps[earlier + 1][1]
            if code.is_own(instruction.pointer) and instruction.writes & registers and not was_skipped:
                found = earlier
                if not instruction.copies:
                    break
                registers = set(instruction.reads)
            elif instruction.jump == "call" and earlier < step - 1:
                break
        return found

    def _focus(self, side: int) -> int:
        """Return the step of a side that the finding is about."""
        watcher, difference, stray = self._watchers[side], self._difference, self._judgement.stray
        sites = [site for site, _ in watcher.watched.steps]
        if stray and side == REBUILT and stray.site in sites:
            return sites.index(stray.site)
        if difference is None:
            return len(sites) - 1
        if difference.aspect is Aspect.MEMORY:
            difference = self._narrowed(difference)
        step = self._step_of(side, difference)
        return watcher.moment_steps[difference.moment] if step is None else step

    def _add_source(self, finding: Finding) -> None:
        side, steps = self._bench.sides[REBUILT], self._watchers[REBUILT].watched.steps
        own = [site for site, _ in steps[: self._focus(REBUILT) + 1] if side.is_own(site)]
        difference = self._difference
        moments = self._records[REBUILT].moments
        has_returned = difference and moments and moments[min(difference.moment, len(moments) - 1)].name == ""
        is_omission = difference and (difference.aspect is Aspect.COURSE or self._step_of(REBUILT, difference) is None)
        if has_returned and is_omission and not self._judgement.stray:
            # The rebuilt code has left something out, so the last choice that it made tells more than its return.
            own = [site for site in own if side.instruction(site).conditional] or own
        line = side.version.source_line(own[-1]) if own else None
        if line is None:
            finding["port_line"] = side.program.where(own[-1]) if own else ""
            return
        finding["port_line"] = f"{line[0]}:{line[1]}"
        if source := source_around(finding["port_line"]):
            finding["source"] = source

    def _add_instructions(self, finding: Finding) -> None:
        lines = []
        for number, watcher in enumerate(self._watchers):
            if not watcher.watched.steps:
                continue
            trace = trace_around(self._bench.sides[number], watcher.watched, self._focus(number))
            if not self._detail.trace:
                marked = next(index for index, line in enumerate(trace) if line.startswith(">"))
                trace = trace[max(0, marked - _LINES_BEFORE) : marked + _LINES_AFTER + 1]
            lines += [f"In {_TITLES[number]}:", *trace]
        finding["trace"] = lines
        original = self._watchers[ORIGINAL].watched
        if self._difference and (decision := last_decision(self._bench.sides[ORIGINAL], original, self._focus(0))):
            finding["decision"] = decision


def _cause_of_values(difference: Difference) -> str:
    ours, theirs = value_of(difference.ours), value_of(difference.theirs)
    if difference.aspect is Aspect.CONSTANT:
        return "a string or a table of the function's own has other contents"
    if difference.aspect is Aspect.COURSE:
        return ""
    for bits in (16, 8):
        above = {ours >> bits, theirs >> bits}
        if (ours - theirs) % (1 << bits) == 0 and 0 in above:
            if max(above) & max(above) + 1 == 0 and ours >> bits - 1 & 1:
                return f"signed against unsigned: these are the same {bits} bits"
            if ours % (1 << bits):
                return f"a type of another width: the two agree in their low {bits} bits"
    return ""
