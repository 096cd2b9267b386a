"""Ways to be wrong that comparing the results of one run cannot show. Beside each, the right port is equal."""

import shlex
from dataclasses import replace
from math import isqrt

import pytest

from harness import (
    Call,
    Constant,
    Distinct,
    Executable,
    Game,
    Ignore,
    Library,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    case,
    given,
    ints,
    kept,
    one_of,
    out,
    ptr,
    s16,
    s32,
    same_as,
    text,
    u32,
    u64,
)
from harness.declare.program import open_program
from harness.report.words import ruled_out
from harness.support.errors import InputError
from harness.testing import check

from .support import MACHINES, SAMPLES, sample_game, short_search  # noqa: F401 (a fixture)

pytestmark = pytest.mark.machines_take_turns

REPORT = Call("report", how=s32)


def unseen_game(build):
    return Game("unseen", "samples", build.partition("-")[0], Executable(), stand_in=SAMPLES / f"unseen-{build}.elf")


@pytest.fixture(params=MACHINES)
def game(request):
    return unseen_game(request.param)


def world_of(**fields):
    return type(World)("Sample", (World,), fields)


def run(game, world, routine, port, worlds=40, effort=1, **options):
    return check(case(game, world, routine, worlds=worlds, **options)(port), effort=effort)


def verdict(*arguments, **options):
    return run(*arguments, **options)["verdict"]


def exemptions_for(result):
    return [Unreached(row["where"], row["direction"], row["code"], "checked") for row in result["branches"]["missing"]]


# The fields at a skipped call.


class Entering(World):
    id = given(s32)
    scene = at("scene", s32)
    busy = at("busy", s32, 0)


class EnteringAmidMuch(Entering):
    much = given(ptr(u32[20_000]), 0)


def enter(w, calls):
    w.scene, w.busy = w.id, 1
    calls.report(0)
    calls.load_scene()
    w.busy = 0


def enter_late(w, calls):
    w.busy = 1
    calls.report(0)
    calls.load_scene()
    w.scene, w.busy = w.id, 0


def enter_idle(w, calls):
    w.scene = w.id
    calls.report(0)
    calls.load_scene()


ENTER = Routine("enter_scene", "id", returns=None)
LOADING = [REPORT, Call("load_scene")]


def test_a_store_on_the_wrong_side_of_a_skipped_call(game):
    assert verdict(game, Entering, ENTER, enter, hooks=LOADING) == "equal"
    for port, field in ((enter_late, "scene"), (enter_idle, "busy")):
        result = run(game, Entering, ENTER, port, hooks=LOADING)
        finding = result["findings"][0]
        assert (result["verdict"], finding["summary"]) == (
            "mismatch",
            f"at event 1, the call of report, {field} differs",
        )
        assert "reads_no_fields" in finding["cause"] and finding["frames"][0]["fields"][0]["path"] == field


def test_the_same_in_a_large_world():
    assert verdict(unseen_game("ps2"), EnteringAmidMuch, ENTER, enter_idle, hooks=LOADING, worlds=3) == "mismatch"


def test_each_hook_must_say_that_it_reads_no_fields():
    game = unseen_game("gba")
    blind = [Call("report", how=s32, reads_no_fields="it logs"), Call("load_scene", reads_no_fields="it is empty")]
    result = run(game, Entering, ENTER, enter_late, hooks=blind)
    assert result["verdict"] == "equal" and len(result["exemptions"]) == 2
    assert verdict(game, Entering, ENTER, enter_late, hooks=[blind[0], LOADING[1]]) == "mismatch"
    assert verdict(game, Entering, ENTER, enter_idle, hooks=LOADING, exempt=[Ignore("busy", "unread")]) == "equal"


def test_the_fields_are_compared_rightly_after_an_ignored_call():
    def store_between(w, calls):
        calls.report(0)
        w.scene, w.busy = w.id, 1
        calls.load_scene()
        w.busy = 0

    options = {"hooks": LOADING, "exempt": [Ignore("report", "it only logs")]}
    assert verdict(unseen_game("gba"), Entering, ENTER, store_between, **options) == "equal"
    assert verdict(unseen_game("gba"), Entering, ENTER, enter_idle, **options) == "mismatch"


# One object for two pointers.


class Unit(Struct, size=16):
    hp = at(0, s32, ints(0, 999))


class Attacker(Unit):
    hp = at(0, s32, ints(1, 500))


class Victim(Unit):
    hp = at(0, s32, ints(100, 999))


def drain(attacker, target):
    taken = target.hp // 4
    target.hp -= taken
    attacker.hp += taken // 2


def drain_at_once(attacker, target):
    taken = target.hp // 4
    target.hp, attacker.hp = target.hp - taken, attacker.hp + taken // 2


def sharing(game):
    """Each way to share: its world, its routine, how the port gets both units, and what `Distinct` names."""

    class Aiming(Unit):
        target = at(game.platform.pointer_size, ptr(Unit))

    two = Routine("drain", "a", "t", returns=None)
    return {
        "arguments": (world_of(a=given(ptr(Unit)), t=given(ptr(Unit))), two, lambda w: (w.a, w.t), ("t", "a")),
        "siblings": (world_of(a=given(ptr(Attacker)), t=given(ptr(Victim))), two, lambda w: (w.a, w.t), ("t", "a")),
        "a global": (
            world_of(a=given(ptr(Unit)), leader=at("leader", Unit)),
            Routine("drain_leader", "a", returns=None),
            lambda w: (w.a, w.leader),
            ("a", "leader"),
        ),
        "itself": (
            world_of(a=given(ptr(Aiming))),
            Routine("drain_own_target", "a", returns=None),
            lambda w: (w.a, w.a.target),
            ("a.target", "a"),
        ),
        "two of many": (
            world_of(units=given(ptr(array(ptr(Unit), 32))), first=given(s32, ints(0, 31))),
            Routine("drain_chosen", "units", "first", returns=None),
            lambda w: (w.units[w.first], w.units[(w.first + 9) % 32]),
            ("units[*]", "units[*]"),
        ),
    }


@pytest.mark.parametrize("way", ["arguments", "siblings", "a global", "itself", "two of many"])
def test_a_port_that_reads_both_objects_before_it_writes(game, way):
    world, routine, units, paths = sharing(game)[way]
    options = {"worlds": 10, "exempt": [Library("drain", "a negative hp")] * (routine.where != "drain")}
    if routine.where == "drain":
        options["exempt"] = exemptions_for(run(game, world, routine, lambda w, calls: drain(*units(w)), worlds=10))
    assert verdict(game, world, routine, lambda w, calls: drain(*units(w)), **options) == "equal"
    result = run(game, world, routine, lambda w, calls: drain_at_once(*units(w)), **options)
    (finding,) = result["findings"]
    assert result["verdict"] == "inconclusive" and "are one object" in finding["summary"]
    assert 'Distinct("{}", "{}", why="")'.format(*paths) in finding["cause"]
    assert shlex.split(finding["replay"])[-2] == "--set"
    options["exempt"].append(Distinct(*paths, "the game never does that"))
    assert verdict(game, world, routine, lambda w, calls: drain_at_once(*units(w)), **options) == "equal"


def test_the_case_settles_whether_the_game_shares():
    game, routine = unseen_game("ps2"), Routine("drain", "a", "t", returns=None)

    def port(w, calls):
        drain_at_once(w.a, w.t)

    apart = world_of(a=given(ptr(Unit)), t=given(ptr(Unit)))
    assert not run(game, apart, routine, port, assume={"two units": lambda w: w.a is not w.t})["findings"]
    shared = world_of(a=given(ptr(Unit)), t=given(ptr(Unit), same_as("a", 0.2)))
    assert verdict(game, shared, routine, port) == "mismatch"


def test_values_outside_a_pointers_own_range_are_not_taken_for_sharing():
    def port(w, calls):
        assert w.a.hp <= 500 and w.t.hp >= 100
        drain(w.a, w.t)

    world = world_of(a=given(ptr(Attacker)), t=given(ptr(Victim)))
    assert not run(unseen_game("ps2"), world, Routine("drain", "a", "t", returns=None), port)["findings"]


# Data of the file that the game can change.

REWARD = Routine("reward", "base", returns=s32)
BASE = given(s32, ints(0, 1000))


def test_initialised_data_is_an_input(game):
    result = run(game, world_of(base=BASE), REWARD, lambda w, calls: w.base)
    (doubt,) = result["doubts"]
    assert result["verdict"] == "inconclusive" and 'at("options", u8[8], kept())' in doubt
    varied = world_of(base=BASE, options=at("options", s32[2], ints(0, 9)))
    assert verdict(game, varied, REWARD, lambda w, calls: w.base) == "mismatch"
    as_in_the_file = world_of(base=BASE, options=at("options", s32[2], kept()))
    assert verdict(game, as_in_the_file, REWARD, lambda w, calls: w.base * w.options[0]) == "equal"
    half_declared = world_of(base=BASE, rate=at("options", s32, kept()))
    assert "options+0x4" in run(game, half_declared, REWARD, lambda w, calls: w.base)["doubts"][0]
    constant = run(game, world_of(base=BASE), REWARD, lambda w, calls: w.base, exempt=[Constant("opt*", "unused")])
    assert (constant["verdict"], constant["exemptions"][0]["what"]) == ("equal", "changes to opt*")


def test_a_store_of_what_the_file_has_there_already(game):
    result = run(game, world_of(), Routine("reset_mode", returns=s32), lambda w, calls: 1)
    assert result["verdict"] == "inconclusive" and "uses mode" in result["doubts"][0]


def test_a_constant_table_is_no_input_and_the_port_can_read_it(game):
    routine = Routine("cube", "n", returns=s32)
    assert verdict(game, world_of(n=given(s32)), routine, lambda w, calls: (w.n & 7) ** 3) == "equal"
    world = world_of(n=given(s32), cubes=at("cubes", s16[8], kept()))
    assert verdict(game, world, routine, lambda w, calls: w.cubes[w.n & 7]) == "equal"


# Computed jumps.


def switch(w, calls):
    calls.report((3, 5, 7, 11, 13, 17)[w.kind])
    return (w.n + 1, w.n * 2, w.n - 3, w.n ^ 4, w.n | 64, -w.n)[w.kind]


def handle(w, calls):
    return (w.n + 1, w.n * 2, w.n - 3)[w.kind] + 1


def kinds(*values):
    return world_of(kind=given(s32, one_of(*values)), n=given(s32, ints(-99, 99)))


def without_symbols(game, folder):
    """The same program as raw code, and the addresses that its symbols had."""
    program = open_program(game, game.stand_in)
    start, data = max(program.image.segments, key=lambda segment: len(segment[1]))
    (folder / "raw.bin").write_bytes(data)
    return replace(game, release=Executable(base=start), stand_in=folder / "raw.bin"), program.entry


@pytest.mark.parametrize("build", [*MACHINES, "gba-O0"])
def test_a_switch_with_no_bounds_check(build):
    game, routine = unseen_game(build), Routine("unchecked_switch", "kind", "n", returns=s32)
    short = run(game, kinds(0, 1, 2, 3, 5), routine, switch, hooks=[REPORT])
    assert short["proved"] and ruled_out(short)
    unsearched = {"hooks": [REPORT], "effort": 0}
    exempt = exemptions_for(run(game, kinds(*range(6)), routine, switch, **unsearched))
    assert verdict(game, kinds(*range(6)), routine, switch, **unsearched, exempt=exempt) == "equal"
    assert verdict(game, kinds(0, 1, 2, 3, 5), routine, switch, **unsearched, exempt=exempt) == "inconclusive"


@pytest.mark.parametrize("build", ["gba", "ps2"])
@pytest.mark.parametrize("name", ["unchecked_switch", "by_handler", "by_command", "by_arithmetic"])
def test_a_computed_jump_in_code_with_no_symbols(build, name, tmp_path):
    game, address_of = without_symbols(unseen_game(build), tmp_path)
    routine = Routine(address_of(name), "kind", "n", returns=s32)
    port = switch if name == "unchecked_switch" else handle
    hooks = [Call(address_of("report"), name="report", how=s32)]
    result = run(game, kinds(0, 1), routine, port, hooks=hooks, effort=0)
    assert (result["verdict"], result["findings"]) == ("inconclusive", [])
    assert not result["doubts"] or name != "unchecked_switch"  # a table of routines may well be a variable
    assert any(row["direction"].startswith("to ") for row in result["branches"]["missing"])


@pytest.mark.parametrize("name", ["by_handler", "by_command"])
def test_a_table_of_routines_is_listed_by_its_symbol(game, name):
    routine = Routine(name, "kind", "n", returns=s32)
    short = run(game, kinds(0, 2), routine, handle)
    assert [row["direction"] for row in ruled_out(short)] == ["to second_handler"]
    assert verdict(game, kinds(0, 1, 2), routine, handle) == "equal"


def test_targets_that_neither_a_table_nor_the_search_lists_need_an_exemption_which_counts_them(game):
    routine = Routine("by_arithmetic", "kind", "n", returns=s32)
    searched = run(game, kinds(0, 1), routine, handle)
    assert searched["proved"] and [row["direction"] for row in ruled_out(searched)] == [
        "to a target besides the 2 known"
    ]
    result = run(game, kinds(0, 1), routine, handle, effort=0)
    assert [row["direction"] for row in result["branches"]["missing"]] == ["to a target besides the 2 known"]
    assert result["verdict"] == "inconclusive" and "cannot be listed" in result["notes"][0]
    assert verdict(game, kinds(0, 1), routine, handle, effort=0, exempt=exemptions_for(result)) == "equal"
    assert verdict(game, kinds(0), routine, handle, effort=0, exempt=exemptions_for(result)) == "inconclusive"


def test_a_function_pointer_has_the_targets_that_its_range_gives(game):
    word = u64 if game.platform.pointer_size == 8 else u32
    handler = open_program(game, game.stand_in).entry("second_handler")
    world = world_of(run=given(word, handler), n=given(s32, ints(0, 99)))
    assert (
        verdict(game, world, Routine("by_callback", "run", "n", returns=s32), lambda w, calls: 2 * w.n + 1) == "equal"
    )


@pytest.mark.parametrize("build", ["arm", "aarch64"])
def test_a_jump_through_the_table_of_a_shared_object_to_a_hook_that_reads_memory(build):
    hook = Call("measure", string=text, width=out(s32), answer=5)
    routine = Routine("measure_name", returns=s32)

    def port(w, calls):
        return calls.measure("<script>]]> [bold]\033[31m日本") + 1

    result = run(sample_game(build), world_of(), routine, port, hooks=[hook])
    assert (result["verdict"], result["branches"]["missing"]) == ("equal", [])


# Libraries.

SMALL = world_of(n=given(s32, ints(0, 400)))


def test_a_library_covers_what_only_it_reaches_by_any_name(game):
    routine = Routine("twice_the_root", "n", returns=s32)

    def port(w, calls):
        return 2 * isqrt(w.n)

    assert verdict(game, SMALL, routine, port, effort=0) == "inconclusive"
    address = open_program(game, game.stand_in).entry("root")
    for name in ("root", "root_alias", address, game.platform.code_address(address)):
        result = run(game, SMALL, routine, port, exempt=[Library(name, "Python has isqrt")])
        assert (result["verdict"], len(result["exemptions"])) == ("equal", 1), name
    with pytest.raises(InputError, match="routine under test"):
        run(game, SMALL, Routine("root", "n", returns=s32), port, exempt=[Library("root_alias", "no")])


def test_a_library_covers_nothing_that_the_routine_reaches_itself_or_hands_to_it(game):
    both = run(
        game,
        SMALL,
        Routine("both_roots", "n", returns=s32),
        lambda w, calls: 2 * isqrt(w.n),
        exempt=[Library("root", "no")],
        effort=0,
    )
    assert [row["where"].partition("+")[0] for row in both["branches"]["missing"]] == ["root_of_positive"]
    handed = run(
        game,
        SMALL,
        Routine("apply_picky", "n", returns=s32),
        lambda w, calls: 2 * w.n + 2,
        exempt=[Library("apply", "no")],
        effort=0,
    )
    assert [row["where"].partition("+")[0] for row in handed["branches"]["missing"]] == ["picky"]


# Code that is copied into RAM.


@pytest.mark.parametrize("machine", ["gba", "ps2"])
def test_an_exemption_in_copied_code_is_pinned_to_that_code(machine):
    world = world_of(room=given(ptr(u32[16]), 0), n=given(s32, ints(0, 50)))

    def result(build, *exempt):
        routine = Routine("run_a_copy", "room", "n", returns=s32)
        exempt = [Ignore("room", "code"), *exempt]
        return run(unseen_game(build), world, routine, lambda w, calls: w.n + 1, exempt=exempt, effort=0)

    first = result(machine)
    (row,) = first["branches"]["missing"]
    assert row["instruction"].startswith("b") and row["where"].startswith("0x")
    assert result(machine, *exemptions_for(first))["verdict"] == "equal"
    (other_row,) = result(f"{machine}-changed", *exemptions_for(first))["branches"]["missing"]
    assert other_row["where"] == row["where"] and other_row["code"] != row["code"]
