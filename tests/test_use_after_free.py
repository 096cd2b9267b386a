"""No side may read or write a block after freeing it, whatever the value and whether or not it matters."""

import copy

import pytest

from harness import Call, Routine, Struct, World, array, at, case, chars, flags, given, maybe, ptr, s32, u8
from harness.libc import Libc
from harness.testing import check

from .callees import (
    HEAP,
    Listed,
    Node,
    checked_quickly,
    game_of,
    needs_c,
    sample,
    summary,
    with_body,
    wrong_build,
)
from .ports import comparison_with
from .support import (
    MACHINES,
    short_search,  # noqa: F401 (a fixture)
)

pytestmark = pytest.mark.machines_take_turns
on_each_machine = pytest.mark.parametrize("machine", MACHINES)

LIBC = Libc()
HEAPS = {"hooks": HEAP, "libc": [LIBC.function("allocate", "malloc"), LIBC.function("release", "free")]}
FAULTS = {"read_late": "reads", "read_idly": "reads", "write_late": "writes to"}


def freeing(port, machine="gba", routine="read_late", hooks=HEAP, world=Listed):
    return case(game_of(machine), world, Routine(routine, "value", returns=s32), hooks=hooks, worlds=3)(port)


def freed_node(w, calls):
    node = calls.allocate(Node)
    node.value = w.value
    calls.release(node)
    return node


@on_each_machine
def test_a_python_port(machine):
    def right(w, calls):
        freed_node(w, calls)
        return w.value

    def reads(w, calls):
        return freed_node(w, calls).value

    def writes(w, calls):
        freed_node(w, calls).value = w.value
        return w.value

    assert check(freeing(right, machine))["verdict"] == "equal"
    for port in (reads, writes):
        line = port.__code__.co_firstlineno + 1
        found = summary(check(freeing(port, machine), fail_fast=True))
        assert "port uses a block after freeing it" in found and found.endswith(f"test_use_after_free.py:{line}")


class Everything(Struct):
    numbers = given(s32[2])
    marks = given(flags(8))
    name = given(chars(3))
    inner = given(Node)
    nodes = given(array(Node, 2))


def swallowing(block):
    try:
        return block.inner.value
    except Exception:
        return 0


USES = {
    "an element": lambda block: lambda row=block.numbers: row[0],
    "a store in an element": lambda block: lambda row=block.numbers: row.__setitem__(0, 0),
    "a loop": lambda block: lambda row=block.numbers: list(row),
    "a flag": lambda block: lambda marks=block.marks: 3 in marks,
    "a string": lambda block: lambda: block.name,
    "an inner struct": lambda block: lambda node=block.nodes[1]: node.value,
    "a view that is made late": lambda block: lambda: block.numbers[0],
    "a copy": lambda block: lambda: copy.copy(block),
    "clearing": lambda block: block.clear,
    "an error that is caught": lambda block: lambda: swallowing(block),
}


@pytest.mark.parametrize("use", USES)
def test_every_view_of_the_block_is_revoked(use):
    def port(w, calls):
        block = calls.allocate(Everything)
        late_use = USES[use](block)
        calls.release(block)
        late_use()
        return w.value

    comparison = comparison_with(freeing(port), None)
    assert comparison.port.observe(comparison.world(comparison.world_id(0))).stop.cause.endswith("after freeing it")


def test_a_loop_over_a_block_cannot_go_on_once_it_is_freed():
    def port(w, calls):
        row = calls.allocate(s32[2])
        for index, _ in enumerate(row):
            if index == 0:
                calls.release(row)
        return w.value

    assert check(freeing(port), fail_fast=True)["verdict"] == "mismatch"


def test_a_dangling_pointer_can_be_followed_but_its_target_cannot_be_read():
    class Buffers(World):
        buffer = at("list", ptr(u8[4]), maybe(0))
        value = given(s32)

    seen = []

    def port(w, calls):
        w.buffer = block = calls.allocate(Node)
        calls.release(block)
        seen.append(w.buffer is not None)
        return w.buffer[0]

    comparison = comparison_with(freeing(port, world=Buffers), None)
    stop = comparison.port.observe(comparison.world(comparison.world_id(0))).stop
    assert seen == [True] and stop.cause.endswith("after freeing it")


@on_each_machine
def test_passing_a_dangling_pointer_on_is_no_use(machine):
    def port(w, calls):
        w.head = freed_node(w, calls)
        calls.forget(w.head)
        return w.value

    chosen = freeing(port, machine, "pass_dangling", [*HEAP, Call("forget", node=ptr(Node))])
    assert check(chosen)["verdict"] == "equal"


@on_each_machine
@pytest.mark.parametrize("heap", HEAPS)
@pytest.mark.parametrize("routine", FAULTS)
def test_machine_code(machine, heap, routine):
    chosen = freeing(lambda w, calls: w.value, machine, routine, HEAPS[heap])
    cause = f"{FAULTS[routine]} a block after freeing it, at {routine}+"
    assert checked_quickly(chosen, chosen.game.stand_in, 2)["verdict"] == "equal"
    assert f"the port {cause}" in summary(checked_quickly(chosen, wrong_build(machine), 2))
    assert f"the original {cause}" in summary(check(chosen, wrong_build(machine), fail_fast=True), "inconclusive")


NATIVE = """volatile tw_Node *node = tw_call_allocate(calls, sizeof *node), *other = tw_call_allocate(calls, 4);
node->value = w->value;
tw_call_release(calls, (void *)node);
other->value = w->value;
%s;
return other->value;"""


@needs_c
@pytest.mark.parametrize(
    ("late", "cause"),
    [
        ("(void)tw_Node_ptr_to(calls, (tw_Node *)node)", None),
        ("(void)node->value", "uses a block after freeing it"),
        ("node->value = w->value", "uses a block after freeing it"),
        ("other->spare = 1", "writes outside the world's objects"),
        ("*(volatile int *)16 = 1", "crashes (SIGSEGV)"),
    ],
)
def test_a_native_port(tmp_path, late, cause):
    chosen = freeing(sample)
    comparison = comparison_with(chosen, with_body(tmp_path, chosen, NATIVE % late))
    for seed in range(3):
        world = comparison.world(comparison.world_id(seed))
        run = comparison.port.observe(world)
        assert (run.stop and run.stop.cause) == cause
        assert cause or run.frame(0) == comparison.original.observe(world).frame(0)
