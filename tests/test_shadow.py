"""What the GBA and the PS2 share: prepared calls, callbacks and the store of translations."""

import pytest

from harness.machine.base import OUT_OF_BUDGET, RETURN, Setup
from harness.machine.create import create_machine
from harness.machine.shadow import area, translations
from harness.platforms.gba import GBA
from harness.platforms.ps2 import PS2
from harness.support.errors import Halt
from harness.support.junk import NOISE, ONES, ZEROS

from .machines import BX_LR, EE_CODE, EE_DATA, GBA_CODE, GBA_DATA, JR_RA, ee, words

V0, A0, A1, S0, RA = 2, 4, 5, 16, 31
BACK, CALLEE, JUMP, LOOP, CLOBBER = range(0, 0x500, 0x100)
"""Return; add 1 to the first argument; jump to it; call CALLEE that many times; change two preserved registers."""
ROUTINES = {
    "gba": [
        [BX_LR],
        [0xE2800001, BX_LR],
        [0xE12FFF10],
        [0xE1A0100E, 0xE1A02000, 0xEBFFFF7C, 0xE2522001, 0x1AFFFFFC, 0xE12FFF11],
        [0xE3A0B007, 0xE3A04007, BX_LR],
    ],
    "ps2": [
        [JR_RA, 0],
        [JR_RA, ee("addiu", A0, V0, immediate=1)],
        [ee("jr", A0), 0],
        [
            *(ee("or", RA, rd=A1), ee("jal") | EE_CODE + CALLEE >> 2, ee("addiu", A0, A0, immediate=-1)),
            *(ee("bne", A0, immediate=-3), 0, ee("jr", A1), 0),
        ],
        [ee("mtc1", rt=RA, rd=31), JR_RA, ee("dsll32", rt=RA, rd=S0)],
    ],
}


class Routines:
    """The routines above, on a machine of their own."""

    def __init__(self, platform, **options):
        self.code, self.data = (GBA_CODE, GBA_DATA) if platform is GBA else (EE_CODE, EE_DATA)
        image = b"".join(words(*code).ljust(0x100, b"\0") for code in ROUTINES[platform.name])
        self.machine = create_machine(
            platform, Setup([(self.code, image)], platform.convention, platform.stack, **options)
        )
        self.machine.begin(ZEROS)
        self.parameters = [(slot, "int") for slot in platform.convention.slots(["int"])]
        self.result = self.machine.slot_reader(platform.convention.result("int"), "int")

    def call(self, routine, argument=0):
        return self.machine.caller(self.code + routine, self.parameters)(argument)

    def reached(self):
        return self.machine.edges(self.machine.reached())


@pytest.fixture(params=[GBA, PS2], ids=["gba", "ps2"])
def routines(request):
    return Routines(request.param)


def test_a_prepared_call_follows_its_arguments_and_the_junk(routines):
    machine = routines.machine
    call, other = machine.caller(routines.code + CALLEE, routines.parameters), machine.setup.convention.integers[3]
    for junk, argument in ((ZEROS, 1), (ONES, -2), (NOISE, 2**31), (ZEROS, 2**32 - 1)):
        machine.begin(junk)
        assert call(argument) == []
        assert (routines.result(), machine.take((other,), "int")) == ((argument + 1) % 2**32, junk.named(other, 4))


def test_changed_registers_are_named(routines):
    assert routines.call(CLOBBER) == (["r4", "r11"] if routines.code == GBA_CODE else ["s0", "f31"])


@pytest.mark.parametrize("failure", [Halt("stops"), KeyboardInterrupt(), StopIteration(), SystemExit()])
def test_whatever_a_hook_raises_stops_the_call_and_spoils_no_other(routines, failure):
    met = []

    def handler():
        met.append(1)
        if len(met) == 3:
            raise failure
        return True

    routines.machine.hook(routines.code + CALLEE, handler)
    with pytest.raises(type(failure)) as caught:
        routines.call(LOOP, 5)
    assert (caught.value, len(met)) == (failure, 3)
    routines.call(LOOP, 5)
    assert len(met) == routines.machine.hooks_met == 8


def test_an_interrupt_while_a_page_is_filled_is_not_lost(routines, monkeypatch):
    def interrupt(page, access):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(routines.machine.engine, "_fill_tlb", interrupt)
        routines.call(CALLEE)
    assert (routines.call(CALLEE, 6), routines.result()) == ([], 7)


def test_a_loop_through_a_hook_ends_at_that_hook(routines):
    routines = Routines(routines.machine.platform, budget=9_000_000)
    routines.machine.hook(routines.code + CALLEE, lambda: True)
    with pytest.raises(Halt, match=OUT_OF_BUDGET) as caught:
        routines.call(LOOP, 600_000)
    assert caught.value.address == routines.code + CALLEE


def test_a_hook_with_no_code_under_it_can_be_replaced(routines):
    met = []
    for n in range(2):
        routines.machine.hook(routines.data, lambda n=n: met.append(n) or True)
        routines.call(JUMP, routines.data)
    assert met == [0, 1]


def test_a_computed_jump_marks_its_edge_in_every_world(routines):
    twin = routines.code + CALLEE + (2 << area.SEEN_BITS)  # shares CALLEE's slot of the table
    routines.machine.hook(twin, lambda: True)
    for target in [routines.code + BACK, routines.code + CALLEE, routines.code + CALLEE, twin, twin] * 2:
        routines.machine.begin(ZEROS)
        routines.call(JUMP, target)
        assert routines.reached() == [(routines.code + JUMP, target)]


def test_a_jump_to_code_that_is_gone_marks_no_edge(routines):
    routines.machine.place(routines.data, routines.machine.memory.read(routines.code + BACK, 8))
    routines.call(JUMP, routines.data)
    routines.machine.begin(ZEROS)
    with pytest.raises(Halt, match="nothing is loaded"):
        routines.call(JUMP, routines.data)
    assert routines.reached() == []


def test_a_full_shadow_starts_over(routines, monkeypatch):
    routines.machine.hook(routines.code + CALLEE, lambda: False)
    routines.call(LOOP, 3)
    expected = routines.machine.spent, routines.machine.hooks_met, routines.result(), routines.reached()
    routines = Routines(routines.machine.platform)
    routines.machine.hook(routines.code + CALLEE, lambda: False)
    monkeypatch.setattr(translations, "_LONGEST_TRANSLATION", area.SIZE)
    routines.call(LOOP, 3)
    assert (
        routines.machine.spent,
        routines.machine.hooks_met,
        routines.result(),
        routines.reached(),
    ) == expected


def test_a_misaligned_return_is_no_return():
    with pytest.raises(Halt, match="misaligned"):
        Routines(PS2).call(JUMP, RETURN + 1)


def test_a_hook_at_a_misaligned_address_is_no_way_into_the_code():
    routines = Routines(PS2)
    routines.machine.hook(routines.code + 2, lambda: False)
    with pytest.raises(Halt, match="misaligned"):
        routines.call(JUMP, routines.code + 2)


def test_a_hardware_register_is_placed_for_one_world_and_declared_for_all():
    keys = 0x04000130
    machine = create_machine(GBA, Setup([(GBA_CODE, words(0xE1D000B0, BX_LR))], GBA.convention, GBA.stack))
    read = machine.caller(GBA_CODE, [(("r0",), "int")])
    machine.place(keys, b"\1\2")
    assert (read(keys), machine.get("r0")) == ([], 0x201)
    machine.begin(ZEROS)
    with pytest.raises(Halt, match="which the world does not set"):
        read(keys)
    machine.declare(keys, 2)
    machine.begin(ZEROS)
    machine.memory.write(keys, b"\3\0")
    assert (read(keys), machine.get("r0")) == ([], 3)
