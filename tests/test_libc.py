"""The C library's hooks, called from a shared object on the arm machine."""

import struct
from contextlib import closing
from functools import cache
from random import Random

import pytest

from harness import ZERO, Call, Executable, Game, Routine, World, case, given, s32
from harness.check.live import LiveComparison
from harness.declare.program import open_program
from harness.libc import Libc, file, stdio, system
from harness.support.errors import Halt, InputError
from harness.testing import check
from harness.world.named_values import from_plain, to_plain

from .callees import game_of, sample, summary
from .machines import halves
from .ports import comparison_with
from .support import SAMPLES

GAME = Game("libc", "the C library's sample", "arm", Executable(), stand_in=SAMPLES / "libc.so")
LIBC = Libc({"in": "source", "out": "target"})


class Files(World):
    source = given(file(40))
    target = given(file(400), ZERO)


def made(routine, port=lambda w, calls: None, returns=None, hooks=(LIBC,)):
    return case(GAME, Files, Routine(routine, returns=returns), hooks=hooks, worlds=40)(port)


@cache
def comparison():
    return LiveComparison(made("copy_upper"), open_program(GAME, GAME.stand_in))


class C:
    """Calls by name. Bytes are passed as a new C string, a float as a double and a tuple as a long long."""

    def __init__(self):
        self.side = comparison().original
        self.side.observe(comparison().bound_world.outline.blank)
        self.world, self.machine = self.side.world, self.side.machine
        self.process = self.side.hooks.processes[LIBC.files]
        self.process.streams.clear()
        self.world.target = None

    def string(self, text, room=0):
        address = self.process.allocate(len(text) + 1 + room, zeroed=True)
        self.process.write(address, text)
        return address

    def _word(self, value):
        if isinstance(value, float):
            return "double", struct.unpack("<Q", struct.pack("<d", value))[0]
        if isinstance(value, tuple):
            return "long", value[0]
        return "int", self.string(value) if isinstance(value, bytes) else value

    def wide(self):
        return self.machine.take(("r0", "r1"), "long").to_bytes(8, "little")

    def __getattr__(self, name):
        def call(*arguments):
            words = list(map(self._word, arguments))
            slots = self.machine.setup.convention.slots([kind for kind, _ in words])
            entry = self.side.program.entry(f"call_{name}")
            self.machine.call(entry, [(slot, *word) for slot, word in zip(slots, words, strict=True)])
            return s32.from_word(self.machine.get("r0"))

        return call


@pytest.fixture
def c():
    return C()


def test_the_allocator(c):
    block = c.calloc(2, 3)
    assert c.process.read(c.memset(block, 0x141, 2), 6) == b"AA\0\0\0\0"
    assert c.process.read(grown := c.realloc(block, 9), 9) == b"AA\0\0\0\0\xa5\xa5\xa5"
    assert c.process.read(c.realloc(grown, 1), 2) == b"A\xa5"
    assert c.realloc(0, 4) not in (0, block, grown)
    c.free(0)


def test_memory_and_strings(c):
    text = c.string(b"abcabc", room=9)
    assert [c.strchr(text, 98), c.strrchr(text, 98), c.strchr(text, 0)] == [text + 1, text + 4, text + 6]
    assert [c.strstr(text, b"ca"), c.memchr(text, 99, 3)] == [text + 2] * 2
    assert [c.strchr(text, 122), c.strstr(text, b"cb"), c.memchr(text, 99, 2)] == [0] * 3
    assert [c.strcmp(text, b"abc"), c.strncmp(text, b"abcx", 3), c.memcmp(text, b"\xff", 1)] == [1, 0, -1]
    assert c.process.text(c.memmove(text + 1, text, 3) - 1) == b"aabcbc"
    assert c.process.text(c.strdup(c.strcat(text, b"!"))) == b"aabcbc!" and c.strlen(text) == 7
    assert c.process.read(c.strncpy(text, b"x", 3), 4) == b"x\0\0c"
    assert c.process.read(c.strncpy(text, b"12345", 3), 4) == b"123c"
    assert c.process.read(c.strcpy(text, b"y"), 3) == b"y\0003"


@pytest.mark.parametrize(
    "text, base, signed, unsigned, used",
    [
        (b" \t-12x", 10, -12, -12, 5),
        (b"0X1f", 0, 31, 31, 4),
        (b"0xg", 16, 0, 0, 1),
        (b"019", 0, 1, 1, 2),
        (b"+Zz", 36, 1295, 1295, 3),
        (b" -", 10, 0, 0, 0),
        (b"4294967294", 10, 2**31 - 1, -2, 10),
        (b"-" + b"9" * 5000, 10, -(2**31), -1, 5001),
    ],
    ids=range(8),
)
def test_numbers_from_text(c, text, base, signed, unsigned, used):
    start, end = c.string(text), c.malloc(4)
    assert (c.strtol(start, 0, base), c.strtoul(start, end, base)) == (signed, unsigned)
    assert c.process.read(end, 4) == struct.pack("<I", start + used)


def test_formats_take_their_arguments_from_registers_and_the_stack(c):
    out = c.malloc(80)
    length = c.sprintf(out, b"%d %lld|%-3s|%04X %lu%c%%", -1, (-(2**40),), b"a", 171, -1, 0x141)
    assert (c.process.text(out), length) == (b"-1 -1099511627776|a  |00AB 4294967295A%", 39)
    assert (c.snprintf(out, 3, b"%d", 12345), c.process.text(out), c.snprintf(0, 0, b"ab")) == (5, b"12", 2)


def test_doubles_and_the_clock(c):
    assert [c.lrint(2.5), c.lrint(-3.5), c.atoi(b" 7up"), c.time(0)] == [2, -4, 7, 10**9]
    for call, value, expected in ((c.llrint, 1e10, 10**10), (c.floor, -0.5, -1.0), (c.ceil, -0.5, -0.0)):
        call(value)
        assert c.wide() == struct.pack("<q" if isinstance(expected, int) else "<d", expected)


@pytest.mark.parametrize("mode", ["r+", "w+", "a+"])
def test_files_behave_as_the_hosts_do(c, mode, tmp_path):
    random, buffer = Random(mode), c.malloc(8)
    c.world.target = b"0123456789"
    (tmp_path / "out").write_bytes(c.world.target)
    handle = c.fopen(b"out", f"{mode}b".encode())
    with open(tmp_path / "out", f"{mode}b", buffering=0) as host:
        host.seek(0)
        for _ in range(120):
            size, action = random.randrange(5), random.randrange(4)
            if action == 0:
                count = c.fread(buffer, 1, size, handle)
                assert c.process.read(buffer, count) == host.read(size)
            elif action == 1:
                data = random.randbytes(size + 1)
                assert c.fwrite(data, 1, size + 1, handle) == host.write(data)
            else:
                whence = random.randrange(3)
                assert c.fseek(handle, size, whence) == 0
                host.seek(size, whence)
            assert c.ftell(handle) == host.tell()
    assert c.world.target == (tmp_path / "out").read_bytes()


def test_the_ends_of_a_file(c):
    assert (c.fopen(b"in", b"r"), c.remove(b"in"), c.rename(b"in", b"out")) == (0, -1, -1)
    c.world.source = b"\xff"
    handle = c.fopen(b"in", b"r")
    assert [c.fgetc(handle), c.feof(handle), c.fgetc(handle), c.feof(handle)] == [255, 0, -1, 1]
    assert [c.fseek(handle, -2, 1), c.fseek(handle, -1, 1), c.feof(handle), c.fclose(handle)] == [-1, 0, 0, 0]
    assert (c.rename(b"in", b"out"), c.world.source, c.world.target) == (0, None, b"\xff")
    assert (c.remove(b"out"), c.world.target) == (0, None)


STOPS = {
    "an import with no hook": lambda c: c.rand(),
    "not a live block": lambda c: [c.free(block := c.malloc(1)), c.free(block)],
    "no room": lambda c: c.calloc(2**20, 2**20),
    "no memory": lambda c: c.memset(c.malloc(1), 0, -1),
    "overlap": lambda c: c.memcpy((block := c.malloc(9)) + 1, block, 4),
    "no open file": lambda c: [c.fclose(handle := c.fopen(b"out", b"w")), c.fclose(handle)],
    "only for writing": lambda c: c.fgetc(c.fopen(b"out", b"w")),
    "an open file": lambda c: [c.fopen(b"out", b"w"), c.remove(b"out")],
    "not flushed": lambda c: [c.fputc(1, c.fopen(b"out", b"w")), c.fopen(b"out", b"r")],
    "does not fit file": lambda c: c.fwrite(bytes(41), 1, 41, c.fopen(b"in", b"w")),
    "the format '%f'": lambda c: c.sprintf(c.malloc(9), b"%f", 1.0),
    "outside s32": lambda c: c.lrint(1e10),
    "outside s64": lambda c: c.llrint(float("nan")),
}


@pytest.mark.parametrize("cause", STOPS)
def test_what_is_undefined_or_not_modelled_stops_the_world(c, cause):
    with pytest.raises(Halt, match=cause):
        STOPS[cause](c)


def test_the_hosts_files_are_out_of_reach(c, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").write_text("the host's")
    assert c.fopen(b"in", b"r") == 0 and c.fputc(1, c.fopen(b"out", b"w")) == 1
    with pytest.raises(Halt, match="does not declare"):
        c.remove(bytes(tmp_path / "in"))
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("mask, verdict", [(0xDF, "equal"), (0x5F, "mismatch")])
def test_a_written_file_is_compared(mask, verdict):
    def port(w, calls):
        w.target = bytes(byte & mask for byte in w.source or b"")

    assert check(made("copy_upper", port), fail_fast=True)["verdict"] == verdict


def test_the_heap_hides_neither_unset_bytes_nor_overruns():
    assert check(made("read_unset", lambda w, calls: -0x5A5A5A5B, s32), worlds=2)["verdict"] == "inconclusive"
    assert check(made("overrun"), worlds=2, fail_fast=True)["verdict"] == "mismatch"


def test_a_second_stream_sees_only_what_was_flushed(c):
    writer, reader = c.fopen(b"out", b"w"), c.fopen(b"out", b"r")
    assert [c.fputc(7, writer), stdio.fflush(c.process, writer), c.fgetc(reader), c.fputc(8, writer)] == [7, 0, 7, 8]
    with pytest.raises(Halt, match="not flushed"):
        c.fgetc(reader)


def test_a_use_after_free_is_no_pass(tmp_path):
    # push {r4, lr}; movs r0, #4; bl malloc; movs r4, r0; str r1, [r4] with r1 = 7; bl free; ldr r0, [r4]; pop {r4, pc}
    code = halves(
        0xB510, 0x2004, 0xF000, 0xF807, 0x0004, 0x2107, 0x6021, 0xF000, 0xF803, 0x6820, 0xBD10, 0x4770, 0x4770
    )
    (tmp_path / "code").write_bytes(code)
    names = {"use": 0x08000001, "malloc": 0x08000017, "free": 0x08000019}
    game, libc = Game("raw", "raw code", "gba", Executable(base=0x08000000), names), Libc()
    using = case(game, World, Routine("use", returns=s32), hooks=[libc.function("malloc"), libc.function("free")])
    result = check(using(lambda w, calls: 7), tmp_path / "code", worlds=2)
    assert summary(result, "inconclusive") == "the original reads a block after freeing it, at use+0x12"


@pytest.mark.parametrize(("machine", "layout"), [("arm", "<II"), ("armeb", ">II"), ("aarch64", "<QQ")])
def test_a_word_is_stored_in_the_machines_size_and_byte_order(machine, layout):
    chosen = case(game_of(machine), Files, Routine("load_scene", returns=None), hooks=[LIBC])(sample)
    with closing(comparison_with(chosen, None)) as comparison:
        comparison.original.observe(comparison.bound_world.outline.blank)
        process = comparison.original.hooks.processes[LIBC.files]
        address = process.allocate(16)
        system.gettimeofday(process, address, 0)
        assert process.read(address, struct.calcsize(layout)) == struct.pack(layout, 10**9, 0)


def test_open_files_do_not_outlive_their_world():
    side = comparison().original
    for _ in range(3):
        side.observe(comparison().bound_world.outline.blank)
        assert len(side.hooks.processes[LIBC.files].streams) == 1
        side.hooks.processes[LIBC.files].streams[1] = None


def test_a_cases_own_hook_comes_first():
    hooks = [LIBC, Call("time", returns=s32, answer=5)]
    assert check(made("call_time", lambda w, calls: calls.time(), s32, hooks), worlds=2)["verdict"] == "equal"


@pytest.mark.parametrize("contents", [None, b"", b"\0", b"a\0\0"])
def test_a_file_survives_being_saved_as_text(contents):
    bound_world = comparison().bound_world
    world = bound_world.open(bound_world.outline.blank)
    world.source = contents
    assert (
        bound_world.open(from_plain(bound_world, to_plain(bound_world, world._world_memory.freeze()))).source
        == contents
    )


def test_a_mistake_in_the_case_is_named():
    with pytest.raises(InputError, match="source: 'hex:z' does not fit"):
        from_plain(comparison().bound_world, {"source": "hex:z"})
    with pytest.raises(InputError, match=r"no file.* named 'typo'"):
        check(made("copy_upper", hooks=[Libc({"in": "typo"})]))
    with pytest.raises(InputError, match="qsort is not modelled"):
        LIBC.function("qsort")
    with pytest.raises(InputError, match="annotate"):
        check(made("copy_upper", hooks=[LIBC.function("rand", lambda c: 4)]))
