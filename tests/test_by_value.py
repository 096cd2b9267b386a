"""Structs that are passed and returned by value, lists that a hook stores, and a routine's own convention."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from harness import (
    AAPCS,
    AAPCS64,
    Call,
    Executable,
    Frames,
    Game,
    Rng,
    Routine,
    Struct,
    World,
    at,
    case,
    data,
    f32,
    f64,
    floats,
    given,
    inout,
    ints,
    out,
    packed,
    ptr,
    s16,
    s32,
    s64,
    u8,
    unused,
    up_to,
)
from harness.numbers import s32 as wrap
from harness.support.errors import InputError
from harness.testing import check

from .callees import (
    Node,
    checked_quickly,
    game_of,
    in_rust,
    needs_c,
    needs_rust,
    on_every_machine,
    sample,
    summary,
    with_body,
    wrong_build,
)
from .machines import BX_LR, words
from .ports import comparison_with
from .support import short_search  # noqa: F401 (a fixture)

SMALL = floats(-100, 100)


class Vec(NamedTuple):
    x: float
    y: float
    z: float


class Halves(Struct):
    a = at(0, s16)
    b = at(2, s16)


class Triple(Struct):
    a = at(0, s32[3])


class Longs(Struct):
    a = at(0, s64)
    b = at(8, s64)


class Five(Struct):
    a = at(0, s32[5])


class Doubles(Struct):
    a = at(0, f64[4], SMALL)


class Mixed(Struct):
    a = at(0, f32, SMALL)
    b = at(4, s32)


SHAPES = {cls.__name__: (cls, None) for cls in (Halves, Triple, Longs, Five, Doubles, Mixed)}
SHAPES["Vec3"] = packed(Vec, f32), (SMALL, SMALL, SMALL)


def world_with(shape):
    class Shaped(World):
        stored = at("bytes", *SHAPES[shape])
        last_int = at("last_int", s32)
        last_float = at("last_float", f32, 1.0)
        value = given(*SHAPES[shape])
        i = given(s32)
        f = given(f32, SMALL)

    return Shaped


def shaped(machine, shape, routine, port, **options):
    return case(game_of(machine, "aggregates"), world_with(shape), routine, worlds=3, **options)(port)


def verdict(chosen):
    """Return the verdict on a few worlds alone. They need not cover the sample's memcpy."""
    with closing(comparison_with(chosen, None)) as comparison:
        worlds = [comparison.world(comparison.world_id(seed)) for seed in range(3)]
        return ", ".join(sorted({comparison.try_world(world).verdict for world in worlds}))


def give(w, calls, i):
    w.last_int = i
    return w.stored


def keep(w, calls):
    w.stored, w.last_int, w.last_float = w.value, w.i, w.f


@on_every_machine
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_as_an_argument_and_a_result(machine, shape):
    type = SHAPES[shape][0]
    assert verdict(shaped(machine, shape, Routine(f"second_{shape}", "i", "value", "i", "f", returns=None), keep)) == (
        "equal"
    )
    giving = Routine(f"give_{shape}", "i", returns=type)
    assert verdict(shaped(machine, shape, giving, lambda w, calls: give(w, calls, w.i))) == "equal"

    def relay(w, calls):
        calls.take(calls.give(4), 5, 0.0)

    take = Call(f"fourth_{shape}", name="take", a=unused, b=unused, c=unused, value=type, i=s32, f=f32)
    for giver in ({"answer": lambda w, i: w.value}, {"port": give}):
        hooks = [Call(f"give_{shape}", name="give", i=s32, returns=type, **giver), take]
        assert verdict(shaped(machine, shape, Routine(f"relay_{shape}", returns=None), relay, hooks=hooks)) == "equal"


@on_every_machine
def test_the_member_that_differs_is_named(machine):
    vec = SHAPES["Vec3"][0]
    chosen = shaped(machine, "Vec3", Routine("give_Vec3", "i", returns=vec), lambda w, calls: None)
    wrong = replace(chosen, port=lambda w, calls: give(w, calls, w.i)._replace(y=200.0))
    assert "result.y differs" in summary(check(wrong, fail_fast=True))
    assert "the result: None does not fit Vec" in summary(check(chosen, fail_fast=True))


def test_each_member_of_a_hooks_argument_and_result_is_compared():
    def relaying(change):
        def relay(w, calls):
            given = calls.give(4)
            calls.take(SimpleNamespace(a=given.a, b=given.b ^ change), 5, 0.0)

        return relay

    take = Call("fourth_Halves", name="take", a=unused, b=unused, c=unused, value=Halves, i=s32, f=f32)
    right = Call("give_Halves", name="give", i=s32, returns=Halves, port=give)
    wrong = Call(
        "give_Halves", name="give", i=s32, returns=Halves, port=lambda w, calls, i: give(w, calls, i) and w.value
    )
    routine = Routine("relay_Halves", returns=None)
    found = summary(check(shaped("gba", "Halves", routine, relaying(1), hooks=[right, take]), fail_fast=True))
    assert "fourth_Halves, differs in its arguments" in found
    found = summary(check(shaped("gba", "Halves", routine, relaying(0), hooks=[wrong, take]), fail_fast=True))
    assert "give_Halves, differs in its value" in found


class Tag(Struct):
    kind = at(0, u8, ints(0, 200))
    count = at(4, s32)
    owner = at(8, ptr(Node))


class Tagging(World):
    tag = given(Tag)
    count = given(s32)


def retag(w, calls):
    """It changes its argument, as C code may."""
    w.tag.kind += 1
    w.tag.count = w.count
    return w.tag


def retagging(machine, port=retag):
    return case(game_of(machine), Tagging, Routine("retag", "tag", "count", returns=Tag), worlds=5)(port)


@on_every_machine
def test_padding_is_not_compared_and_a_pointer_is(machine):
    assert check(retagging(machine))["verdict"] == "equal"
    ownerless = retagging(machine, lambda w, calls: SimpleNamespace(kind=w.tag.kind + 1, count=w.count, owner=None))
    assert "result.owner differs" in summary(check(ownerless, fail_fast=True))
    assert checked_quickly(retagging(machine), game_of(machine).stand_in, 3)["verdict"] == "equal"
    assert "result.count differs" in summary(checked_quickly(retagging(machine), wrong_build(machine), 3))


@on_every_machine
def test_a_struct_result_can_be_kept_for_later_frames(machine):
    class Repeated(Tagging):
        frames = given(u8, 3)

    def port(w, calls):
        return SimpleNamespace(kind=w.tag.kind + 1, count=w.count, owner=w.tag.owner)

    routine = Routine("retag", "tag", "count", returns=Tag, into="tag")
    assert verdict(case(game_of(machine), Repeated, routine, frames=Frames("frames"))(port)) == "equal"


def test_every_member_behind_a_returned_pointer_is_compared():
    def port(w, calls):
        return SimpleNamespace(a=w.halves.a, b=w.halves.b ^ 1)

    class Pointing(World):
        halves = given(ptr(Halves))
        zero = given(s32, 0)

    chosen = case(game_of("gba"), Pointing, Routine("subtract", "halves", "zero", returns=data(Halves)))(port)
    assert "result.b differs" in summary(check(chosen, worlds=2, fail_fast=True))


@needs_c
@pytest.mark.parametrize("machine", ["gba", "aarch64"])
def test_a_native_port_stores_a_struct_result_through_a_pointer(tmp_path, machine):
    chosen = retagging(machine, sample)
    body = "result->kind = w->tag.kind + 1; result->owner = w->tag.owner;"
    libraries = [with_body(tmp_path, chosen, body + end, "void", ", tw_Tag *result") for end in ("", SET_COUNT)]
    assert "result.count differs" in summary(checked_quickly(chosen, libraries[0], 3))
    assert checked_quickly(chosen, libraries[1], 3)["verdict"] == "equal"


SET_COUNT = "result->count = w->count;"
RELAY_IN_RUST = """mod sample;
unsafe fn sample(w: *mut sample::World, calls: &sample::Calls) {
    let mut given = (*w).stored;
    calls.give(4, &mut given);
    calls.take(&given, 5, 0.0);
}"""


@pytest.mark.parametrize("language", [pytest.param("c", marks=needs_c), pytest.param("rust", marks=needs_rust)])
def test_a_native_port_passes_and_gets_structs_through_pointers(tmp_path, language):
    hooks = [
        Call("give_Mixed", name="give", i=s32, returns=Mixed, answer=lambda w, i: w.value),
        Call("fourth_Mixed", name="take", a=unused, b=unused, c=unused, value=Mixed, i=s32, f=f32),
    ]
    chosen = shaped("armeb", "Mixed", Routine("relay_Mixed", returns=None), sample, hooks=hooks)
    body = "tw_Mixed given; tw_call_give(calls, 4, &given); tw_call_take(calls, &given, 5, 0);"
    library = with_body(tmp_path, chosen, body, "void") if language == "c" else in_rust(tmp_path, chosen, RELAY_IN_RUST)
    assert checked_quickly(chosen, library, 3)["verdict"] == "equal"


class Finding(World):
    found = given(up_to(14, s16))


def searching(machine, port):
    hook = Call("search", found=out(up_to(14, s16)), returns=s32, answer=lambda w: (len(w.found), w.found))
    return case(game_of(machine), Finding, Routine("last_found", returns=s32), hooks=[hook], worlds=30)(port)


@on_every_machine
def test_a_hook_stores_only_the_elements_of_a_list(machine):
    def last(w, calls):
        count, found = calls.search()
        return found[count - 1] if count else 0

    assert check(searching(machine, last))["verdict"] == "equal"


@needs_c
def test_a_native_port_gets_the_elements_of_a_list(tmp_path):
    chosen = searching("gba", sample)
    body = "int16_t found[14]; int count = tw_call_search(calls, found); return count ? found[count - 1] : 0;"
    assert checked_quickly(chosen, with_body(tmp_path, chosen, body), 30)["verdict"] == "equal"


def test_what_no_game_has_in_memory_is_refused():
    class Holder(Struct):
        items = given(up_to(2, s16))

    for declare in (
        lambda: data(up_to(2, s16)),
        lambda: inout(Holder),
        lambda: out(Holder),
        lambda: Call("f", x=Holder),
    ):
        with pytest.raises(InputError, match="use an array of fixed length"):
            declare()
    with pytest.raises(InputError, match="cannot be passed by value"):
        Routine("f", returns=s16[2])
    with pytest.raises(InputError, match="are for parameters"):
        Routine("f", returns=out(s16))


class Two(World):
    a = given(s32)
    b = given(s32)


@on_every_machine
def test_a_routine_or_a_hook_can_have_its_own_convention(machine):
    game = game_of(machine)
    usual = game.platform.convention
    if not usual.integers:
        pytest.skip("this machine passes no argument in a register")
    swapped = replace(usual, integers=(usual.integers[1], usual.integers[0]))
    routine = Routine("subtract", "a", "b", returns=s32, convention=swapped)
    assert check(case(game, Two, routine, worlds=5)(lambda w, calls: wrap(w.b - w.a)))["verdict"] == "equal"

    def port(w, calls):
        return wrap(calls.subtract(5, w.a) + 1)

    hooks = [
        Call("subtract", b=s32, a=s32, returns=s32, answer=lambda w, b, a: a, convention=swapped),
        Rng("subtract", b=s32, a=s32, returns=s32, port=lambda w, b, a: wrap(a - b), convention=swapped),
    ]
    for hook in hooks:
        chosen = case(game, Two, Routine("subtract_five", "a", returns=s32), hooks=[hook], worlds=5)(port)
        assert check(chosen)["verdict"] == "equal"


def test_a_convention_that_is_not_the_machines_is_refused():
    with pytest.raises(InputError, match="gba has no register 'x0'"):
        check(case(game_of("gba"), Two, Routine("subtract", returns=s32, convention=AAPCS64))(sample))
    with pytest.raises(InputError, match="give a Convention"):
        Call("subtract", convention="aapcs")


LOAD_R4_FROM_THE_WORD_AFTER_NEXT = 0xE59F4000


@pytest.mark.parametrize("value", [0, 0xFFFFFFFF, 0xA5A5A5A5, 7])
def test_a_routine_that_only_writes_a_preserved_register_is_said_to_change_it(tmp_path, value):
    (tmp_path / "code").write_bytes(words(LOAD_R4_FROM_THE_WORD_AFTER_NEXT, BX_LR, value))
    game = Game("raw", "raw code", "gba", Executable(base=0x08000000), stand_in=tmp_path / "code")
    chosen = case(game, Two, Routine(0x08000000, returns=None), worlds=2)(lambda w, calls: None)
    assert "returns with r4 changed" in summary(check(chosen), "inconclusive")
    r4_is_scratch = replace(AAPCS, preserved=AAPCS.preserved[1:])
    lenient = check(replace(chosen, routine=Routine(0x08000000, returns=None, convention=r4_is_scratch)))
    assert lenient["findings"] == []
