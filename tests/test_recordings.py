"""A recording speaks only for the case and the port that it was made with."""

from contextlib import closing
from dataclasses import replace

import pytest

from harness import Call, Distinct, Routine, Struct, Unreached, at, case, given, ints, kept, ptr, s16, s32, same_as, u32
from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.options import Options
from harness.check.recording.replay import ReplayComparison
from harness.declare.program import open_program
from harness.numbers import div
from harness.run.record import record
from harness.sides.ports import port_maker
from harness.sides.recording import Recording
from harness.support import files

from .support import ROOT, SAMPLES, short_search  # noqa: F401 (a fixture)
from .test_unseen_faults import (
    ENTER,
    LOADING,
    Entering,
    Unit,
    drain,
    drain_at_once,
    enter,
    enter_late,
    unseen_game,
    world_of,
)

GAME = unseen_game("ps2")
QUARTER = Routine("quarter", "x", returns=s32)
MAGIC = 4711


def up_to(highest):
    return world_of(x=given(s32, ints(-9, highest)))


def made(port, world=None, routine=QUARTER, **options):
    return replace(case(GAME, world or up_to(1000), routine, worlds=100, **options)(port), name="quarter")


def quarter(w, calls):
    return div(w.x, 4)


def recorded(folder, what):
    return record(what, open_program(GAME, GAME.stand_in), None, folder, Options(), "")


def replayed(path, what, port=None):
    with closing(ReplayComparison(what, Recording(path), port_maker(port))) as replay:
        return conclude(replay, try_numbers(replay, range(len(replay.recording)), False, False), Options())[0]


def doubt(path, what, port=None):
    result = replayed(path, what, port)
    assert (result["verdict"], result["findings"]) == ("inconclusive", [])
    return result["doubts"][0]


@pytest.fixture(scope="module", params=["format 1", "format 2", "new"])
def path(request, tmp_path_factory):
    """Release 0.2.0 made the file of format 1, and 0.3.0 that of format 2, from the same case."""
    if request.param != "new":
        return ROOT / f"tests/formats/quarter-{request.param[-1]}.jsonl.xz"
    result, file = recorded(tmp_path_factory.mktemp("recordings"), made(quarter))
    assert result["verdict"] == "equal"
    return file


def test_a_reworded_port_stays_equal_and_a_wrong_one_does_not(path):
    def reworded(world, calls):
        number = world.x
        assert number is not None
        if number < 0:
            return -(-number >> 2)
        return number // 4

    assert [replayed(path, made(port))["verdict"] for port in (quarter, reworded)] == ["equal", "equal"]
    assert replayed(path, made(lambda w, calls: w.x // 4))["verdict"] == "mismatch"


@pytest.mark.parametrize("highest", [1001, 100_000, 500])
def test_a_changed_range_is_named(path, highest):
    assert "now has x = " in doubt(path, made(quarter, up_to(highest)))


PORTS_WITH_MORE = {
    "`w.x == 4711` is true": lambda w, calls: 0 if w.x == 4711 else div(w.x, 4),
    "`w.x == MAGIC` is true": lambda w, calls: div(w.x, 4) + (w.x == MAGIC),
    "`w.x` is 4711": lambda w, calls: 0 if w.x in (1, 4711) else div(w.x, 4),
    "second argument of `min(w.x, 4711)`": lambda w, calls: div(min(w.x, 4711), 4),
    "`w.x + 1` is 4711": lambda w, calls: {4711: 0}.get(w.x + 1, div(w.x, 4)),
}


@pytest.mark.parametrize("decision", PORTS_WITH_MORE)
def test_a_decision_that_no_recorded_world_takes_is_named(path, decision):
    assert decision in doubt(path, made(PORTS_WITH_MORE[decision]))


def test_a_decision_that_was_checked_against_the_original_stands_until_it_changes(tmp_path):
    def guarded(w, calls):
        return -1 if w.x > 5000 else div(w.x, 4)

    def renamed(world, calls):
        return -1 if world.x > 5000 else div(world.x, 4)

    def changed(w, calls):
        return -2 if w.x > 5000 else div(w.x, 4)

    result, file = recorded(tmp_path, made(guarded))
    assert result["verdict"] == replayed(file, made(renamed))["verdict"] == "equal"
    message = doubt(file, made(changed))
    pasted = eval(
        message[message.index("Unreached(") :].replace('why=""', 'why="x is small"'), {"Unreached": Unreached}
    )
    assert replayed(file, made(changed, exempt=[pasted]))["verdict"] == "equal"


def test_a_recording_holds_the_world_in_which_the_ports_own_branch_is_wrong(tmp_path):
    result, _ = recorded(tmp_path, made(PORTS_WITH_MORE["`w.x == 4711` is true"], up_to(1_000_000)))
    assert result["verdict"] == "mismatch" and result["findings"][0]["world"] == {"x": 4711}


class Moved(Struct, size=16):
    hp = at(4, s32, ints(0, 999))


DRAIN = Routine("drain", "a", "t", returns=None)


def units(layout=Unit, sharing=None):
    return world_of(a=given(ptr(layout)), t=given(ptr(layout), sharing))


def test_each_change_to_what_was_declared_is_named(tmp_path):
    _, file = recorded(tmp_path, made(quarter))
    eighth = made(lambda w, calls: div(w.x, 8), routine=Routine("eighth", "x", returns=s32))
    assert "the routine was quarter(x) -> s32, and is now eighth(x) -> s32" in doubt(file, eighth)
    assert "-> s16" in doubt(file, made(quarter, routine=Routine("quarter", "x", returns=s16)))
    assert "the hook report has been added" in doubt(file, made(quarter, hooks=[Call("report")]))
    more = world_of(x=given(s32, ints(-9, 1000)), mode=at("mode", u32))
    assert "the field mode has been added" in doubt(file, made(quarter, more))


def test_a_precondition_that_is_added_or_dropped(tmp_path):
    not_small = {"x is not small": lambda w: not 0 < w.x < 100}
    _, whole = recorded(tmp_path, made(quarter))
    assert "now excludes" in doubt(whole, made(quarter, assume=not_small))
    result, part = recorded(tmp_path, made(quarter, assume=not_small))
    assert result["verdict"] == "equal" and "no precondition excludes it now" in doubt(part, made(quarter))


def test_a_recording_checks_shared_objects(tmp_path):
    def right(w, calls):
        drain(w.a, w.t)

    def wrong(w, calls):
        drain_at_once(w.a, w.t)

    _, file = recorded(tmp_path, made(right, units(), DRAIN))
    assert not replayed(file, made(right, units(), DRAIN))["findings"]
    (finding,) = replayed(file, made(wrong, units(), DRAIN))["findings"]
    assert finding["verdict"] == "inconclusive" and "are one object" in finding["summary"]
    distinct = [Distinct("a", "t", "never")]
    assert not replayed(file, made(wrong, units(), DRAIN, exempt=distinct))["findings"]
    assert "now has " in doubt(file, made(right, units(sharing=same_as("a", 0.1)), DRAIN))
    assert "the field a was" in doubt(file, made(right, units(Moved), DRAIN))
    _, without = recorded(tmp_path, made(right, units(), DRAIN, exempt=distinct))
    assert "one object for a and t has been taken out" in doubt(without, made(right, units(), DRAIN))


def test_a_recording_checks_the_fields_at_skipped_calls(tmp_path):
    result, file = recorded(tmp_path, made(enter, Entering, ENTER, hooks=LOADING))
    assert result["verdict"] == "equal"
    assert replayed(file, made(enter_late, Entering, ENTER, hooks=LOADING))["verdict"] == "mismatch"


def test_kept_bytes_are_replayed_with_no_original(tmp_path):
    world = world_of(n=given(s32), cubes=at("cubes", s16[8], kept()))
    result, _ = recorded(tmp_path, made(lambda w, calls: w.cubes[w.n & 7], world, Routine("cube", "n", returns=s32)))
    assert result["verdict"] == "equal"


def test_a_rebuilt_port_with_a_branch_of_its_own(tmp_path):
    _, file = recorded(tmp_path, made(quarter))
    assert replayed(file, made(quarter), SAMPLES / "unseen-ps2.elf")["verdict"] == "equal"
    assert "no recorded world takes quarter+" in doubt(file, made(quarter), SAMPLES / "unseen-ps2-changed.elf")


def test_two_recordings_that_are_made_at_once_both_stay(tmp_path, monkeypatch):
    write_new = files.write_new

    def after_a_rival(candidates, data):
        (tmp_path / "quarter.jsonl.xz").write_bytes(b"the other run's")
        return write_new(candidates, data)

    monkeypatch.setattr(files, "write_new", after_a_rival)
    _, file = recorded(tmp_path, made(quarter))
    assert file.name == "quarter.2.jsonl.xz" and (tmp_path / "quarter.jsonl.xz").read_bytes() == b"the other run's"
