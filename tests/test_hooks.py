"""Hooks, object graphs and frames, each right and each wrong."""

import pytest

from harness import (
    Allocator,
    Call,
    Executable,
    Frames,
    Free,
    Game,
    InlinedRng,
    Rng,
    Routine,
    Struct,
    World,
    at,
    case,
    given,
    ints,
    maybe,
    out,
    ptr,
    ref,
    s16,
    s32,
    same_as,
    text,
    u8,
    u16,
    u32,
)
from harness.numbers import s32 as wrap
from harness.testing import check

from .machines import BX_LR, words
from .support import DRAW, MACHINES, Seeds, WithThing, sample_game, short_search  # noqa: F401 (a fixture)

pytestmark = pytest.mark.machines_take_turns


@pytest.fixture(params=MACHINES)
def game(request):
    return sample_game(request.param)


def verdicts(game, world, routine, *ports, **options):
    return [check(case(game, world, routine, worlds=50, **options)(port), fail_fast=True)["verdict"] for port in ports]


def test_arguments_on_the_stack(game):
    names = "abcdefghij"
    world = type(World)("Many", (World,), {name: given(s32) for name in names})

    def port(w, calls, order=names):
        return wrap(sum(n * getattr(w, name) for n, name in enumerate(order, 1)))

    wrong = lambda w, calls: port(w, calls, "abcdefghji")  # noqa: E731
    assert verdicts(game, world, Routine("many", *names, returns=s32), port, wrong) == ["equal", "mismatch"]


def test_two_streams_keep_one_order(game):
    class Streams(Seeds):
        other = at("other_seed", u32)

    def other_draw(w):
        w.other = (w.other * 69069 + 1) % 2**32
        return w.other >> 24

    ports = lambda w, calls: calls.draw() + calls.other_draw(), lambda w, calls: calls.other_draw() + calls.draw()
    hooks = [DRAW, Rng("other_draw", returns=u32, port=other_draw)]
    assert verdicts(game, Streams, Routine("two_streams", returns=u32), *ports, hooks=hooks) == ["equal", "mismatch"]


def test_an_inlined_generator_is_followed_by_its_state(game):
    hook = InlinedRng("lcg", state="seed", step=lambda state: (state * 1103515245 + 12345) % 2**32)
    routine = Routine("inlined_draws", returns=u32)
    assert verdicts(game, Seeds, routine, lambda w, calls: (calls.lcg() >> 16) + (calls.lcg() >> 16), hooks=[hook]) == [
        "equal"
    ]
    finding = check(case(game, Seeds, routine, hooks=[hook], worlds=5)(lambda w, calls: 2 * (calls.lcg() >> 16)))[
        "findings"
    ][0]
    second = finding["frames"][0]["rows"][1]
    assert second["first"] and second["port"] is None and second["original"]["site"].startswith("inlined_draws+")


def test_an_answer_by_string_writes_through_a_pointer(game):
    class Widths(World):
        width = given(s16)

    hook = Call("measure", label=text, width=out(s32), answer=lambda w, label: w.width + len(label))
    right = "<script>]]> [bold]\033[31m日本"
    ports = lambda w, calls: calls.measure(right) + 1, lambda w, calls: calls.measure(right.upper()) + 1
    assert verdicts(game, Widths, Routine("measure_name", returns=s32), *ports, hooks=[hook]) == ["equal", "mismatch"]


def test_a_callee_that_runs_for_real_is_logged_and_covered(game):
    hook = Call("guard32", thing=ref(WithThing._fields["thing"].type), returns=s32, port=lambda w, calls, thing: 0)
    port = lambda w, calls: calls.guard32(w.thing) + 1  # noqa: E731
    assert verdicts(game, WithThing, Routine("guard_by_pointer", "thing", returns=s32), port, hooks=[hook]) == [
        "mismatch"
    ]


class Node(Struct):
    next = given(ptr(lambda: Node), maybe(0.7))
    value = given(s32)


class Listed(World):
    head = at("list", ptr(Node), maybe(0.8))
    value = given(s32)


def test_a_list_of_any_length(game):
    def total(node, limit=99):
        return wrap(node.value + total(node.next, limit - 1)) if node and limit else 0

    ports = lambda w, calls: total(w.head), lambda w, calls: total(w.head, 4)
    assert verdicts(game, Listed, Routine("sum_list", returns=s32), *ports) == ["equal", "mismatch"]


def test_pointers_that_alias(game):
    class Aliases(World):
        a = given(ptr(s32))
        b = given(ptr(s32), same_as("a", 0.5))

    def port(w, calls):
        w.a[0], w.b[0] = 1, 2
        return w.a[0]

    ports = port, lambda w, calls: port(w, calls) and 1
    assert verdicts(game, Aliases, Routine("aliased", "a", "b", returns=s32), *ports) == ["equal", "mismatch"]


def test_allocated_blocks_pair_by_how_they_are_reached(game):
    class Padded(Node, size=2 * game.platform.pointer_size):
        pass

    def port(w, calls, values=None, link=True):
        second, first = calls.allocate(Padded), calls.allocate(Padded)  # the other order, and no scratch block
        first.value, second.value = values or (1, w.value)
        first.next, second.next, w.head = second, w.head if link else first, first

    ports = port, lambda w, calls: port(w, calls, (w.value, 1)), lambda w, calls: port(w, calls, link=False)
    hooks = [Allocator("allocate"), Free("release")]
    assert verdicts(game, Listed, Routine("push_two", "value", returns=None), *ports, hooks=hooks) == [
        "equal",
        "mismatch",
        "mismatch",
    ]


def test_a_difference_that_heals_by_the_last_frame_names_its_first(game):
    class Counting(World):
        counter = at("counter", s32, 0)
        frames = given(u8, 9)

    def port(w, calls):
        w.counter = {3: 104, 104: 5}.get(w.counter, w.counter + 1)
        return w.counter % 100

    result = check(case(game, Counting, Routine("count", returns=s32), frames=Frames("frames"), worlds=2)(port))
    assert result["findings"][0]["summary"] == "in frame 3, counter differs"


def test_hardware_registers_are_inputs_of_a_world(tmp_path):
    (tmp_path / "keys.bin").write_bytes(words(0xE3A01301, 0xE2811C01, 0xE1D103B0, BX_LR))  # returns KEYINPUT
    game = Game("keys", "keys", "gba", Executable(base=0x08000000), stand_in=tmp_path / "keys.bin")

    class Keys(World):
        keys = at(0x04000130, u16, ints(0, 0x3FF))

    routine = Routine(0x08000000, returns=u32)
    assert verdicts(game, Keys, routine, lambda w, calls: w.keys, lambda w, calls: w.keys & 0xFF) == [
        "equal",
        "mismatch",
    ]
    assert verdicts(game, World, routine, lambda w, calls: 0) == ["inconclusive"]
