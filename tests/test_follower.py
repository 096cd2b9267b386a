"""Following whole routines: junk, tables, merges, hooks, the BIOS, summaries and the argument for dead edges."""

from contextlib import closing
from dataclasses import dataclass, replace
from random import Random

import pytest

from harness.image.loaders import load_any
from harness.machine.base import NOT_TAKEN, TAKEN, Setup
from harness.machine.create import create_machine
from harness.machine.lift.follower import Follower
from harness.machine.lift.lifter import Lifter
from harness.machine.lift.local import LocalArgument
from harness.machine.lift.operations import NAMES
from harness.machine.lift.records import Concern, JunkPart
from harness.platforms.aarch64 import AARCH64
from harness.platforms.arm import ARM
from harness.platforms.gba import GBA
from harness.platforms.ps2 import PS2
from harness.support.errors import Halt
from harness.support.junk import USUAL
from harness.symbolic import Path, evaluate, join_bytes, term_of, variable, variables
from harness.symbolic.solver import Solver, Status

from .machines import BX_LR, EE_CODE, GBA_CODE, JR_RA, THUMB_BX_LR, ee, halves, words
from .support import MACHINES, SAMPLES

DATA = range(GBA.arena.start, GBA.arena.start + 32)
THUMB_CODE = GBA_CODE | 1
WORD = 0, 0xFFFF_FFFF


@dataclass
class Call:
    path: Path
    follower: Follower
    result: object

    def holds(self, values):
        return all(evaluate(decision.condition, values) for decision in self.path.decisions)

    def result_in(self, values):
        return evaluate(term_of(self.result), values)


def lifter_for(platform, segments, **routines):
    return Lifter(
        create_machine(platform, Setup(segments, platform.convention, platform.stack, traceable=True)), **routines
    )


def thumb(*code, data=b""):
    return lifter_for(GBA, [(GBA_CODE, halves(*code) + data)])


def follow(lifter, entry, arguments, data=None, on_follower=None, kind="int"):
    """Each argument is a plain number, or a value with its range, which makes the variable a, b, c or d."""
    machine = lifter.machine
    convention = machine.setup.convention
    extent = range(machine.platform.arena.start, machine.platform.arena.start + len(data or b""))

    def load(address, size):
        if address in extent and address + size - 1 in extent:
            offsets = range(address - extent.start, address - extent.start + size)
            return join_bytes([variable(f"byte {n}", data[n], 0, 255) for n in offsets], machine.platform.byte_order)
        return None

    machine.begin(USUAL)
    if data:
        machine.place(extent.start, data)
    parameters = [(slot, kind) for slot in convention.slots([kind] * len(arguments))]
    values = [each if isinstance(each, int) else each[0] for each in arguments]
    with Path() as path:
        numbers = [
            each if isinstance(each, int) else variable(name, *each)
            for name, each in zip("abcd", arguments, strict=False)
        ]
        follower = Follower(lifter, load, lambda address: extent if address in extent else None)
        if on_follower:
            on_follower(follower)
        machine.trace(follower.tracer)
        follower.expect_call(parameters, numbers)
        try:
            machine.caller(entry, parameters)(*values)
        except Halt:
            follower.finish(False)
            return Call(path, follower, None)
        follower.finish(True)
        return Call(path, follower, follower.take(convention.result(kind), kind))


def test_undeclared_registers_and_memory_are_variables_named_by_their_places():
    call = follow(thumb(0x7800, 0x1900, THUMB_BX_LR), THUMB_CODE, [0x02000010])  # ldrb r0, [r0]; adds r0, r0, r4
    parts = {call.follower.junk[name] for name in variables(call.result.term)}
    assert parts == {JunkPart(0x02000010, 0, 8), JunkPart("r4", 0, 32)}


def test_the_link_register_can_hold_a_number():
    # push {lr}; mov lr, r0; add lr, r0; mov r0, lr; pop {pc}
    call = follow(thumb(0xB500, 0x4686, 0x4486, 0x4670, 0xBD00), THUMB_CODE, [(3, 0, 99)])
    assert (call.result_in({"a": 40}), call.path.decisions) == (80, [])


def test_a_short_skip_is_merged_and_still_tells_its_edges():
    call = follow(thumb(0x2809, 0xD900, 0x2009, THUMB_BX_LR), THUMB_CODE, [(3, 0, 99)])  # min(a, 9)
    assert not call.path.decisions
    assert [call.result_in({"a": a}) for a in (4, 50)] == [4, 9]
    taken = {each.edge for each in call.follower.directions if evaluate(each.condition, {"a": 50})}
    assert taken == {(THUMB_CODE + 2, NOT_TAKEN)}


def test_a_loop_is_decided_at_its_edges():
    call = follow(thumb(0x3801, 0xD1FD, THUMB_BX_LR), THUMB_CODE, [(2, 1, 99)])  # subs r0, #1; bne
    assert [decision.site for decision in call.path.decisions] == [(THUMB_CODE + 2, TAKEN), (THUMB_CODE + 2, NOT_TAKEN)]


@pytest.mark.parametrize(
    ("address", "is_watched", "merges"),
    [(DATA.start, False, True), (DATA.start, True, False), (DATA.stop, False, False)],
)
def test_only_a_store_to_an_unwatched_field_is_merged(address, is_watched, merges):
    lifter = thumb(0x2809, 0xD900, 0x7008, THUMB_BX_LR)  # if a > 9: strb r0, [r1]
    if is_watched:
        lifter.machine.watch(address, 1, lambda: None)
    call = follow(lifter, THUMB_CODE, [(3, 0, 99), address], bytes(len(DATA)))
    assert (not call.path.decisions) == merges
    if merges:
        stored = term_of(call.follower.stored()[address])
        assert [evaluate(stored, {"a": a, "byte 0": 7}) for a in (3, 50)] == [7, 50]


def test_a_register_that_is_spoilt_only_in_merged_code_shows():
    lifter = thumb(0x2809, 0xD900, 0x2400, THUMB_BX_LR)  # if a > 9: r4 = 0
    call = follow(lifter, THUMB_CODE, [(3, 0, 99)])
    with call.path:
        keeps = term_of(call.follower.keeps(["r4", "r5", "sp"]))
    junk = dict.fromkeys(call.follower.junk, 1)
    assert [evaluate(keeps, {"a": a} | junk) for a in (3, 50)] == [1, 0]


def test_a_table_in_the_image_is_one_term():
    table = Random(1).randbytes(4096)
    call = follow(thumb(0x5C08, THUMB_BX_LR, data=table), THUMB_CODE, [(5, 0, 4095), GBA_CODE + 4])  # ldrb r0, [r1, r0]
    assert not call.path.decisions
    assert all(call.result_in({"a": a}) == table[a] for a in (0, 1234, 4095))


@pytest.mark.parametrize("access", [0x5C08, 0x5408])  # ldrb or strb r0, [r1, r0]
def test_an_address_that_could_leave_its_object_is_a_decision(access):
    call = follow(thumb(access, THUMB_BX_LR), THUMB_CODE, [(5, 0, 99), DATA.start], bytes(len(DATA)))
    assert [a for a in range(100) if call.holds({"a": a})] == list(range(len(DATA)))


def test_a_store_into_an_array_is_a_choice_for_each_element():
    call = follow(thumb(0x5408, THUMB_BX_LR), THUMB_CODE, [(5, 0, 31), DATA.start], bytes(len(DATA)))
    element = term_of(call.follower.stored()[DATA.start + 9])
    assert [evaluate(element, {"a": a, "byte 9": 77}) for a in (5, 9)] == [77, 9]


def test_a_computed_jump_is_decided_at_its_edge():
    # add pc, r0; nop; movs r0, #1; bx lr
    call = follow(thumb(0x4487, 0x46C0, 0x2001, THUMB_BX_LR), THUMB_CODE, [(2, 0, 2)])
    assert [decision.site for decision in call.path.decisions] == [(THUMB_CODE, THUMB_CODE + 6)]
    assert not call.holds({"a": 0})


THUMB_CASES = (0x2005, THUMB_BX_LR, 0x2006, THUMB_BX_LR)
ARM_CASES = (0xE3A00005, BX_LR, 0xE3A00006, BX_LR)
AARCH64_CASES = (0x528000A0, 0xD65F03C0, 0x528000C0, 0xD65F03C0)
ARM_CODE = ARM.library.start


@pytest.mark.parametrize(
    ("platform", "mode", "code"),
    [
        (ARM, 1, halves(0xE8DF, 0xF000, 0x0301, *THUMB_CASES)),  # tbb [pc, r0]
        (ARM, 1, halves(0xE8DF, 0xF010, 2, 4, *THUMB_CASES)),  # tbh [pc, r0, lsl #1]
        (ARM, 1, halves(0xB908, *THUMB_CASES)),  # cbnz r0
        (ARM, 0, words(0xE08FF180, 0, *ARM_CASES)),  # add pc, pc, r0, lsl #3
        (ARM, 0, words(0xE79FF100, 0, ARM_CODE + 16, ARM_CODE + 24, *ARM_CASES)),  # ldr pc, [pc, r0, lsl #2]
        # adr r1, the cases; add r1, r1, r0, lsl #2; push {lr}; blx r1; pop {pc}
        (ARM, 0, words(0xE28F100D, 0xE0811100, 0xE52DE004, 0xE12FFF31, 0xE49DF004) + halves(*THUMB_CASES)),
        (AARCH64, 0, words(0x10000061, 0x8B204C21, 0xD61F0020, *AARCH64_CASES)),  # adr x1; add x1, w0, uxtw #3; br x1
    ],
)
def test_each_kind_of_switch_leads_each_value_to_its_case(platform, mode, code):
    lifter = lifter_for(platform, [(platform.library.start, code)])
    for first in (0, 1):
        call = follow(lifter, platform.library.start | mode, [(first, 0, 1)])
        results = [call.result_in({"a": a}) if call.holds({"a": a}) else None for a in (0, 1)]
        assert results[first] == 5 + first and results[1 - first] in (None, 6 - first)
        assert not call.path.flaws


def test_a_misaligned_load_is_left_to_the_gba_and_pins_what_it_reads():
    call = follow(thumb(0x6800, THUMB_BX_LR), THUMB_CODE, [DATA.start + 1], bytes(range(len(DATA))))
    assert call.result == 0x00030201 and not call.path.flaws
    assert list(variables(*(decision.condition for decision in call.path.decisions))) == [f"byte {n}" for n in range(4)]
    assert {decision.site for decision in call.path.decisions} == {Concern(THUMB_CODE, "a misaligned access")}


def test_code_that_the_run_has_written_is_pinned():
    # strh r0, [r1]; strh r2, [r1, #2]; adds r1, #1; bx r1
    lifter = thumb(0x8008, 0x804A, 0x3101, 0x4708)
    call = follow(lifter, THUMB_CODE, [(0x2007, 0x2000, 0x20FF), 0x03000100, THUMB_BX_LR])
    assert call.result == 7 and not call.holds({"a": 0x2008})


def test_a_wrong_meaning_is_a_flaw_and_the_machine_wins(monkeypatch):
    lifter = thumb(0x3001, THUMB_BX_LR)
    right = lifter.meaning
    wrong = replace(right(THUMB_CODE), effect=lambda state: state.set("r0", state.get("r0") + 2))
    monkeypatch.setattr(lifter, "meaning", lambda pointer: wrong if pointer == THUMB_CODE else right(pointer))
    call = follow(lifter, THUMB_CODE, [(3, 0, 99)])
    assert call.result == 4 and "another value in r0" in call.path.flaws[0]


@pytest.mark.parametrize(("answer", "is_flawed"), [(1, False), (2, True)])
def test_what_a_hook_leaves_is_checked(answer, is_flawed):
    lifter = thumb(0xB500, 0xF000, 0xF802, 0x3001, 0xBD00, THUMB_BX_LR)  # return callee(a) + 1
    machine = lifter.machine

    def install(follower):
        def handler():
            with follower.paused():
                follower.put(("r0",), "int", follower.take(("r0",), "int") + answer)
                machine.set("r0", machine.get("r0") + 1)
            return True

        machine.hook(THUMB_CODE + 10, handler)

    call = follow(lifter, THUMB_CODE, [(3, 0, 99)], on_follower=install)
    assert bool(call.path.flaws) == is_flawed
    assert is_flawed or call.result_in({"a": 20}) == 22


# The GBA's BIOS and DMA.


@pytest.mark.parametrize(("swi", "expected"), [(0xDF06, 14), (0xDF07, 0), (0xDF08, 10)])
def test_the_arithmetic_of_the_bios_gives_terms(swi, expected):
    call = follow(thumb(swi, THUMB_BX_LR), THUMB_CODE, [(9, 1, 999), (2, 1, 9)])
    assert (call.result_in({"a": 100, "b": 7}), call.path.decisions, call.path.flaws) == (expected, [], [])


@pytest.mark.parametrize(
    ("code", "control"),
    [([0xDF0B], 4), ([0xDF0B], 1 << 26 | 2), ([0xDF0C], 8), ([0xC307], 0x8400_0002)],  # the last is stm r3!, {r0-r2}
)
def test_a_copy_carries_numbers(code, control):
    target = 0x02001000
    call = follow(thumb(*code, THUMB_BX_LR), THUMB_CODE, [DATA.start, target, control, 0x040000D4], bytes(len(DATA)))
    assert not call.path.decisions and not call.path.flaws
    assert evaluate(term_of(call.follower.stored()[target + 5]), {f"byte {n}": n for n in range(32)}) == 5


def test_what_the_bios_unpacks_is_pinned():
    packed = bytes([0x30, 4, 0, 0, 0x81, 9]).ljust(len(DATA), b"\0")  # four times the byte 9
    call = follow(thumb(0xDF14, THUMB_BX_LR), THUMB_CODE, [DATA.start, 0x02001000], packed)
    assert call.follower.stored()[0x02001003] == 9
    assert "byte 5" in variables(*(decision.condition for decision in call.path.decisions))


# Compiled routines.


def sample(build, as_library=None):
    image = load_any(SAMPLES / f"{build}.elf", build.partition("-")[0].replace("drafts", "gba"))
    named = {symbol.name: symbol.address for symbol in image.symbols}
    routines = {"routines": {name: named[name] for name in NAMES if name in named}}
    if as_library:
        routines = {"libraries": {"Mystery": named[as_library]}}
    setup = Setup(image.segments, image.platform.convention, image.platform.stack, image.registers, 500, traceable=True)
    return Lifter(create_machine(image.platform, setup), **routines), named


@pytest.mark.parametrize("build", [*MACHINES, "gba-O0", "gba-arm", "ps2-O0", "arm-thumb", "arm-thumb2"])
def test_compiled_routines_are_followed_without_a_flaw(build):
    lifter, named = sample(build)
    machine, random = lifter.machine, Random(build)
    returned = 0
    with closing(machine), closing(lifter):
        for name in ("score", "dispatch", "guard_sum", "guard_branchless", "guard_in_tail_call", "copy", "count"):
            for pointer_first in (True, False):
                first = machine.platform.arena.start if pointer_first else (random.randrange(6), 0, 9)
                data = bytes(random.choice((0, 0, 1, 3)) for _ in range(64))
                call = follow(lifter, named[name], [first, (2, 0, 9)], data, kind=machine.platform.pointer_kind)
                assert not call.path.flaws, name
                returned += call.result is not None
    assert returned >= 7


def test_division_is_summarised_by_its_name_or_by_its_behaviour():
    for as_library, title in ((None, "signed 32-bit division"), ("__divsi3", "Mystery is signed 32-bit division")):
        lifter, named = sample("drafts-gba", as_library)
        call = follow(lifter, named["__divsi3"], [(100, *WORD), (7, *WORD)])
        assert call.path.summaries[0].endswith(title) and not call.path.flaws
        assert call.result_in({"a": -100 % 2**32, "b": 9}) == -11 % 2**32
        assert len(call.path.decisions) == 1 and not call.holds({"a": 1, "b": 0})


def test_a_routine_that_only_has_the_name_is_not_summarised():
    lifter = lifter_for(GBA, [(GBA_CODE, halves(0x1A40, THUMB_BX_LR))], routines={"__divsi3": THUMB_CODE})
    call = follow(lifter, THUMB_CODE, [(4, 0, 9), (2, 1, 9)])  # 4 - 2 is 4 / 2
    assert (call.path.summaries, call.result_in({"a": 9, "b": 3})) == ([], 6)


def test_software_floats_are_summarised():
    lifter, named = sample("arm")
    one_and_a_half, three, nine = 0x3FF8 << 48, 0x4008 << 48, 0x4022 << 48
    call = follow(lifter, named["__aeabi_dmul"], [(one_and_a_half, 0, three), (three, 0, three)], kind="double")
    assert call.path.summaries and not call.path.flaws
    assert call.result_in({"a": three, "b": three}) == nine


# Dead edges.


def is_dead(lifter, entry, edge, jumps=None):
    argument = LocalArgument(lifter, [entry], jumps)
    conditions = argument.conditions(edge)
    return conditions is not None and Solver().solve(conditions, argument.values).status is Status.IMPOSSIBLE


@pytest.mark.parametrize(("in_loop", "dead"), [(0, True), (ee("addiu", 16, 16, immediate=-1), False)])
def test_the_guard_on_a_constant_divisor_is_dead_unless_the_loop_changes_it(in_loop, dead):
    code = words(
        ee("addiu", 0, 16, immediate=100),
        ee("div", 4, 16),
        ee("beql", 16, 0, immediate=1),
        ee("addiu", 2, 2, immediate=1),
        ee("jal") | (EE_CODE + 40) // 4,
        in_loop,
        ee("bne", 2, 0, immediate=-6),
        *(0, JR_RA, 0, JR_RA, 0),
    )
    lifter = lifter_for(PS2, [(EE_CODE, code)])
    assert is_dead(lifter, EE_CODE, (EE_CODE + 8, TAKEN)) == dead
    assert not is_dead(lifter, EE_CODE, (EE_CODE + 8, NOT_TAKEN))
    assert not is_dead(lifter, EE_CODE, (EE_CODE + 24, TAKEN))


@pytest.mark.parametrize(
    ("between", "dead"),
    [
        ((0x46C0, 0x46C0, 0x46C0), True),
        ((0x9000, 0x2020, 0x9800), True),  # r0 waits on the stack
        ((0x9000, 0x6011, 0x9800), False),  # and a store through r2 may change it
        ((0xF000, 0xF805, 0x46C0), False),  # a call may change it
        ((0x2900, 0xD000, 0x3001), False),  # one of two ways changes it
    ],
)
def test_a_repeated_test_is_dead_if_nothing_can_come_between(between, dead):
    lifter = thumb(0x2809, 0xD805, *between, 0x2809, 0xD800, 0x2000, THUMB_BX_LR, THUMB_BX_LR)
    assert is_dead(lifter, THUMB_CODE, (THUMB_CODE + 12, TAKEN)) == dead


def test_no_edge_is_dead_in_a_routine_with_an_unlisted_jump():
    # cmp r0, #9; bhi to the jump; cmp r0, #9; bhi; nop; bx lr; mov pc, r1
    lifter = thumb(0x2809, 0xD803, 0x2809, 0xD800, 0x46C0, THUMB_BX_LR, 0x468F)
    edge, jump = (THUMB_CODE + 6, TAKEN), THUMB_CODE + 12
    assert not is_dead(lifter, THUMB_CODE, edge)
    assert not is_dead(lifter, THUMB_CODE, edge, {jump: [THUMB_CODE + 4]})
    assert is_dead(lifter, THUMB_CODE, edge, {jump: [THUMB_CODE + 10]})


@pytest.mark.parametrize(
    ("callee", "dead"),
    [((0x46C0, 0x46C0, 0x46C0), True), ((0xB410, 0x3401, 0xBC10), True), ((0x46C0, 0x3401, 0x46C0), False)],
)
def test_a_callee_may_change_a_preserved_register_that_it_does_not_save(callee, dead):
    # movs r4, #0; bl the callee; cmp r4, #0; beq; nop; bx lr. The callee adds 1 to r4, between a push and a pop or not.
    lifter = thumb(0x2400, 0xF000, 0xF804, 0x2C00, 0xD000, 0x46C0, THUMB_BX_LR, *callee, THUMB_BX_LR)
    assert is_dead(lifter, THUMB_CODE, (THUMB_CODE + 8, NOT_TAKEN)) == dead


@pytest.mark.parametrize(("callee", "dead"), [(0x46C0, True), (0x448E, False)])  # nop, or add lr, r1
def test_no_edge_is_dead_if_a_callee_may_return_elsewhere(callee, dead):
    # bl the callee; movs r0, #0; beq; nop; bx lr
    lifter = thumb(0xF000, 0xF804, 0x2000, 0xD000, 0x46C0, THUMB_BX_LR, callee, THUMB_BX_LR)
    assert is_dead(lifter, THUMB_CODE, (THUMB_CODE + 6, NOT_TAKEN)) == dead
