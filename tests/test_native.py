"""Ports in C and Rust: the examples, every kind of field and hook, and every way for a library to go wrong."""

import errno
import os
import shutil
import struct
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from harness import (
    AGBCC,
    Allocator,
    Call,
    Foreign,
    Frames,
    Free,
    InlinedRng,
    Routine,
    State,
    Struct,
    World,
    at,
    bits,
    case,
    chars,
    ee32,
    f32,
    f64,
    floats,
    given,
    ints,
    kept,
    maybe,
    out,
    ptr,
    s16,
    s32,
    s64,
    text,
    u8,
    u32,
    up_to,
)
from harness.declare.program import open_program
from harness.numbers import EeFloat
from harness.project import Project
from harness.sides.native import c, rust
from harness.sides.native.interface import Interface
from harness.sides.native.side import NativeSide
from harness.support.errors import InputError
from harness.world.named_values import with_values

from .callees import STRICT, in_c, in_rust, needs_c, needs_rust, sample, with_body
from .ports import checked, comparison_with, mismatch
from .support import (
    DRAW,
    NOTIFY,
    ROOT,
    Seeds,
    WithThing,
    edited,
    opened,
    refusal,
    sample_game,
    sample_project,
    twinrun,
)

GAME = sample_game("gba")
EXAMPLES = ROOT / "port/native"


@pytest.fixture(scope="module")
def examples():
    return Project(ROOT).cases


@needs_c
def test_set_food_in_c(tmp_path, examples):
    chosen, source = examples["set_food"], (EXAMPLES / "set_food.c").read_text()
    assert checked(chosen, in_c(tmp_path, chosen, source), 100)["verdict"] == "equal"
    wrong = edited(source, ["calls->ee_add(at.y", "calls->ee_sub(at.y"])
    finding = mismatch(checked(chosen, in_c(tmp_path, chosen, wrong), 10))
    line = next(n for n, each in enumerate(source.splitlines(), 1) if "tw_call_enter" in each)
    assert "entryObject, differs in its arguments" in finding["summary"] and finding["port_line"] == f"port.c:{line}"


@needs_rust
def test_the_encounter_routine_in_rust(tmp_path, examples):
    chosen, source = examples["select_enemy_group"], (EXAMPLES / "encounter.rs").read_text()
    assert checked(chosen, in_rust(tmp_path, chosen, source), 300)["verdict"] == "equal"
    wrong = edited(source, ["row.groups[slot]", "row.groups[slot + 4]"])
    findings = checked(chosen, in_rust(tmp_path, chosen, wrong), 40)["findings"]
    assert any("crashes" in each["summary"] and "index out of bounds" in each["traceback"] for each in findings)


class Scoring(Seeds, WithThing):
    level = given(s32)
    counter = at("counter", s32, ints(0, 1000))


SCORE = case(GAME, Scoring, Routine("score", "thing", "level", returns=s32), hooks=[DRAW, NOTIFY])(sample)
SCORE_AS_SOURCE = """
class Scoring(Seeds, WithThing):
    level = given(s32)
    counter = at("counter", s32, ints(0, 1000))

@case(GAME, Scoring, Routine("score", "thing", "level", returns=s32), hooks=[DRAW, NOTIFY], patience=1)
def sample(w, calls):
    raise NotImplementedError
"""
SCORING = """tw_Thing *t = tw_Thing_ptr_at(calls, w->thing);
int total = t->kind & 1 ? t->small + 7 : 0;
for (int n = 0; n < (w->level & 3); n++) total += tw_call_draw(calls) & 15;
if (total > 200) tw_call_notify(calls, t, total);
w->counter++;
return t->c = total;"""


@needs_c
@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("+ 7", "+ 8", "thing.c differs"),
        ("w->counter++", "", "counter differs"),
        ("t, total", "&(tw_Thing){0}, total", "notify, differs in its arguments"),
        ("w->counter++", "w->counter++; t->_at_3[0] = 0xA5", "thing+0x0 differs"),
        ("w->counter++", "w->counter++; t[1].kind = 1", "writes outside the world's objects, just past thing"),
        ("w->counter++", "static int runs; w->counter += 1 + (runs++ == 1)", "two answers"),
        ("w->counter++", "w->counter++; if (w->level == 0) exit(0)", "ends its process (status 0)"),
        ("w->counter++", "w->thing = tw_Thing_ptr_to(calls, &(tw_Thing){0})", "to memory of its own"),
    ],
)
def test_wrong_ports(tmp_path, old, new, summary):
    library = with_body(tmp_path, SCORE, edited(SCORING, [old, new]))
    result = checked(SCORE, library, 1 if "own" in summary else 40)
    assert result["verdict"] == "mismatch" and any(summary in each["summary"] for each in result["findings"])


@needs_c
def test_the_right_port_is_equal_and_may_print(tmp_path, capfd):
    library = with_body(tmp_path, SCORE, 'puts("scoring"); (void)getchar();\n' + SCORING)
    assert checked(SCORE, library)["verdict"] == "equal"
    assert "scoring\n" in capfd.readouterr().err


@needs_c
def test_a_crash_and_a_hang_are_mismatches_with_their_seeds_in_spawned_workers(tmp_path):
    sample_project(tmp_path, SCORE_AS_SOURCE)
    comparison = comparison_with(SCORE, with_body(tmp_path, SCORE, SCORING))
    worlds = [opened(comparison.bound_world, comparison.world(comparison.world_id(seed))) for seed in range(12)]
    seed = next(n for n, w in enumerate(worlds) if n > 2 and [each.seed for each in worlds].count(w.seed) == 1)
    crash = "crashes (SIGSEGV)" if sys.platform != "win32" else "access violation"
    for fault, words in [("*(volatile int *)16 = 1", crash), ("for (;;) {}", "never ends")]:
        library = with_body(tmp_path, SCORE, f"if (w->seed == {worlds[seed].seed}u) {fault};\n{SCORING}")
        done = twinrun("diff", "-n", 12, "-j", 1, "--fail-fast", "--port", library, cwd=tmp_path, PYTHONPATH=str(ROOT))
        assert done.returncode == 1 and f"The port {words}" in done.stdout, done.stdout + done.stderr
        assert f"--seed {seed} " in done.stdout
        shutil.rmtree(tmp_path / "reports")


@needs_c
def test_a_port_that_draws_for_ever_is_stopped_and_the_next_world_runs(tmp_path):
    body = "while (w->level == 12345) tw_call_draw(calls);\n" + SCORING
    comparison = comparison_with(replace(SCORE, patience=0.5), with_body(tmp_path, SCORE, body))
    endless, usual = (
        with_values(comparison.bound_world, comparison.world(comparison.world_id(1)), {"level": 12345}),
        comparison.world(comparison.world_id(2)),
    )
    assert comparison.port.observe(endless).stop.cause == "never ends"
    assert comparison.compare(usual, comparison.original.observe(usual)).verdict == "equal"


@needs_c
def test_a_library_for_another_header_is_refused(tmp_path):
    library = with_body(tmp_path, SCORE, SCORING)

    class Narrower(Scoring):
        level = given(u8)

    for changed in ({"world": Narrower}, {"hooks": [NOTIFY, DRAW]}, {"routine": Routine("score", returns=u32)}):
        with pytest.raises(InputError, match="stale header: run `twinrun header sample` again"):
            comparison_with(replace(SCORE, **changed), library)
    with pytest.raises(InputError, match="does not define twinrun_other"):
        comparison_with(replace(SCORE, name="other"), library)
    assert checked(replace(SCORE, game=sample_game("gba-O0"), worlds=5), library)["verdict"] == "equal"
    (tmp_path / "cut.so").write_bytes(library.read_bytes()[:4096])
    with pytest.raises(InputError, match=r"cannot be loaded|does not define"):
        comparison_with(SCORE, tmp_path / "cut.so")


class Node(Struct, size=8):
    next = at(0, ptr(lambda: Node), maybe(0.5))
    value = at(4, s32)


class Listed(World):
    head = at("list", ptr(Node), maybe(0.5))
    value = given(s32)


class Foreigner(World):
    thing = at("list", ptr(Node), Foreign(0x08000100))
    to = given(ptr(Node))


class Measuring(World):
    width = given(s32, ints(0, 99))


class Counting(Seeds):
    counter = at("counter", s32, ints(0, 99))
    frames = given(u32, ints(1, 5))


PUSH = """tw_Node *second = tw_call_allocate(calls, 8), *first = tw_call_allocate(calls, 8);
tw_call_release(calls, tw_call_allocate(calls, 64));
*second = (tw_Node){w->head, w->value};
*first = (tw_Node){tw_Node_ptr_to(calls, second), 1};
w->head = tw_Node_ptr_to(calls, first);"""
MEASURE = r"""int32_t width;
tw_call_measure(calls, "<script>]]> [bold]\033[31m\346\227\245\346\234\254", &width);
return width + 1;"""
STEP = InlinedRng("step", state="seed", step=lambda state: (state * 1103515245 + 12345) % 2**32)
INLINED = "uint32_t first = tw_call_step(calls) >> 16; return first + (tw_call_step(calls) >> 16);"


@needs_c
@pytest.mark.parametrize(
    ("world", "routine", "hooks", "result", "body", "edit"),
    [
        (
            Listed,
            Routine("push_two", "value", returns=None),
            [Allocator("allocate"), Free("release")],
            "void",
            PUSH,
            ["second), 1", "first), 1"],
        ),
        (
            Measuring,
            Routine("measure_name", returns=s32),
            [Call("measure", name_=text, width=out(s32), answer=lambda w, name: w.width)],
            "int32_t",
            MEASURE,
            ["bold", "bald"],
        ),
        (Seeds, Routine("inlined_draws", returns=u32), [STEP], "uint32_t", INLINED, ["first + ", "first - "]),
    ],
)
def test_hooks(tmp_path, world, routine, hooks, result, body, edit):
    chosen = case(GAME, world, routine, hooks=hooks)(sample)
    assert checked(chosen, with_body(tmp_path, chosen, body, result), 10)["verdict"] == "equal"
    assert checked(chosen, with_body(tmp_path, chosen, edited(body, edit), result), 10)["verdict"] == "mismatch"


@needs_c
def test_frames_have_an_entry_for_the_first(tmp_path):
    frames = Frames("frames", first=(Routine("draw", returns=u32), sample))
    chosen = case(GAME, Counting, Routine("count", returns=s32), hooks=[DRAW], frames=frames)(sample)
    first = "}\nuint32_t twinrun_sample_first(tw_World *w, const tw_Calls *calls) { return tw_call_draw(calls);"
    assert checked(chosen, with_body(tmp_path, chosen, "return ++w->counter;" + first), 10)["verdict"] == "equal"


@needs_c
def test_a_pointer_outside_the_world_can_be_kept_but_not_followed(tmp_path):
    chosen = case(GAME, Foreigner, Routine("count", returns=s32))(sample)
    place = "tw_Node *node = tw_Node_ptr_at(calls, w->thing);"
    for body, cause in [("return tw_Node_ptr_to(calls, node).address;", None), ("return node->value;", "crashes")]:
        comparison = comparison_with(chosen, with_body(tmp_path, chosen, place + body))
        run = comparison.port.observe(comparison.world(comparison.world_id(0)))
        assert cause in run.stop.cause if cause else run.frame(0).result == 0x08000100


@needs_c
def test_objects_that_a_save_state_keeps_are_in_reach(tmp_path):
    class Kept(World):
        head = at("list", ptr(Node), kept())

    start = open_program(GAME, GAME.stand_in).address("list")
    (tmp_path / "ram").write_bytes(struct.pack("<I60x4I", start + 64, start + 72, 5, 0, 60))
    chosen = case(GAME, Kept, Routine("sum_list", returns=s32), state=State(tmp_path / "ram", start))(sample)
    body = """int32_t total = 0;
    for (tw_Node *node = tw_Node_ptr_at(calls, w->head); node; node = tw_Node_ptr_at(calls, node->next))
        total += node->value;
    return total;"""
    comparison = comparison_with(chosen, with_body(tmp_path, chosen, body))
    world = comparison.world(comparison.world_id(0))
    trial = comparison.trial(world, comparison.original.observe(world), thorough=True)
    assert (trial.verdict, trial.port.frame(0).result) == ("equal", 65)
    with pytest.raises(InputError, match="lies on a save state"):
        comparison_with(chosen, ROOT / "tests/samples/gba-O0.elf")


class Odd(Struct, size=15):
    """Misaligned, and named as no language allows."""

    type = at(1, s64)
    small = at(9, bits(3, 7, signed=True))
    switch = at(9, bits(0, 3))
    größe = at(11, f32, 1.5)


class Everything(World):
    self_ = given(Odd)
    list = given(up_to(3, s32))
    name = given(chars(5), b"abc")
    a = given(ee32)
    b = given(ee32)
    sums = given(ee32[6])
    whole = given(s32[2])
    deep = given(ptr(ptr(u8[2][3])))


def everything():
    hooks = [Call(0x100, name="*/ a-b", int=s32)]
    return case(sample_game("ps2"), Everything, Routine("count", returns=s32), hooks=hooks)(sample)


SOURCES = {
    "c": """w->self_.type_ ^= -1;
tw_Odd_set_small(&w->self_, -1 - tw_Odd_get_small(&w->self_));
w->self_.gr__e *= 2; w->name[1] = 'x';
tw_u8_ptr_at(calls, *tw_u8_ptr_ptr_at(calls, w->deep))[4] ^= 1;
tw_ee32 sums[] = {calls->ee_add(w->a, w->b), calls->ee_sub(w->a, w->b), calls->ee_mul(w->a, w->b),
                  calls->ee_div(w->a, w->b), calls->ee_sqrt(w->a), calls->ee_from_int(w->whole[0])};
for (int n = 0; n < 6; n++) w->sums[n] = sums[n];
w->whole[0] = calls->ee_to_int(w->a); w->whole[1] = calls->ee_compare(w->a, w->b);
tw_call____a_b(calls, (int32_t)tw_Odd_get_switch_(&w->self_));
return w->list.length ? w->list.items[w->list.length - 1] : 0;""",
    "rust": """mod sample;
unsafe fn sample(w: *mut sample::World, calls: &sample::Calls) -> i32 {
    let w = &mut *w;
    w.self_.type_ ^= -1;
    w.self_.set_small(-1 - w.self_.get_small());
    w.self_.gr__e *= 2.0; w.name[1] = b'x';
    *calls.at(*calls.at(w.deep)).add(4) ^= 1;
    w.sums = [calls.ee_add(w.a, w.b), calls.ee_sub(w.a, w.b), calls.ee_mul(w.a, w.b),
              calls.ee_div(w.a, w.b), calls.ee_sqrt(w.a), calls.ee_from_int(w.whole[0])];
    w.whole = [calls.ee_to_int(w.a), calls.ee_compare(w.a, w.b)];
    let last = w.list.items[..w.list.length as usize].last().copied().unwrap_or(0);
    calls.___a_b(w.self_.get_switch_() as i32);
    last
}""",
}


def in_python(w, calls):
    w.self_.type, w.self_.small, w.self_.größe, w.name = ~w.self_.type, ~w.self_.small, 3.0, b"axc"
    w.deep[0][2][0] ^= 1
    w.sums = [w.a + w.b, w.a - w.b, w.a * w.b, w.a / w.b, w.a.sqrt(), EeFloat(w.whole[0])]
    w.whole = [int(w.a), (w.a > w.b) - (w.a < w.b)]
    getattr(calls, "*/ a-b")(w.self_.switch)
    return w.list[-1] if w.list else 0


@pytest.mark.parametrize("language", [pytest.param("c", marks=needs_c), pytest.param("rust", marks=needs_rust)])
def test_every_kind_of_field_means_what_it_does_in_python(tmp_path, language):
    library = (with_body if language == "c" else in_rust)(tmp_path, everything(), SOURCES[language])
    for model in ("console", "truncate"):
        assert_alike(replace(everything(), floats=model, port=in_python), library, 100)


class Swapped(World):
    odd = given(Odd)
    half = given(s16)
    double = given(f64, floats(-9, 9))
    list = given(up_to(3, s32))
    node = given(ptr(Node))


def swapped_in_python(w, calls):
    w.odd.type, w.odd.small = ~w.odd.type, ~w.odd.small
    w.half, w.double = w.odd.switch, w.double * 2
    w.node.next, w.node.value = w.node, len(w.list)
    return 0


SWAPPED_SOURCES = {
    "c": """w->odd.type_ = tw_game_s64_of(~tw_game_s64_get(w->odd.type_));
tw_Odd_set_small(&w->odd, ~tw_Odd_get_small(&w->odd));
w->half = tw_game_s16_of((int16_t)tw_Odd_get_switch_(&w->odd));
w->double_ = tw_game_f64_of(tw_game_f64_get(w->double_) * 2);
tw_Node *node = tw_Node_ptr_at(calls, w->node);
node->next = tw_Node_ptr_to(calls, node);
node->value = tw_game_s32_of((int32_t)tw_game_u32_get(w->list.length));
return 0;""",
    "rust": """mod sample;
use sample::*;
unsafe fn sample(w: *mut World, calls: &Calls) -> i32 {
    let w = &mut *w;
    w.odd.type_ = game_s64::of(!w.odd.type_.get());
    w.odd.set_small(!w.odd.get_small());
    w.half = game_s16::of(w.odd.get_switch_() as i16);
    w.double_ = game_f64::of(w.double_.get() * 2.0);
    let node = calls.at(w.node);
    (*node).next = calls.pointer_to(node);
    (*node).value = game_s32::of(w.list.length.get() as i32);
    0
}""",
}


def assert_alike(chosen, library, worlds):
    """Assert that a library and the case's Python port do the same, bit for bit."""
    with closing(comparison_with(chosen, library)) as native, closing(comparison_with(chosen, None)) as python:
        for seed in range(worlds):
            world = python.world(python.world_id(seed))
            ours, theirs = python.port.observe(world), native.port.observe(world)
            assert (ours.stop, theirs.stop) == (None, None) and ours.raw == theirs.raw


@pytest.mark.parametrize("language", [pytest.param("c", marks=needs_c), pytest.param("rust", marks=needs_rust)])
def test_a_big_endian_game_has_its_numbers_and_bits_in_its_own_order(tmp_path, language):
    chosen = replace(case(sample_game("armeb"), Swapped, Routine("count", returns=s32))(sample), port=swapped_in_python)
    assert_alike(chosen, (with_body if language == "c" else in_rust)(tmp_path, chosen, SWAPPED_SOURCES[language]), 50)


@needs_c
def test_agbcc_has_the_words_of_a_double_in_its_own_order(tmp_path):
    def port(w, calls):
        w.double *= 2
        return w.half

    chosen = replace(case(replace(GAME, convention=AGBCC), Swapped, Routine("count", returns=s32))(sample), port=port)
    body = "w->double_ = tw_game_f64_of(tw_game_f64_get(w->double_) * 2); return w->half;"
    assert_alike(chosen, with_body(tmp_path, chosen, body), 10)


@needs_c
def test_a_header_that_lacks_the_originals_convention_is_refused_with_what_to_add(tmp_path):
    chosen = case(GAME, Swapped, Routine("count", returns=s32))(sample)
    library = with_body(tmp_path, chosen, "return 0;")
    of_agbcc = comparison_with(replace(chosen, game=replace(GAME, convention=AGBCC)), None)
    with closing(of_agbcc), pytest.raises(InputError, match="give the Game the `convention=`"):
        NativeSide(chosen, of_agbcc.bound_world, library)


@needs_c
def test_the_multiply_add_and_its_kin_are_lent_to_a_port(tmp_path):
    def port(w, calls):
        a, b = w.a, w.b
        chains = [(a * b).madd(b, b), (a + b).msub(a, a).madd(a, b), (a - b).madd(a, a).msub(b, b)]
        w.sums = [*chains, a.rsqrt(b), a.max(b), a.min(b)]
        return 0

    body = """tw_ee32 a = w->a, b = w->b;
    w->sums[0] = calls->ee_madd(calls->ee_mula(a, b), b, b);
    w->sums[1] = calls->ee_madd(calls->ee_msuba(calls->ee_adda(a, b), a, a), a, b);
    w->sums[2] = calls->ee_msub(calls->ee_madda(calls->ee_suba(a, b), a, a), b, b);
    w->sums[3] = calls->ee_rsqrt(a, b); w->sums[4] = calls->ee_max(a, b); w->sums[5] = calls->ee_min(a, b);
    return 0;"""
    assert_alike(replace(everything(), port=port), with_body(tmp_path, everything(), body), 200)


@needs_c
def test_a_port_that_is_killed_from_outside_is_blamed_only_if_that_happens_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kill = "int raise(int); if (%s) raise(9);\n" + SCORING
    for condition, cause in (('!remove("once")', None), ("1", "crashes (SIGKILL)")):
        (tmp_path / "once").touch()
        with closing(comparison_with(SCORE, with_body(tmp_path, SCORE, kill.replace("%s", condition)))) as comparison:
            stop = comparison.port.observe(comparison.world(comparison.world_id(0))).stop
        assert (stop and stop.cause) == cause


@needs_c
def test_a_process_that_cannot_be_started_again_is_not_the_ports_fault(tmp_path, monkeypatch):
    def no_room(*arguments, **options):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    comparison = comparison_with(SCORE, with_body(tmp_path, SCORE, SCORING))
    comparison.port.process.stop()
    monkeypatch.setattr(subprocess, "Popen", no_room)
    with pytest.raises(MemoryError):
        comparison.port.observe(comparison.world(comparison.world_id(0)))


@needs_c
def test_closing_ends_the_process(tmp_path):
    library = with_body(tmp_path, SCORE, "int getpid(void); return getpid();")
    with closing(comparison_with(SCORE, library)) as comparison:
        run = comparison.port.observe(comparison.world(comparison.world_id(0)))
        process_id = run.frame(0).result
        os.kill(process_id, 0)
    with pytest.raises(ProcessLookupError):
        os.kill(process_id, 0)


@needs_c
def test_the_header_of_every_example_compiles(tmp_path, examples):
    for name, chosen in examples.items():
        (tmp_path / f"{name}.c").write_text(c.header(Interface(chosen), ""))
    files = [f"{name}.c" for name in examples]
    subprocess.run(["cc", "-std=c11", *STRICT, "-Wno-unused", "-fsyntax-only", *files], cwd=tmp_path, check=True)
    if shutil.which("c++"):
        subprocess.run(
            ["c++", "-xc++", "-std=c++11", *STRICT, "-Wno-unused", "-fsyntax-only", *files], cwd=tmp_path, check=True
        )


@needs_rust
def test_the_module_of_every_example_compiles(tmp_path, examples):
    modules = []
    for name, chosen in examples.items():
        interface = Interface(chosen)
        stubs = [
            f"fn {entry.name.removeprefix('twinrun_')}<W, C, R>(_: W, _: C) -> R {{ loop {{}} }}"
            for entry in interface.entries
        ]
        modules.append(f"mod of_{name} {{ {' '.join(stubs)} mod header {{ {rust.header(interface, '')} }} }}")
    (tmp_path / "all.rs").write_text("\n".join(modules))
    subprocess.run(
        ["rustc", "--edition=2024", "--crate-type=lib", "--emit=metadata", "all.rs"], cwd=tmp_path, check=True
    )


def test_the_header_command_overwrites_only_its_own_files(tmp_path):
    sample_project(tmp_path, SCORE_AS_SOURCE)
    run = {"cwd": tmp_path, "PYTHONPATH": str(ROOT)}
    (tmp_path / "mine.rs").write_text("fn main() {}")
    assert "left as it is" in refusal(twinrun("header", "sample", "-o", "mine.rs", **run))
    assert (tmp_path / "mine.rs").read_text() == "fn main() {}"
    for _ in range(2):
        assert twinrun("header", "sample", "-o", "new/sample.rs", **run).returncode == 0
    assert "pub struct World" in (tmp_path / "new/sample.rs").read_text()
    assert "struct tw_World {" in twinrun("header", "sample", **run).stdout
