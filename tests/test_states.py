"""Save states as the base of a world."""

import json
import lzma
import struct
from dataclasses import replace

import pytest

from cases.golden_sun.game import GAME as SUN
from harness import Foreign, Routine, State, Struct, World, at, case, given, ints, kept, ptr, s32, u16, u32
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.check.recording.replay import ReplayComparison
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.image.archive import zipfile
from harness.numbers import s32 as wrap
from harness.run.record import record
from harness.sides.recording import Recording
from harness.support.errors import InputError
from harness.testing import check
from harness.world.named_values import from_plain, to_plain

from . import states
from .support import (
    Thing,
    refusal,
    sample_game,
    sample_project,
    twinrun,
)

HEAP = {"gba": 0x02010000, "ps2": 0x00400000}
SECRET = b"the game's own bytes"


def word(*values):
    return struct.pack(f"<{len(values)}I", *values)


class Bench:
    """The samples, stopped in mid-game: three nodes in their list."""

    def __init__(self, machine, folder):
        self.game, self.folder, self.heap = sample_game(machine), folder, HEAP[machine]
        self.program = open_program(self.game, self.game.stand_in)

    def state(self, changes=None, name="state"):
        heap = self.heap
        contents = dict(self.program.image.segments) | {
            heap: word(heap + 0x100, 5),
            heap + 0x100: word(heap + 0x40, 60),
            heap + 0x40: word(0, 700),
            heap + 0x200: SECRET,
        }
        for where, value in ({"list": word(heap), "never_declared": word(7)} | (changes or {})).items():
            contents.pop(address := self.program.address(where) & ~1, None)
            contents[address] = value
        (self.folder / name).write_bytes(
            states.mgba(contents) if self.game.machine == "gba" else states.pcsx2(contents)
        )
        return State(self.folder / name)

    def case(self, world, routine, port, state=None, *arguments):
        made = case(self.game, world, Routine(routine, *arguments, returns=s32), worlds=20, state=state or self.state())
        return made(port)


@pytest.fixture(params=["gba", "ps2"])
def bench(request, tmp_path):
    return Bench(request.param, tmp_path)


@pytest.fixture
def gba(tmp_path):
    return Bench("gba", tmp_path)


class Nothing(World):
    pass


class Node(Struct, size=8):
    next = at(0, ptr(lambda: Node))
    value = at(4, s32)


class Listed(World):
    head = at("list", ptr(Node), kept(next=kept(value=ints(0, 1000))))


def sum_list(w, calls):
    node, total = w.head, 0
    while node:
        node, total = node.next, wrap(total + node.value)
    return total


def first(result):
    return result["verdict"], result["findings"][0]["summary"]


# The files.


@pytest.mark.parametrize("method", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_a_pcsx2_state_gives_all_its_ram(tmp_path, method):
    """With Zstandard, method 93, Python 3.11's own zipfile raises NotImplementedError."""
    (tmp_path / "a.p2s").write_bytes(states.pcsx2({0x1FFFFFC: b"last", 0x70000010: b"fast"}, method))
    base = State(tmp_path / "a.p2s").load("ps2")
    assert zipfile.ZIP_ZSTANDARD == 93 and len(base.segments[0][1]) == 33_554_432
    assert (base.read(0x1FFFFFC, 4), base.read(0x70000010, 4), base.read(0x1FFFFFD, 4)) == (b"last", b"fast", None)


def test_an_mgba_state_is_the_same_raw_with_extras_or_in_a_picture(tmp_path):
    raw = states.mgba({0x0203FFFC: b"slow", 0x03000000: b"fast"})
    bases = []
    for n, data in enumerate([raw, raw + b"a saved game", states.in_picture(raw)]):
        (tmp_path / f"a.ss{n}").write_bytes(data)
        bases.append(State(tmp_path / f"a.ss{n}").load("gba"))
    assert {(b.hash, b.read(0x0203FFFC, 4), b.read(0x03000000, 4)) for b in bases} == {
        (bases[0].hash, b"slow", b"fast")
    }


@pytest.mark.parametrize(
    ("machine", "size", "address", "start"),
    [
        ("gba", 0x40000, None, 0x02000000),
        ("gba", 0x8000, None, 0x03000000),
        ("gba", 100, 0x02001000, 0x02001000),
        ("ps2", states.EE_RAM, None, 0),
        ("ps2", 100, 0x20100000, 0x100000),
    ],
)
def test_a_raw_dump_is_placed_by_its_size_or_address(tmp_path, machine, size, address, start):
    (tmp_path / "ram").write_bytes(b"\7\0\0\1".ljust(size, b"\0"))
    assert State(tmp_path / "ram", address).load(machine).read(start, 4) == b"\7\0\0\1"


@pytest.mark.parametrize(
    ("machine", "make", "options", "message"),
    [
        ("gba", lambda: bytes(1000), {}, "give State its address="),
        ("gba", lambda: bytes(1000), {"address": 0x08000000}, "not within the gba's RAM"),
        ("gba", lambda: states.in_picture(b""), {}, "no mGBA state in it"),
        ("gba", lambda: states.mgba({})[:-1], {}, "cut short"),
        ("gba", lambda: states.mgba({}), {"hash": "0123"}, "the case is for the state 0123"),
        ("ps2", lambda: states.mgba({}), {}, "is an mGBA state"),
        ("ps2", lambda: states.zipped({"a": b""}), {}, "no eeMemory.bin"),
        ("ps2", lambda: states.zipped({"eeMemory.bin": b"1"}), {}, "not 33,554,432"),
    ],
)
def test_a_wrong_state_is_refused(tmp_path, machine, make, options, message):
    (tmp_path / "state").write_bytes(make())
    with pytest.raises(InputError, match=message):
        State(tmp_path / "state", **options).load(machine)


def test_a_state_of_another_cartridge_is_refused(tmp_path):
    (tmp_path / "state").write_bytes(states.mgba({}, b"BPEE"))
    with pytest.raises(InputError, match="saved with the game BPEE"):
        open_program(SUN, SUN.stand_in).on(State(tmp_path / "state").load("gba"))


# Worlds.


def test_the_states_memory_is_no_hidden_input(bench):
    right = bench.case(Nothing, "read_global", lambda w, calls: 1)
    result = check(right)
    assert result["verdict"] == "equal" and right.state.load(bench.game.machine).hash in result["origin"]
    assert result["image_reads"] == ["never_declared (4 bytes)"]
    assert check(replace(right, port=lambda w, calls: 0))["verdict"] == "mismatch"
    assert "does not declare" in first(check(replace(right, state=None)))[1]


def test_kept_pointers_lead_to_the_states_objects_with_chosen_fields_random(bench):
    listed = bench.case(Listed, "sum_list", sum_list)
    comparison = LiveComparison(listed, bench.program)
    worlds = [to_plain(comparison.bound_world, comparison.world(WorldId(seed=seed))) for seed in range(10)]
    assert {(w["head"], w["head.value"], w["head.next.next.value"]) for w in worlds} == {
        (f"new at {bench.heap:#010x}", 5, 700)
    }
    assert len({w.get("head.next.value") for w in worlds}) > 5
    assert [to_plain(comparison.bound_world, from_plain(comparison.bound_world, w)) for w in worlds] == worlds
    # Leading two of its pointers to one node makes the list loop, and the port must not be run on that.
    assert check(replace(listed, patience=None))["findings"] == []
    assert check(replace(listed, port=lambda w, calls: 765))["verdict"] == "mismatch"


def test_a_long_ring_is_kept_and_a_pointer_to_rom_is_foreign(gba):
    class Whole(World):
        head = at("list", ptr(Node), kept())
        other = at("counter", ptr(Node), kept())

    ring = b"".join(word(gba.heap + 8 * ((n + 1) % 600), n) for n in range(600))
    state = gba.state({gba.heap: ring, "counter": word(0x08000000)})
    comparison = LiveComparison(gba.case(Whole, "sum_list", sum_list, state), gba.program)
    node = head = (world := comparison.bound_world.open(comparison.world(WorldId(seed=0)))).head
    for n in range(600):
        assert node.value == n
        node = node.next
    assert node is head and world.other == Foreign(0x08000000)


def test_bytes_between_fields_are_junk_until_they_are_kept(gba):
    class Rest(Thing, rest=kept()):
        pass

    def verdict(layout):
        world = type("Placed", (World,), {"thing": at(gba.heap + 0x200, layout)})
        return check(gba.case(world, "read_padding", lambda w, calls: SECRET[3], None, "thing"))

    assert "rest=kept()" in first(verdict(Thing))[1]
    assert verdict(Rest)["verdict"] == "equal"


def test_the_stack_stays_junk(gba):
    assert "an unset stack slot" in first(check(gba.case(Nothing, "read_stack", lambda w, calls: 0)))[1]


@pytest.mark.parametrize("has", [7, 6])
def test_a_store_outside_the_fields_is_never_equal_even_if_it_changes_nothing(bench, has):
    state = bench.state({"never_declared": word(has)})
    verdict, summary = first(check(bench.case(Nothing, "set_a_bit", lambda w, calls: 1, state)))
    assert verdict == "inconclusive" and "writes to never_declared, outside the declared fields" in summary


def test_a_state_cannot_replace_the_code_under_test(tmp_path):
    bench = Bench("ps2", tmp_path)

    class Guarded(World):
        thing = given(ptr(Thing))

    def run(patched):
        state = bench.state({bench.program.address(patched) + 4: word(0x24020001)}, patched)
        return check(bench.case(Guarded, "guard_in_tail_call", lambda w, calls: 0, state, "thing"))

    with pytest.raises(InputError, match="other code than the original at guard_in_tail_call"):
        run("guard_in_tail_call")
    assert first(run("guard32")) == (
        "inconclusive",
        "the original has other code in the state than in its own file, at guard32",
    )


@pytest.mark.parametrize(
    ("field", "changes", "message"),
    [
        (given(u16, kept()), {}, "the state does not hold it"),
        (at(0x08100000, u16, kept()), {}, "which the state does not hold"),
        (at("list", ptr(Node), kept(valeu=1)), {}, "has no such field"),
        (at("list", ptr(Node), kept()), {"list": word(0x02030000)}, "give the Game another arena"),
    ],
)
def test_what_cannot_be_kept_is_refused(gba, field, changes, message):
    with pytest.raises(InputError, match=message):
        check(gba.case(type("Wrong", (World,), {"it": field}), "count", lambda w, calls: 0, gba.state(changes)))


def test_a_variable_that_the_file_lacks_needs_a_state(gba):
    class Seed(World):
        seed = at("seed", u32, kept())

    with pytest.raises(InputError, match=r"the original's file does not hold: .* give the case a state="):
        check(replace(gba.case(Seed, "count", lambda w, calls: 0), state=None))


# What is saved.


def test_a_recording_holds_the_hash_and_replays_without_the_state_but_not_with_another(gba, tmp_path):
    listed, path = gba.case(Listed, "sum_list", sum_list), tmp_path / "list.jsonl.xz"
    record(listed, gba.program, path, tmp_path, Options(), "")
    text, own = lzma.decompress(path.read_bytes()), listed.state.load("gba").hash
    assert Recording(path).header["state"] == own and SECRET not in text and len(text) < 10_000
    others = [gba.state({"seed": word(1)}, "other"), State("absent", hash="0123"), None]
    for other in others:
        with pytest.raises(InputError, match=f"was made on the state {own}, and the case has"):
            ReplayComparison(replace(listed, state=other), Recording(path))
    listed.state.path.unlink()
    for port, verdict in ((sum_list, "equal"), (lambda w, calls: -1, "mismatch")):
        comparison = ReplayComparison(replace(listed, port=port), Recording(path))
        world = comparison.world(comparison.world_id(3))
        assert comparison.compare(world, comparison.original.observe(world)).verdict == verdict


CASE = """
class Seen(World):
    flag = at("never_declared", s32, kept())
    counter = at("counter", s32, ints(0, 99))

@case(GAME, Seen, Routine("count", returns=s32), state=State("../state"), worlds=20)
def count(w, calls):
    w.counter += w.flag // 7
    return w.counter
"""


def test_the_commands_keep_to_one_state(gba, tmp_path):
    own = gba.state().load("gba").hash
    sample_project(tmp_path, CASE)
    assert twinrun("record", "count", "--original", gba.game.stand_in, cwd=tmp_path).returncode == 0
    assert twinrun("show", "count", "--seed", 1, "--save", "world.json", cwd=tmp_path).returncode == 0
    saved = json.loads((tmp_path / "world.json").read_text())
    assert saved["state"] == own and set(saved["values"]) == {"flag", "counter"}
    gba.state({"seed": word(1)})
    assert f"made on the state {own}" in refusal(twinrun("show", "count", "--world", "world.json", cwd=tmp_path))
    (tmp_path / "state").unlink()
    done = twinrun("diff", "-j", 1, cwd=tmp_path)
    assert done.returncode == 0 and "recording" in done.stdout and "needs the state" in done.stdout
