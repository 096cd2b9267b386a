"""The arm and aarch64 machines: compiled samples under the whole harness, and single words of code."""

import json
from collections import Counter
from random import Random

import pytest

from harness import (
    Call,
    Constant,
    InlinedRng,
    Routine,
    World,
    at,
    case,
    f64,
    floats,
    given,
    ints,
    one_of,
    ptr,
    s32,
    s64,
)
from harness.machine.arm.conditions import CONDITIONS
from harness.machine.base import OUT_OF_BUDGET, Setup, Tracer
from harness.machine.create import create_machine
from harness.numbers import s32 as wrap
from harness.platforms.aarch64 import AARCH64
from harness.platforms.arm import ARM
from harness.support.errors import Halt
from harness.support.junk import ZEROS
from harness.testing import check

from . import machines
from .armeb import ARMEB
from .machines import BX_LR, THUMB_BX_LR, Bench, halves, words
from .support import (
    DRAW,
    SAMPLES,
    Seeds,
    Thing,
    sample_game,
    short_search,  # noqa: F401 (a fixture)
    twinrun,
)

pytestmark = pytest.mark.machines_take_turns

SHARED = ["arm", "arm-thumb", "arm-thumb2", "aarch64", "armeb"]
BUILDS = [*SHARED, "arm-exe", "aarch64-exe", "armeb-exe"]
PLATFORMS = {"arm": ARM, "aarch64": AARCH64, "armeb": ARMEB}
RET, CODE = 0xD65F03C0, 0x10000
NOTIFY = Call("notify", what=s32, how=s32, returns=s32, answer=1)


def run(build, routine, port, base=World, hooks=(), exempt=(), **fields):
    world = type(World)("Sample", (base,), fields)
    return check(case(sample_game(build), world, routine, worlds=30, hooks=hooks, exempt=exempt)(port))


@pytest.mark.parametrize("build", BUILDS)
def test_the_search_passes_guards_with_and_without_a_branch(build):
    def verdict(name, port):
        routine = Routine(name, "thing", returns=s32)
        return run(build, routine, port, hooks=[NOTIFY], thing=given(ptr(Thing)))["verdict"]

    for name in ("guard32", "guard_branchless"):
        assert verdict(name, lambda w, calls: 0) == "mismatch"
    assert verdict("guard_in_tail_call", lambda w, calls: w.thing.a == 0x5EED1234 and calls.notify(0, 1)) == "equal"


@pytest.mark.parametrize("build", SHARED)
def test_every_entry_of_a_jump_table_is_accounted_for(build):
    def port(w, calls):
        if not 1000 <= w.kind <= 1006:
            return 0
        calls.notify(0, (3, 5, 7, 11, 13, 17, 19)[w.kind - 1000])
        return (2, 2, -2, 5, 2, 65, -1)[w.kind - 1000]

    routine = Routine("dispatch", "kind", returns=s32)
    short = run(build, routine, port, hooks=[NOTIFY], kind=given(s32, one_of(0, 1000, 1001, 1002, 1004, 1005, 1006)))
    assert [(row["direction"][:3], row["reach"]) for row in short["branches"]["dead"]] == [("to ", "wider")]
    assert run(build, routine, port, hooks=[NOTIFY], kind=given(s32))["verdict"] == "equal"


@pytest.mark.parametrize("build", BUILDS)
def test_draws_are_tapped_directly_and_through_the_plt(build):
    def verdict(order):
        def port(w, calls):
            w.position = [calls.draw(), calls.draw()][::order]

        return run(build, Routine("place", returns=None), port, Seeds, [DRAW], position=at("position", s32[2]))[
            "verdict"
        ]

    assert (verdict(-1), verdict(1)) == ("equal", "mismatch")


@pytest.mark.parametrize("build", PLATFORMS)
def test_a_watched_generator_and_a_stray_write(build):
    hook = InlinedRng("draw", state="seed", step=lambda state: (state * 1103515245 + 12345) % 2**32)
    port = lambda w, calls: (calls.draw() >> 16) + (calls.draw() >> 16)  # noqa: E731
    assert run(build, Routine("inlined_draws", returns=s32), port, Seeds, [hook])["verdict"] == "equal"
    stray = run(build, Routine("write_global", "a", returns=s32), lambda w, calls: 1, a=given(s32))
    assert "outside the declared fields" in stray["findings"][0]["summary"]


@pytest.mark.parametrize("build", PLATFORMS)
@pytest.mark.parametrize(
    ("name", "place"),
    [("halve", "the register "), ("read_stack", "an unset stack slot"), ("read_global", "(never_declared")],
)
def test_junk_is_noticed(build, name, place):
    result = run(build, Routine(name, returns=s32), lambda w, calls: 0)
    assert result["verdict"] == "inconclusive" and place in result["findings"][0]["summary"]


@pytest.mark.parametrize("build", BUILDS)
def test_wide_arguments_and_those_on_the_stack(build):
    names = "abcdefghij"
    port = lambda w, calls: wrap(sum(n * getattr(w, name) for n, name in enumerate(names, 1)))  # noqa: E731
    assert (
        run(build, Routine("many", *names, returns=s32), port, **dict.fromkeys(names, given(s32)))["verdict"] == "equal"
    )
    fields = {"pad": given(s32, ints(1, 9)), "by": given(f64, floats(1, 9)), "value": given(s64, 4 << 32)}
    result = run(build, Routine("scale", *fields, returns=f64), lambda w, calls: w.by * 4 + w.pad, **fields)
    assert result["worlds"] == 30 and not result["findings"]  # libgcc's own branches are not all reached


@pytest.mark.parametrize("build", SHARED)
def test_imports_are_hooked_declared_or_named(build):
    routine, table = Routine("use_imports", returns=s32), at("foreign_table", s32[3], ints(0, 999))
    hook = Call("elsewhere", value=s32, returns=s32, answer=lambda w, value: -value)
    port = lambda w, calls: calls.elsewhere(w.table[2]) + w.table[0]  # noqa: E731
    fixed = [Constant("pointer_into_table", why="only the loader sets it")]
    assert run(build, routine, port, hooks=[hook], exempt=fixed, table=table)["verdict"] == "equal"
    assert "calls elsewhere, an import with no hook" in run(build, routine, port, table=table)["findings"][0]["summary"]
    assert "foreign_table" in run(build, routine, lambda w, calls: 0, hooks=[hook])["findings"][0]["summary"]


@pytest.mark.parametrize("build", ["arm-thumb2", "aarch64-exe"])
def test_call(tmp_path, build):
    def call(*arguments):
        return json.loads(twinrun("call", SAMPLES / f"{build}.elf", *arguments, "--json", cwd=tmp_path).stdout)

    assert call("write_global", "-2", "--dump", "never_declared:4")["dumps"] == ["feffffff"]
    assert call("recurse", 100_000)["outcome"] == "uses more than its 1,048,576 bytes of stack"


def stop(bench, code, **options):
    with pytest.raises(Halt) as raised:
        bench.run(code, **options)
    return raised.value.cause, raised.value.address


@pytest.mark.parametrize(
    ("name", "word", "cause"),
    [
        ("arm", 0xE5900000, "reads the page at 0x00000000, through a null pointer"),
        ("arm", 0xEF000000, "reaches `svc #0`, which is not modelled"),
        ("arm", 0xEAFFFFFE, OUT_OF_BUDGET),
        ("aarch64", 0xF9000000, "writes to the page at 0x00000000, through a null pointer"),
        ("aarch64", 0xD53BE040, "reaches `mrs x0, cntvct_el0`, which is not modelled"),
        ("aarch64", 0x14000000, OUT_OF_BUDGET),
    ],
)
def test_a_stop_names_its_cause_and_instruction(name, word, cause):
    nop, back = (0xE1A00000, BX_LR) if name == "arm" else (0xD503201F, RET)
    assert stop(Bench(PLATFORMS[name], CODE, budget=500), words(nop, word, back)) == (cause, CODE + 4)


@pytest.mark.parametrize("word", [0xF2321013, 0xF3321213, 0xF3331402], ids=["vqadd", "vqsub", "vshl"])
def test_what_unicorn_may_compile_wrongly_runs_or_is_refused(word):
    try:
        assert Bench(ARM, CODE).run(words(word, BX_LR), d2=8).get("d1") == 8
    except Halt as halt:
        assert "not modelled" in halt.cause and halt.address == CODE


@pytest.mark.parametrize("number", range(len(CONDITIONS)))
def test_a_conditional_instruction_is_an_edge_that_agrees_with_the_cpu(number):
    arm, wide = Bench(ARM, CODE), Bench(AARCH64, CODE)
    for flags in range(0, 1 << 32, 1 << 28):
        machine = arm.run(words(number << 28 | 0x03A00001, BX_LR), flags=flags)  # mov<cond> r0, #1
        assert machine.edges(machine.reached()) == [(CODE, machine.get("r0"))]
        machine = arm.run(halves(0xBF08 | number << 4, 0x2001, THUMB_BX_LR), thumb=True, flags=flags)  # it; mov
        assert machine.edges(machine.reached()) == [(CODE + 1, machine.get("r0"))]
        machine = wide.run(words(0x9A9F0020 | number << 12, RET), flags=flags, x1=1)  # csel x0, x1, xzr
        assert machine.edges(machine.reached()) == [(CODE, machine.get("x0"))]


@pytest.mark.parametrize("traced", [False, True])
def test_an_it_block_across_a_page_and_a_hook_that_code_falls_into(traced):
    bench, met, steps = Bench(ARM, CODE + 0xFFA, traceable=traced), [], []
    bench.machine.hook(CODE + 0x1006, lambda: met.append(bench.machine.get("r0")))
    if traced:
        bench.machine.trace(Tracer(step=lambda: steps.append(bench.machine.site)))
    # cmp r1, #0; itte eq; addeq r0, #1; addeq r0, #2; addne r0, #4; adds r0, #8; adds r0, #16
    code = halves(0x2900, 0xBF06, 0x3001, 0x3002, 0x3004, 0x3008, 0x3010, THUMB_BX_LR)
    assert [bench.run(code, thumb=True, r1=r1).get("r0") for r1 in (0, 1, 0)] == [27, 28, 27]
    assert met == [11, 12, 11] and steps.count(CODE + 0x1007) == 3 * traced


@pytest.mark.parametrize(
    ("name", "unit", "back"),
    [
        ("arm", words(0xE5810000), words(BX_LR)),
        ("thumb", halves(0x6008), halves(THUMB_BX_LR)),
        ("aarch64", words(0xF9000020), words(RET)),
    ],
)
def test_a_long_straight_run_of_stores(name, unit, back):
    platform = PLATFORMS.get(name, ARM)
    pointer = {platform.convention.integers[1]: platform.arena.start}
    assert Bench(platform, CODE).run(unit * 3000 + back, thumb=name == "thumb", **pointer).spent == 3001


def test_a_jump_in_an_it_block_reaches_a_hook_once():
    bench, met = Bench(ARM, CODE), []
    bench.machine.hook(CODE + 8, lambda: met.append(bench.machine.get("r0")))
    code = halves(0x2900, 0xBF08, 0x4710, THUMB_BX_LR, 0x3001, THUMB_BX_LR)  # cmp r1, #0; it eq; bxeq r2; ...; adds
    assert [bench.run(code, thumb=True, r1=r1, r2=CODE + 9).get("r0") for r1 in (0, 1, 0)] == [1, 0, 1]
    assert met == [0, 0] and sorted(bench.machine.edges(bench.machine.reached())) == [
        (CODE + 3, 1),
        (CODE + 5, 1),
        (CODE + 5, CODE + 9),
    ]


def test_a_routine_that_was_skipped_before_still_shows_its_edges():
    machine = create_machine(
        ARM, Setup([(CODE, words(0xEAFFFFFF, 0xE1A00000, 0x03A00001, BX_LR))], ARM.convention, ARM.stack)
    )
    machine.hook(CODE + 4, iter([True, False]).__next__)
    for entry in (CODE, CODE + 8, CODE):
        machine.begin(ZEROS)
        machine.call(entry)
    assert machine.edges(machine.reached()) == [(CODE + 8, 0)]


def test_code_that_a_world_rewrote_is_whole_in_the_next():
    # Calls its own `mov w0, #1`, after storing w1 over it if w1 is not 0.
    bench, code = Bench(AARCH64, CODE), words(0x34000061, 0xB9000C41, 0x14000001, 0x52800020, RET)
    machine = bench.run(code)
    for w1, result in ((0, 1), (0x52800040, 2), (0, 1), (0x52800060, 3)):
        machine.begin(ZEROS)
        machine.place(CODE, code)
        machine.call(CODE, [(("x1",), "long", w1), (("x2",), "long", CODE)])
        assert machine.get("x0") == result


@pytest.mark.parametrize("name", ["arm", "aarch64"])
def test_random_words_end_in_a_result_or_a_named_cause(name):
    platform, random, outcomes = PLATFORMS[name], Random(name), Counter()
    bench = Bench(platform, CODE, budget=2000, traceable=True)
    bench.machine.trace(Tracer(compare=lambda a, b: None))
    for _ in range(2500):
        thumb = name != "aarch64" and random.random() < 0.5
        code = random.randbytes(4 * random.randrange(1, 4))
        code += halves(THUMB_BX_LR) if thumb else words(BX_LR if name != "aarch64" else RET)
        values = [platform.arena.start + 0x800, CODE, random.getrandbits(32), 3]
        try:
            bench.run(code, thumb=thumb, **{each: random.choice(values) for each in bench.machine.REGISTERS[:12]})
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes["stopped"] += 1
    assert min(outcomes["returned"], outcomes["stopped"]) > 100


@pytest.mark.parametrize("traces_accesses", [False, True])
def test_a_load_in_an_it_block_does_not_make_later_code_conditional(traces_accesses):
    bench = machines.Bench(ARM, ARM.library.start, traceable=traces_accesses)
    if traces_accesses:
        bench.machine.trace(Tracer(access=lambda *access: None))
    # cmp r0, r0; ite eq; ldreq r1, [r2]; movne r1, #1; b past a nop; three times adds r3, #1; bx lr
    code = machines.halves(0x4280, 0xBF0C, 0x6811, 0x2101, 0xE000, 0x46C0, 0x3301, 0x3301, 0x3301, 0x4770)
    assert bench.run(code, thumb=True, r2=ARM.arena.start, r3=0).get("r3") == 3
