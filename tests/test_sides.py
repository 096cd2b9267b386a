"""What every side promises beside its observations: stops as data, lack of memory, and releasing what it holds."""

import gc
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from harness import Call, Frames, Routine, World, case, given, s32, u8
from harness.sides import port_side
from harness.sides.watchdog import Watchdog
from harness.support.errors import HaltKind, InputError

from .callees import HEAP, Listed, Node, game_of
from .ports import comparison_with
from .support import WithThing, sample_game


def first_world(comparison):
    return comparison.world(comparison.world_id(0))


def ports_stop(port, **options):
    chosen = case(sample_game("gba"), WithThing, Routine("widen", "thing", returns=s32), **options)(port)
    with closing(comparison_with(chosen, None)) as comparison:
        return comparison.port.observe(first_world(comparison)).stop


def test_a_value_that_does_not_fit_is_data_on_the_stop():
    hooks = [Call("notify", how=u8)]
    assert ports_stop(lambda w, calls: setattr(w.thing, "kind", 70000)).misfit == (70000, "u16")
    assert ports_stop(lambda w, calls: calls.notify(-1), hooks=hooks).misfit == (-1, "u8")
    assert ports_stop(lambda w, calls: 1 << 31).misfit == (1 << 31, "s32")
    assert ports_stop(lambda w, calls: "seven").misfit is None


def test_a_stop_has_a_kind():
    class Odd(World):
        n = given(s32, 1)

    chosen = case(sample_game("gba"), Odd, Routine("spin", "n", returns=s32), budget=1000)(lambda w, calls: 0)
    with closing(comparison_with(chosen, None)) as comparison:
        stop = comparison.original.observe(first_world(comparison)).stop
    assert (stop.kind, stop.slow) == (HaltKind.OUT_OF_BUDGET, True)


def out_of_memory(*arguments):
    raise MemoryError


def test_a_port_is_blamed_for_lack_of_memory_only_while_there_is_plenty(monkeypatch):
    assert ports_stop(out_of_memory).cause.startswith("raises MemoryError")
    monkeypatch.setattr(port_side, "memory_is_short", lambda: True)
    with pytest.raises(MemoryError):
        ports_stop(out_of_memory)


def test_lack_of_memory_in_a_hook_is_not_the_originals_fault():
    hook = Call("notify", returns=s32, answer=out_of_memory)
    chosen = case(sample_game("gba"), World, Routine("use_result", returns=s32), hooks=[hook])(lambda w, calls: 0)
    with closing(comparison_with(chosen, None)) as comparison, pytest.raises(MemoryError):
        comparison.original.observe(first_world(comparison))


def test_a_watchdog_that_cannot_start_is_not_the_ports_fault(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(port_side, "WATCHDOG", Watchdog())
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(MemoryError):
        ports_stop(lambda w, calls: 0)


def address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * 4096


@pytest.mark.skipif(sys.platform != "linux", reason="reads the size of the process as Linux tells it")
def test_closed_sides_give_their_memory_back():
    def port(w, calls):
        w.head = calls.allocate(Node)

    def check_and_close():
        chosen = case(game_of("aarch64"), Listed, Routine("lend", "value", returns=None), hooks=hooks)(port)
        with closing(comparison_with(chosen, None)) as comparison:
            world = first_world(comparison)
            runs = [side.observe(world, thorough=True) for side in (comparison.original, comparison.port)]
            assert runs[0].frame(0).events[0].site.startswith("lend+") and runs[1].frame(0).changes["head"] == "&Node#1"

    hooks = [Call("load_scene"), *HEAP]
    check_and_close()
    gc.collect()
    before = address_space()
    for _ in range(5):
        check_and_close()
    gc.collect()
    assert address_space() - before < 16 << 20


def test_frames_are_counted_by_a_field():
    with pytest.raises(InputError, match=r"count = given\(u32, 300\)"):
        Frames(300)
