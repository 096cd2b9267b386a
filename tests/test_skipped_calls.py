"""A skipped routine could read any field, so the fields are compared at each of its calls."""

from dataclasses import replace
from random import Random

import pytest

from harness import NOISE, Call, Routine, World, at, case, given, ints, ptr, s32, u8
from harness.sides.stores import SMALL_WORLD, patched, patches
from harness.support import junk
from harness.support.errors import InputError
from harness.testing import check

from .callees import (
    HEAP,
    Listed,
    Node,
    checked_quickly,
    game_of,
    needs_c,
    on_every_machine,
    sample,
    summary,
    with_body,
    wrong_build,
)
from .ports import comparison_with
from .support import short_search  # noqa: F401 (a fixture)

LOAD = Call("load_scene")


class Scenes(World):
    scene = at("scene", s32, ints(0, 9))
    busy = at("busy", s32, 0)
    id = given(s32, ints(10, 19))


class LargeScenes(Scenes):
    table = given(u8[SMALL_WORLD], NOISE)


def entering(port, machine="gba", world=Scenes, hook=LOAD):
    return case(game_of(machine), world, Routine("enter", "id", returns=None), hooks=[hook], worlds=5)(port)


def enter(w, calls):
    w.busy = 1
    w.scene = w.id
    calls.load_scene()
    w.busy = 0


def stores_late(w, calls):
    w.busy = 1
    calls.load_scene()
    w.scene, w.busy = w.id, 0


def never_busy(w, calls):
    w.scene = w.id
    calls.load_scene()


@on_every_machine
@pytest.mark.parametrize("world", [Scenes, LargeScenes])
def test_a_store_must_come_before_the_call(machine, world):
    assert check(entering(enter, machine, world))["verdict"] == "equal"
    assert "scene" in summary(check(entering(stores_late, machine, world), fail_fast=True))
    assert "busy" in summary(check(entering(never_busy, machine, world), fail_fast=True))


def test_a_hook_with_an_answer_is_skipped_too():
    answered = Call("load_scene", answer=lambda w: None)
    assert "busy" in summary(check(entering(never_busy, hook=answered), fail_fast=True))


def test_a_hook_can_say_that_it_reads_no_fields():
    assert check(entering(never_busy, hook=Call("load_scene", reads_no_fields="it only waits")))["verdict"] == "equal"
    with pytest.raises(InputError, match="needs a reason"):
        Call("load_scene", reads_no_fields=True)


def test_a_large_world_has_its_stores_taken_only_in_a_thorough_run():
    for world, usual in ((Scenes, {"busy", "scene"}), (LargeScenes, None)):
        comparison = comparison_with(entering(enter, world=world), None)
        image = comparison.world(comparison.world_id(0))
        for side in (comparison.original, comparison.port):
            (event,) = side.observe(image).frame(0).events
            assert (event.stores and set(event.stores)) == usual
            (event,) = side.observe(image, thorough=True).frame(0).events
            assert event.stores == {"busy": 1, "scene": comparison.bound_world.open(image).id}


def test_stores_are_the_changes_since_the_call_before_and_leave_given_fields_out():
    def port(w, calls):
        for w.busy in (1, 1, 0):
            w.id += 1
            calls.load_scene()

    comparison = comparison_with(entering(port), None)
    events = comparison.port.observe(comparison.world(comparison.world_id(0))).frame(0).events
    assert [event.stores for event in events] == [{"busy": 1}, {}, {"busy": 0}]


def test_only_a_thorough_run_takes_the_stores_at_each_of_very_many_calls():
    class Wide(Scenes):
        table = given(u8[SMALL_WORLD // 2], NOISE)

    def port(w, calls):
        for w.busy in range(1, 1001):
            calls.load_scene()

    comparison = comparison_with(entering(port, world=Wide), None)
    world = comparison.world(comparison.world_id(0))
    usual, thorough = (comparison.port.observe(world, each).frame(0).events for each in (False, True))
    assert (usual[0].stores, usual[-1].stores, thorough[-1].stores) == ({"busy": 1}, None, {"busy": 1000})


class OneNode(World):
    node = given(ptr(Node))


def flashing(machine, first):
    def flash(w, calls):
        w.node.value = first
        calls.load_scene()
        w.node.value = 2

    return case(game_of(machine), OneNode, Routine("flash", "node", returns=None), hooks=[LOAD], worlds=5)(flash)


def lending(machine, change=0):
    def lend(w, calls):
        calls.allocate(u8[20])  # The port's block is then at another address than the original's.
        w.head = node = calls.allocate(Node)
        node.value, node.next = w.value ^ change, None
        calls.load_scene()
        w.head = None
        calls.release(node)

    return case(game_of(machine), Listed, Routine("lend", "value", returns=None), hooks=[LOAD, *HEAP], worlds=5)(lend)


@on_every_machine
def test_the_targets_of_pointers_and_allocated_blocks_count(machine):
    assert check(flashing(machine, 1))["verdict"] == check(lending(machine))["verdict"] == "equal"
    assert "node.value" in summary(check(flashing(machine, 3), fail_fast=True))
    assert "Node#1.value" in summary(check(lending(machine, 1), fail_fast=True))


def test_a_block_that_is_reached_only_at_a_call_is_not_compared_at_the_end():
    comparison = comparison_with(lending("gba"), None)
    frame = comparison.original.observe(comparison.world(comparison.world_id(3))).frame(0)
    assert frame.events[0].stores["head"] == "&Node#1" and frame.changes == {}


def test_junk_is_left_out_of_the_stores():
    class Padded(Scenes):
        head = at("list", ptr(Node))

    comparison = comparison_with(entering(enter, world=Padded), None)
    world = comparison.world(comparison.world_id(0))
    usual, varied = (comparison.original.observe(world.with_junk(each)) for each in (junk.USUAL, junk.NOISE))
    assert usual.raw != varied.raw and usual.without_junk == varied.without_junk
    wrong = comparison_with(entering(never_busy, world=Padded), None).port.observe(world)
    assert wrong.without_junk != usual.without_junk and wrong.frame(0).changes == usual.frame(0).changes


@on_every_machine
def test_a_rebuilt_port(machine):
    wrong_fields = {"scene": entering(sample, machine), "node.value": flashing(machine, 1), "Node#1": lending(machine)}
    for field, chosen in wrong_fields.items():
        assert checked_quickly(chosen, chosen.game.stand_in, 3)["verdict"] == "equal"
        assert field in summary(checked_quickly(chosen, wrong_build(machine), 3))


@needs_c
def test_a_native_port(tmp_path):
    chosen = replace(entering(sample), world=LargeScenes)
    body = "w->scene = w->id; w->busy = 1; tw_call_load_scene(calls); w->busy = 0;"
    assert checked_quickly(chosen, with_body(tmp_path, chosen, body, "void"), 3)["verdict"] == "equal"
    assert "busy" in summary(
        checked_quickly(chosen, with_body(tmp_path, chosen, body.replace("= 1", "= 0"), "void"), 3)
    )


def test_patches_rebuild_the_memory_that_they_were_taken_from():
    random = Random(0)
    before = [random.randbytes(3000), b"", random.randbytes(8)]
    for _ in range(200):
        now = [bytearray(part) for part in before[: random.randint(2, 4)]]
        now += [random.randbytes(random.choice([0, 8, 600])) for _ in range(random.randrange(2))]
        for _ in range(random.randrange(4)):
            now[0][random.randrange(3000)] ^= 1
        assert patched(before, ((None,) * (len(now) - 2), patches(before, now))) == now
        before = now
