"""Every store outside the declared fields is seen, wherever it falls, and no world leaves a trace on the next."""

import pytest

from harness import (
    ZERO,
    Allocator,
    Call,
    Executable,
    Frames,
    Game,
    Routine,
    Struct,
    World,
    at,
    case,
    flags,
    given,
    ints,
    maybe,
    out,
    ptr,
    u8,
    u16,
    u32,
)
from harness.check.live import LiveComparison
from harness.check.recording.replay import ReplayComparison
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.world.named_values import from_plain

ROM, ARENA, GLOBAL = 0x08000000, 0x02020000, 0x02000100
POKE, NEW_AND_POKE, CALLEE, PASS_ON, JUMP = (ROM + offset + 1 for offset in (0x00, 0x04, 0x20, 0x24, 0x2C))
POKE_AND_NEW = ROM + 0x31
THUMB = {
    POKE: "0170 7047",  # strb r1, [r0]; bx lr
    # r4 = r0; r5 = r1; r6 = CALLEE(5); CALLEE(5); r6[r4] = r5; return r6
    NEW_AND_POKE: "70b5 0400 0d00 0520 00f008f8 0600 0520 00f004f8 3555 3000 70bd",
    CALLEE: "7047",
    PASS_ON: "00b5 fff7fbff 00bd",
    JUMP: "0047",  # bx r0
    POKE_AND_NEW: "00b5 0170 0520 fff7f3ff 00bd",  # strb r1, [r0]; CALLEE(5)
}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    code, path = bytearray(0x40), tmp_path_factory.mktemp("strays") / "code.bin"
    for address, text in THUMB.items():
        data = bytes.fromhex(text)
        code[address - 1 - ROM : address - 1 - ROM + len(data)] = data
    path.write_bytes(code)
    return Game("strays", "strays", "gba", Executable(base=ROM), stand_in=path)


class Pair(Struct, size=5):
    low = at(0, u8)
    high = at(4, u8)


class Poked(World):
    where = given(u32, ZERO)
    value = given(u8, ZERO)
    times = given(u8, 2)
    first = at(GLOBAL, Pair)
    second = at(GLOBAL + 8, ptr(Pair))
    third = at(GLOBAL + 12, ptr(Pair), maybe())
    table = at(ROM + 0x1000, u8[4])


def comparison_of(game, routine, port=lambda w, calls: None, **options):
    return LiveComparison(case(game, Poked, routine, **options)(port), open_program(game, game.stand_in))


def verdict(comparison, **values):
    world = from_plain(comparison.bound_world, {"times": 2, "second": "new", "third": "new", **values})
    return comparison.trial(world, comparison.original.observe(world), thorough=True).verdict


@pytest.mark.parametrize("frames", [None, Frames("times")])
@pytest.mark.parametrize("value", [0, 0xA5, 0xFF])
def test_a_store_anywhere_near_the_world_is_seen_and_then_forgotten(game, frames, value):
    comparison = comparison_of(game, Routine(POKE, "where", "value", returns=None), frames=frames)
    fields = {GLOBAL, GLOBAL + 4, ARENA, ARENA + 4, ARENA + 48, ARENA + 52}
    near = [*range(GLOBAL - 2, GLOBAL + 8), GLOBAL + 16, *range(ARENA - 2, ARENA + 100), ARENA + 0x5000]
    for where in near:
        harmless = where in fields and not value
        assert verdict(comparison, where=where, value=value) == ("equal" if harmless else "mismatch"), hex(where)
        assert verdict(comparison, where=GLOBAL) == "equal"


def test_a_smaller_world_finds_junk_where_a_larger_one_lay(game):
    comparison = comparison_of(game, Routine(POKE, "where", "value", returns=None))
    assert verdict(comparison, where=ARENA + 48) == "equal"
    assert verdict(comparison, where=ARENA + 48, third=None) == "mismatch"


@pytest.mark.parametrize("frames", [None, Frames("times")])
def test_a_store_past_an_allocated_block_is_seen(game, frames):
    def port(w, calls):
        block = calls.new(u8[5])
        block[:] = [0] * 5
        return block

    hooks = [Allocator(CALLEE, zeroed=True, name="new")]
    comparison = comparison_of(
        game, Routine(NEW_AND_POKE, "where", "value", returns=ptr(u8[5])), port, hooks=hooks, frames=frames
    )
    for offset in range(100):
        inside_one = offset < 5 or 48 <= offset < 53  # the second block is never reached, so it is not compared
        assert verdict(comparison, where=offset) == ("equal" if inside_one else "mismatch"), offset


def test_an_answer_that_is_stored_beside_a_table_in_rom_is_seen(game):
    hook = Call(CALLEE, name="fill", target=out(u8), answer=0)
    comparison = comparison_of(
        game, Routine(PASS_ON, "where", returns=None), lambda w, calls: calls.fill() or None, hooks=[hook]
    )
    assert [verdict(comparison, where=ROM + 0x1000 + n) for n in (3, 4, 3)] == ["equal", "mismatch", "equal"]


@pytest.mark.parametrize("address", [0x03000000, ROM + 0x1000])
def test_a_field_that_is_run_as_code_is_read_anew_in_each_world(game, address):
    class Code(World):
        entry = given(u32, address + 1)
        move = at(address, u16, ints(0x2000, 0x20FF))  # movs r0, #n
        leave = at(address + 2, u16, 0x4770)

    made = case(game, Code, Routine(JUMP, "entry", returns=u32))(lambda w, calls: w.move & 0xFF)
    comparison = LiveComparison(made, open_program(game, game.stand_in))
    worlds = [comparison.world(WorldId(seed)) for seed in range(30)]
    assert {comparison.compare(world, comparison.original.observe(world)).verdict for world in worlds} == {"equal"}


@pytest.mark.parametrize("frames", [None, Frames("times")])
def test_a_store_is_seen_though_a_block_is_then_allocated_over_it(game, frames):
    hooks = [Allocator(CALLEE, name="new")]
    comparison = comparison_of(game, Routine(POKE_AND_NEW, "where", "value", returns=None), hooks=hooks, frames=frames)
    for where in range(ARENA + 96, ARENA + 200):
        assert verdict(comparison, where=where) == "mismatch", hex(where)
        assert verdict(comparison, where=GLOBAL) == "equal"


def test_a_field_that_is_run_as_code_is_read_anew_in_each_frame(game):
    class Code(World):
        entry = given(u32, 0x03000001)
        times = given(u8, 3)
        move = at(0x03000000, u16, 0x2000)
        leave = at(0x03000002, u16, 0x4770)

    frames = Frames("times", before=lambda w, n: setattr(w, "move", 0x2000 + n))
    made = case(game, Code, Routine(JUMP, "entry", returns=u32), frames=frames)(lambda w, calls: 0)
    comparison = LiveComparison(made, open_program(game, game.stand_in))
    run = comparison.original.observe(comparison.world(WorldId(0)))
    assert [run.frame(n).result for n in range(3)] == [0, 1, 2]


def test_an_empty_field_does_not_hide_the_one_at_its_address(game):
    class Marked(Poked):
        start = at(GLOBAL, u8[0])

    made = case(game, Marked, Routine(POKE, "where", "value", returns=None))(lambda w, calls: None)
    assert verdict(LiveComparison(made, open_program(game, game.stand_in)), where=GLOBAL) == "equal"


@pytest.mark.parametrize("keeps", ["the first", "the last"])
def test_a_port_that_uses_a_pointer_from_another_world_is_caught(game, keeps):
    pointers = []

    def port(w, calls):
        pointers.append(w.second)
        pointers[0 if keeps == "the first" else -2 % len(pointers)].low = w.value

    comparison = comparison_of(game, Routine(POKE, "second", "value", returns=None), port)
    assert [verdict(comparison, value=value) for value in (1, 2, 3)] == ["mismatch"] * 3
    pointers.clear()
    world = comparison.world(WorldId(0))
    as_in_a_replay = ReplayComparison.trial(comparison, world, comparison.original.observe(world), thorough=True)
    assert as_in_a_replay.verdict == "mismatch"


@pytest.mark.parametrize("field", ["row", "marks"])
def test_what_a_hook_sees_is_taken_at_the_call(game, field):
    class Seen(Poked):
        row = given(u8[1], ZERO)
        marks = given(flags(8), ZERO)

    def answer(w):
        w.row[0], w.marks = 1, {0}

    def early(w, calls):
        answer(w)
        calls.look()

    hook = Call(CALLEE, name="look", answer=answer, sees=lambda w: [getattr(w, field)])
    for port, expected in (early, "mismatch"), (lambda w, calls: calls.look(), "equal"):
        made = case(game, Seen, Routine(PASS_ON, returns=None), hooks=[hook])(port)
        assert verdict(LiveComparison(made, open_program(game, game.stand_in))) == expected
