"""Windows' files, conventions and imports, from loading to cases and sweeps. The samples are in samples/windows/."""

from contextlib import closing
from random import Random

import pytest

from harness import (
    FASTCALL,
    STDCALL,
    THISCALL,
    Call,
    Executable,
    Game,
    Routine,
    Struct,
    World,
    at,
    case,
    f32,
    f64,
    f80,
    given,
    ptr,
    ref,
    s32,
    u32,
)
from harness import numbers as c
from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.declare.builds import Inputs, open_builds
from harness.declare.program import loose_program
from harness.libc import CrtRand, CrtSrand
from harness.numbers import X87Double, X87Single
from harness.run.single_call import CallRequest, call_once
from harness.support.errors import InputError
from harness.sweep.subject import FunctionSubject
from harness.testing import check

from .drafting import drafted, project
from .support import SAMPLES

WINDOWS = SAMPLES / "windows"
EXE, DLL, MAP = (WINDOWS / f"game.{suffix}" for suffix in ("exe", "dll", "map"))
GAME = Game("windows", "the samples for Windows", "x86", Executable(), stand_in=DLL)


def call(path, routine, *numbers, symbols=()):
    program = loose_program(path, None, None, symbols)
    arguments = [("int", c.u32(number)) for number in numbers]
    return call_once(program, CallRequest(program.entry(routine), arguments, [], 1000))


# Files.


@pytest.mark.parametrize("path", [EXE, DLL])
@pytest.mark.parametrize("routine", ["by_cdecl", "by_stdcall", "by_fastcall"])
def test_call_finds_an_export_and_its_convention(path, routine):
    outcome = call(path, routine, 100, 10, 1)
    assert (outcome.halt, outcome.result, outcome.changed_registers) == (None, 83, [])


def test_a_dll_that_has_to_move_is_relocated():
    program = loose_program(DLL, None, None, [])
    assert program.address("score") >> 24 == 0x10
    assert program.image.read(program.address("ordinal_40"), 4) == (10).to_bytes(4, "little")
    assert call(DLL, "price").result == 30


def test_imports_are_known_by_name_or_by_ordinal():
    assert {"Beep", "SYSTEM#7", "rand"} <= set(loose_program(EXE, None, None, []).image.imports)
    assert "SYSTEM#7" in call(EXE, "chime", 1).halt.cause


def test_a_throw_stops_the_world():
    assert call(EXE, "checked", 1).result == 1
    assert "throws an exception" in call(EXE, "checked", -1).halt.cause


def test_a_map_names_what_is_not_exported():
    program = loose_program(EXE, None, None, [MAP])
    assert program.image.read(program.address("prices") + 4, 4) == (20).to_bytes(4, "little")
    assert program.entry("by_stdcall") == program.entry("_by_stdcall@12")
    assert program.entry("?Add@Counter@@QAEHH@Z") == program.entry("Counter::Add(int)")
    with pytest.raises(InputError, match="ambiguous"):
        program.entry("Counter::Add")


def changed(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def test_a_foreign_file_is_refused_by_what_it_is(tmp_path):
    data = EXE.read_bytes()
    header = data.index(b"PE\0\0")
    for contents, message in [
        (changed(data, header + 4, b"\x64\x86"), "x86-64"),
        (changed(data, header, b"NE"), "16-bit Windows"),
        (data.replace(b".text", b"UPX0\0"), "upx -d"),
    ]:
        (tmp_path / "game.exe").write_bytes(contents)
        with pytest.raises(InputError, match=message):
            loose_program(tmp_path / "game.exe", None, None, [])


def open_as_build(path):
    builds = open_builds(Inputs(path, WINDOWS / "game.obj"))
    for key in builds.functions()[:3]:
        builds.open(key)


@pytest.mark.parametrize("name", ["game.dll", "game.obj", "game.lib"])
def test_a_damaged_file_loads_or_is_refused_in_one_line(tmp_path, name):
    data, random, refused = (WINDOWS / name).read_bytes(), Random(name), 0
    for number in range(30):
        damaged = data[: random.randrange(len(data))] if number % 3 == 0 else data
        for _ in range(number % 3 * 4):
            damaged = changed(damaged, random.randrange(random.choice([600, len(data)])), random.randbytes(2))
        path = tmp_path / f"{number}-{name}"
        path.write_bytes(damaged)
        try:
            open_as_build(path)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused


# Cases.


def run(world, routine, port, **options):
    return check(case(GAME, world, routine, worlds=20, **options)(port), effort=0)


def verdict(*arguments, **options):
    return run(*arguments, **options)["verdict"]


class Counter(Struct):
    count = at(0, s32)
    step = at(4, s32)


class Numbers(World):
    a = given(s32)
    b = given(s32)
    c = given(s32)
    counter = given(ptr(Counter))
    score = at("score", s32)
    rand_seed = given(u32)


def weighed(a, b, third):
    return c.s32(a - 2 * b + 3 * third)


def add(counter, times):
    counter.count = c.s32(counter.count + counter.step * times)
    return counter.count


@pytest.mark.parametrize(("name", "convention"), [("by_stdcall", STDCALL), ("by_fastcall", FASTCALL)])
def test_a_routine_has_its_own_convention(name, convention):
    def port(w, calls):
        return weighed(w.a, w.b, w.c)

    assert verdict(Numbers, Routine(name, "a", "b", "c", returns=s32, convention=convention), port) == "equal"
    result = run(Numbers, Routine(name, "a", "b", "c", returns=s32), port)
    assert result["verdict"] == "inconclusive" and "convention=" in str(result)


def test_a_method_takes_this_in_a_register():
    routine = Routine("Counter::Add(int)", "counter", "a", returns=s32, convention=THISCALL)
    assert verdict(Numbers, routine, lambda w, calls: add(w.counter, w.a)) == "equal"


@pytest.mark.parametrize("how", ["answer", "port"])
def test_each_hook_has_its_own_convention(how):
    def hook(routine, body, **more):
        wrapped = (lambda w, *given: body(*given)) if how == "answer" else (lambda w, calls, *given: body(*given))
        reason = {"reads_no_fields": "the compiler knows that it does not"} if how == "answer" else {}
        return Call(routine, returns=s32, **{how: wrapped}, **reason, **more)

    hooks = [
        hook("by_cdecl", weighed, a=s32, b=s32, c=s32),
        hook("by_stdcall", weighed, a=s32, b=s32, c=s32, convention=STDCALL),
        hook("by_fastcall", weighed, a=s32, b=s32, c=s32, convention=FASTCALL),
        hook("Counter::Add(int)", add, this=ref(Counter), times=s32, convention=THISCALL, name="add"),
    ]

    def port(w, calls):
        w.score = calls.by_cdecl(w.a, w.score, 2)
        w.score = calls.by_stdcall(w.a, w.score, 4)
        w.score = calls.by_fastcall(w.a, w.score, 6)
        return c.s32(calls.add(w.counter, w.score) + w.a)

    result = run(Numbers, Routine("use_all", "counter", "a", returns=s32), port, hooks=hooks)
    assert result["verdict"] == "equal", [each["summary"] for each in result["findings"]]


BEEP = Call("Beep", pitch=s32, length=s32, returns=s32, answer=lambda w, pitch, length: w.b, convention=STDCALL)


def test_an_import_that_pops_can_be_skipped():
    def port(w, calls):
        return c.s32(calls.Beep(w.a, calls.open(w.a & 3)) + w.a)

    def hooks(**convention):
        return [BEEP, Call("SYSTEM#7", name="open", device=s32, returns=s32, answer=9, **convention)]

    routine = Routine("chime", "a", returns=s32)
    assert verdict(Numbers, routine, port, hooks=hooks(convention=STDCALL)) == "equal"
    result = run(Numbers, routine, port, hooks=hooks())
    assert result["verdict"] == "inconclusive" and "convention=" in str(result)


def test_a_routine_with_an_exception_frame_runs():
    routine = Routine("guarded", "a", returns=s32)
    assert verdict(Numbers, routine, lambda w, calls: calls.Beep(w.a, 1), hooks=[BEEP]) == "equal"


def test_rand_is_that_of_the_c_runtime():
    def roll(w, calls):
        return calls.rand() % w.a if w.a > 0 else 0

    def roll_from(w, calls):
        calls.srand(w.seed)
        assert calls.rand() == 41 and w.rand_seed == 2745024
        return 41

    class Seeded(World):
        seed = given(u32, 1)
        rand_seed = given(u32)

    hooks = [CrtRand(), CrtSrand()]
    assert verdict(Numbers, Routine("roll", "a", returns=s32), roll, hooks=hooks) == "equal"
    assert verdict(Seeded, Routine("roll_from", "seed", returns=s32), roll_from, hooks=hooks) == "equal"


class Floats(World):
    a = given(f32)
    b = given(f32)
    angle = given(f64)


@pytest.mark.parametrize(
    ("floats", "kind", "expected"),
    [("x87-53", X87Double, "equal"), ("x87-24", X87Single, "equal"), ("x87-53", X87Single, "mismatch")],
)
def test_a_result_has_the_precision_that_the_case_asks_for(floats, kind, expected):
    routine = Routine("blend", "a", "b", returns=f80)
    assert verdict(Floats, routine, lambda w, calls: kind(w.a) * w.b + w.a, floats=floats) == expected


def test_a_float_that_is_not_declared_is_noticed():
    result = run(Floats, Routine("blend", "a", "b", returns=None), lambda w, calls: None)
    assert result["verdict"] == "inconclusive" and "st0" in str(result)


def test_a_report_says_when_real_cpus_may_differ():
    result = run(Floats, Routine("sine", "angle", returns=f80), lambda w, calls: X87Double(w.angle).sin())
    assert result["verdict"] == "equal" and any("fsin" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("routine", "expected"),
    [
        ("Counter::Add(int, int)", ['"a0", "a1", "a2", returns=s32, convention=THISCALL)']),
        ("by_fastcall", ['"a0", "a1", "a2", returns=s32, convention=FASTCALL)']),
        ("chime", ['@skipped("Beep", a0=s32, a1=s32, returns=s32, convention=STDCALL)', '"a0", returns=s32)']),
        ("blend", ["a1 = given(f32)", "returns=f64)"]),
    ],
)
def test_a_draft_has_the_conventions(tmp_path, routine, expected):
    text = drafted(project(tmp_path, EXE), routine)
    assert [part for part in expected if part not in text] == [], text


# Sweeps.


def swept(original, rebuilt, name, **more):
    inputs = Inputs(WINDOWS / original, WINDOWS / rebuilt, **more)
    (key,) = open_builds(inputs).select([name])
    subject = FunctionSubject(inputs, key, worlds=12)
    with closing(subject.open()) as comparison:
        totals = try_numbers(comparison, range(subject.worlds), fail_fast=False, keep=False)
        return comparison.conclude(totals, Options(effort=0))["verdict"]


@pytest.mark.parametrize("name", ["Counter::Add(int, int)", "by_fastcall", "use_all", "chime", "is_blend_above"])
def test_a_library_built_without_optimisation_equals_its_object(name):
    assert swept("game.obj", "game.lib", name) == "equal"


@pytest.mark.parametrize("name", ["use_all", "chime", "roll", "price", "guarded", "blend"])
def test_a_library_equals_the_executable(name):
    assert swept("game.exe", "game.lib", name, symbols=(MAP,)) == "equal"


def test_an_executable_with_a_map_equals_itself():
    assert swept("game.exe", "game.exe", "guarded", symbols=(MAP,)) == "equal"


@pytest.mark.parametrize(
    ("rebuilt", "name", "expected"),
    [
        ("statics-gcc.o", "mix", "equal"),
        ("statics-gcc.o", "scale", "mismatch"),
        ("statics-gcc.o", "mix_twice", "equal"),
        ("statics-gcc.o", "frame_of", "equal"),
        ("statics-gcc.o", "count_all", "equal"),
        ("statics-stripped.o", "mix", "inconclusive"),
        ("statics-stripped.o", "mix_twice", "equal"),
    ],
)
def test_what_gcc_does_by_itself_is_no_difference(rebuilt, name, expected):
    assert swept("statics-clang.obj", rebuilt, name) == expected
