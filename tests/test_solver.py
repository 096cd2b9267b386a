"""The search as a user meets it: rare faults are found, right ports are proved, and dead directions are waived."""

import json
import sysconfig
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from harness import (
    Call,
    Distinct,
    Library,
    Routine,
    Struct,
    Unreached,
    array,
    at,
    case,
    given,
    ints,
    one_of,
    ptr,
    s32,
    u8,
    u16,
    u32,
)
from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.check.recording.replay import ReplayComparison
from harness.check.solve import budget
from harness.check.solve.agenda import Agenda
from harness.check.solve.course import FollowedWorld
from harness.check.solve.exploration import Exploration
from harness.check.solve.tree import Node, covers, is_whole
from harness.declare.program import open_program
from harness.machine.base import TAKEN
from harness.machine.lift.records import Direction
from harness.report import ci, html, terminal
from harness.result import FORMAT, Results
from harness.run.merge import merge
from harness.run.record import record
from harness.sides.recording import Recording
from harness.symbolic import terms
from harness.symbolic.solver import Answer, Solver, Status
from harness.testing import check

from .callees import needs_c, with_body
from .ports import checked
from .rare_ports import INTEGERS, Sample, case_of, each, float_samples, price, rare_game, world_of
from .support import MACHINES, SAMPLES

pytestmark = pytest.mark.machines_take_turns

REPORT = Call("report", how=s32)
QUICK = ["hits", "in_sphere", "initial", "price", "unlike", "gauge"]
"""The integer routines that run on every machine. The others are slower, and run on the GBA alone."""


def samples_of(machine):
    integers = INTEGERS if machine == "gba" else {name: INTEGERS[name] for name in QUICK}
    return integers | float_samples(machine)


def concluded(chosen, **options):
    comparison = LiveComparison(chosen, open_program(chosen.game, chosen.game.stand_in))
    totals = try_numbers(comparison, range(20), fail_fast=False, keep=False)
    result, _ = conclude(comparison, totals, Options(**options))
    comparison.close()
    return result


def results_of(*cases):
    return Results(format=FORMAT, cases=list(cases), partial=False, repeat="twinrun diff")


def text_of(result):
    return terminal.as_text(terminal.case_parts(result))


# Rare faults.


@pytest.mark.parametrize(
    ("machine", "name", "fault"),
    [(m, name, fault) for m in MACHINES for name, sample in samples_of(m).items() for fault in sample.wrong],
)
def test_a_wrong_port_is_a_mismatch(machine, name, fault):
    sample = samples_of(machine)[name]
    result = check(case_of(name, sample, sample.wrong[fault], machine), worlds=2, fail_fast=True)
    assert result["verdict"] == "mismatch" and "proved" not in result


@pytest.mark.parametrize(("machine", "name"), [(machine, name) for machine in MACHINES for name in samples_of(machine)])
def test_a_right_port_is_proved(machine, name):
    sample = samples_of(machine)[name]
    result = check(case_of(name, sample, sample.right, machine))
    assert (result["verdict"], result.get("proved")) == ("equal", True), text_of(result)


def test_a_found_world_is_shrunk_to_plain_numbers():
    sample = INTEGERS["price"]
    [finding] = check(case_of("price", sample, sample.wrong["constant"]))["findings"]
    assert finding["world"] == {"gold": 7_777_777}


def test_a_fault_that_the_ranges_or_a_precondition_exclude_is_none():
    sample = INTEGERS["price"]
    wrong = sample.wrong["two fields"]
    narrow = sample._replace(arguments=sample.arguments | each("level", u16, one_of(1, 776, 778)))
    assert check(case_of("price", narrow, wrong))["proved"]
    result = check(case_of("price", sample, wrong, assume={"even gold": lambda w: w.gold % 2 == 0}))
    assert result["proved"] and {"kind": "precondition", "what": "even gold"} in result["search"]["premises"]
    odd = check(case_of("price", sample, wrong, assume={"odd gold": lambda w: w.gold % 2 == 1}), fail_fast=True)
    assert odd["verdict"] == "mismatch"


@pytest.mark.parametrize("machine", MACHINES)
def test_junk_that_matters_at_one_value_is_a_hidden_input(machine):
    ignoring = case_of("bonus", Sample(each("base", s32, ints(0, 99)), None, {}), lambda w, calls: w.base, machine)
    result = check(ignoring)
    assert result["verdict"] == "inconclusive" and "proved" not in result
    assert "depends on the byte at" in result["findings"][0]["summary"]
    world = world_of(base=given(s32, ints(0, 99)), difficulty=at("difficulty", u32))
    assert check(replace(ignoring, world=world), fail_fast=True)["verdict"] == "mismatch"
    assert check(replace(ignoring, world=world, port=lambda w, calls: w.base + (w.difficulty == 2)))["proved"]


def test_the_search_does_not_depend_on_the_number_of_seeds():
    sample = INTEGERS["triple"]
    wrong = case_of("triple", sample, sample.wrong["boundary"])
    few, many = (check(wrong, worlds=worlds, fail_fast=True) for worlds in (1, 500))
    assert few["findings"][0]["world"] == many["findings"][0]["world"] and few["search"] == many["search"]


# Ports that are not Python.


def test_a_rebuilt_binary_is_proved_and_its_own_guard_is_found():
    chosen = case_of("price", INTEGERS["price"], INTEGERS["price"].right)
    assert checked(chosen, SAMPLES / "rare-gba.elf")["proved"]
    assert checked(chosen, SAMPLES / "rare-gba-changed.elf")["verdict"] == "mismatch"


C_PRICE = "return (w->gold >> 4) + w->level * 3;"
C_NAME = "const char *name = (const char *)tw_Named_ptr_at(calls, w->name);"


@needs_c
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("triple", "return w->a * w->b * w->c > 1009u * 1013 * 1019 ? 2 : 5;"),
        ("hits", "return (10000 * tw_call_draw(calls)) >> 16 <= w->chance;"),
        ("unlike", "(void)w; return 1;"),
        ("moves", "return w->speed > 0.1;"),
        ("price", f"if (w->gold == 7777777) return 0; {C_PRICE}"),
        ("price", f"if (w->level == 777 && w->gold == 31337) return 0; {C_PRICE}"),
        ("initial", f'{C_NAME} return __builtin_strcmp(name, "DEBUG") ? name[0] : 0;'),
    ],
)
def test_a_wrong_native_port_is_a_mismatch(tmp_path, name, body):
    sample = samples_of("gba")[name]
    chosen = case_of(name, sample, sample.right)
    assert checked(chosen, with_body(tmp_path, chosen, f"(void)calls; {body}"), 2)["verdict"] == "mismatch"


@needs_c
def test_a_native_port_is_never_proved(tmp_path):
    chosen = case_of("price", INTEGERS["price"], INTEGERS["price"].right)
    result = checked(chosen, with_body(tmp_path, chosen, f"(void)calls; {C_PRICE}"))
    assert result["verdict"] == "equal" and "proved" not in result
    assert "not proved: a native port cannot be followed" in text_of(result)


def test_a_recording_holds_the_boundaries_and_is_never_proved(tmp_path):
    sample = INTEGERS["hashed"]
    right = case_of("hashed", sample, sample.right)
    program = open_program(right.game, right.game.stand_in)
    result, path = record(right, program, None, tmp_path, Options(worlds=5), "")
    assert result["verdict"] == "equal" and "proved" not in result
    replay = ReplayComparison(replace(right, port=sample.wrong["boundary"]), Recording(path))
    assert try_numbers(replay, range(len(replay.recording)), fail_fast=True, keep=False).mismatched


# What is no proof.

calls_so_far = []


def by_type(w, calls):
    return 0 if type(w.gold) is int and w.gold == 31337 else price(w)


def by_identity(w, calls):
    return 0 if (w.gold == 31337) is True else price(w)


def by_class(w, calls):
    return 0 if isinstance(w.gold == 31337, bool) and w.gold == 31337 else price(w)


def by_a_caught_error(w, calls):
    try:
        return 0 if int.__eq__(w.gold, 31337) else price(w)
    except TypeError:
        return price(w)


def by_kept_state(w, calls):
    calls_so_far.append(None)
    return 0 if len(calls_so_far) == 1_000_000 else price(w)


def by_text(w, calls):
    return 0 if f"{w.gold:x}" == "c0ffee11" else price(w)


@pytest.mark.parametrize("port", [by_type, by_identity, by_class, by_a_caught_error, by_kept_state, by_text])
def test_a_port_that_can_fool_the_formulas_is_not_proved(port, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 150)
    result = check(case_of("price", INTEGERS["price"], port), fail_fast=True)
    assert "proved" not in result
    assert result["verdict"] == "mismatch" or result["search"]["not_proved"]


@pytest.mark.parametrize("port", [by_type, by_identity, by_a_caught_error, by_text])
def test_the_constants_of_a_port_that_cannot_be_followed_are_tried(port, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 150)
    assert check(case_of("price", INTEGERS["price"], port), worlds=2, fail_fast=True)["verdict"] == "mismatch"


LIBRARY = """
last = [None, None]
def tripled(level):
    if last[0] != level:
        last[:] = level, level * 3
    return last[1]
def price(w):
    return (w.gold >> 4) + tripled(w.level) + tripled(w.level + 1) - tripled(w.level + 2) + 3
"""


def test_a_right_port_is_not_blamed_for_a_symbolic_number_that_a_library_has_kept(monkeypatch):
    monkeypatch.setattr(budget, "WORK", 50)
    monkeypatch.setattr("harness.symbolic.path._may_have_escaped", False)
    names = {}
    exec(compile(LIBRARY, f"{sysconfig.get_path('purelib')}/shipped.py", "exec"), names)
    library_price = names["price"]
    result = check(case_of("price", INTEGERS["price"], lambda w, calls: library_price(w)))
    assert result["verdict"] == "equal" and "proved" not in result


def writing_first(w, calls):
    w.a[0] = 5
    return int(w.b[0] == 5 and w.key == 123_456)


def reading_first(w, calls):
    before = w.b[0]
    w.a[0] = 5
    return int(before == 5 and w.key == 123_456)


def test_a_proof_covers_one_object_for_two_pointers():
    sample = Sample(each("a b", ptr(u32[1])) | each("key", u32), None, {})
    assert check(case_of("set_then_test", sample, writing_first))["proved"]
    result = check(case_of("set_then_test", sample, reading_first))
    assert result["verdict"] == "inconclusive" and "proved" not in result
    assert "are one object" in result["findings"][0]["summary"]
    apart = [Distinct("a", "b", "a test")]
    assert check(case_of("set_then_test", sample, reading_first, exempt=apart))["proved"]


class Padded(Struct, size=8):
    kind = at(0, u16)
    level = at(2, u8)
    gold = at(4, u32)


@pytest.mark.parametrize("machine", MACHINES)
def test_a_copy_of_a_struct_with_padding_between_two_indexes_is_proved(machine):
    sample = Sample(each("slots", ptr(array(Padded, 4))) | each("to source", u32, ints(0, 3)), None, {}, returns=None)
    result = check(case_of("move_slot", sample, lambda w, calls: w.slots[w.to].overwrite(w.slots[w.source]), machine))
    assert result.get("proved"), text_of(result)


def test_a_solver_that_wrongly_rules_out_a_path_gives_no_proof_and_waives_nothing(monkeypatch):
    monkeypatch.setattr(Solver, "solve", lambda *arguments: Answer(Status.IMPOSSIBLE, {}))
    monkeypatch.setattr("harness.check.solve.search._SURVEYED_SEEDS", 1)
    result = check(acting(u32, ints(0, 12)), worlds=200)
    assert result["verdict"] == "equal" and "proved" not in result and "waived" not in result["branches"]


def test_a_query_that_is_not_settled_is_listed_and_gives_no_proof(monkeypatch):
    monkeypatch.setattr(Solver, "solve", lambda *arguments: Answer(Status.UNKNOWN, {}))
    sample = INTEGERS["hashed"]
    result = check(case_of("hashed", sample, sample.wrong["boundary"]))
    assert result["verdict"] == "equal" and "proved" not in result
    assert any(each.startswith("the boundary of a comparison at") for each in result["search"]["unsettled"])


def test_a_shard_a_guess_and_a_run_without_a_search_give_no_proof():
    right = case_of("price", INTEGERS["price"], INTEGERS["price"].right)
    assert concluded(right)["proved"]
    assert "proved" not in concluded(right, shard=(1, 1))
    assert "proved" not in concluded(replace(right, guesses=["it has two arguments"]))
    assert concluded(right, effort=0).keys().isdisjoint({"proved", "search"})


def test_the_tree_is_whole_only_if_no_world_is_left_out():
    small = terms.at_most(terms.variable("x", 0, 9), terms.constant(4))
    root = Node()
    for condition in (small, terms.negate(small)):
        assert not is_whole(root) and not covers(root, {"x": 7})
        root.children[condition] = Node(root, condition)
        root.children[condition].is_end = True
    assert is_whole(root) and covers(root, {"x": 7})


def test_a_direction_is_asked_for_although_another_with_its_condition_has_been_reached():
    shared, own = (0x100, TAKEN), (0x200, TAKEN)
    is_rare = terms.equal(terms.variable("x", 0, 999), terms.constant(777))
    directions = [Direction(shared, is_rare, 0), Direction(own, is_rare, 0)]
    course = SimpleNamespace(
        with_port=False,
        is_widened=False,
        start=lambda choices: choices[0],
        steered=lambda run, model: model["x"],
        follow=lambda x: FollowedWorld(x, values={"x": x}, directions=directions),
    )
    edges = {0: [], 1: [shared], 777: [shared, own]}
    replayer = SimpleNamespace(has_failed=False, try_world=lambda x, thorough, is_useful: edges[x])
    exploration = Exploration(course, replayer, Solver(), budget.Meter(1))
    for x in (0, 1):
        exploration.visit((x,))
    exploration.run(1)
    assert exploration.is_finished and own in exploration.reached


def test_a_costly_topic_does_not_starve_the_others():
    agenda = Agenda(lambda topic: 1)
    for topic in ("costly", "costly", "cheap", "cheap", "cheap"):
        agenda.add(topic, None)
    order = []
    while agenda:
        order.append(agenda.take()[0])
        agenda.charge(order[-1], 100 if order[-1] == "costly" else 1)
    assert order == ["costly", "cheap", "cheap", "cheap", "costly"]


# Dead directions.


def capped(w, calls):
    if w.level > 99:
        calls.report(w.level)
        return 99
    return w.level


def capping(levels, machine="gba", **options):
    return case_of("capped", Sample(each("level", s32, levels), None, {}), capped, machine, hooks=[REPORT], **options)


def act(w, calls):
    kind, value = w.kind, w.value
    reports = [value, value + 7, None, -value, None, 9, None, value * 5, None, value & 3, None, value >> 1]
    results = [1, 5, value * 3, 2, value >> 2, value, value ^ 77, 8, value - 12, 4, value | 64, 6]
    for number in range(12):
        if kind == number:
            if reports[number] is not None:
                calls.report(reports[number])
            return results[number]
    return 0


def acting(*kinds, machine="gba"):
    world = world_of(kind=given(*kinds), value=given(u8))
    return case(rare_game(machine), world, Routine("act", "kind", "value", returns=s32), hooks=[REPORT], worlds=20)(act)


@pytest.mark.parametrize("machine", MACHINES)
def test_a_direction_that_a_range_rules_out_is_waived_and_shown(machine):
    result = check(capping(ints(1, 99), machine))
    branches = result["branches"]
    assert result["proved"] and (branches["reached"], branches["waived"], branches["total"]) == (1, 1, 2)
    assert branches["dead"][0]["reach"] == "wider"
    assert "1 dead" in text_of(result) and "Not tested: capped+" in text_of(result)


def test_a_direction_that_a_precondition_rules_out_is_shown_too():
    result = check(capping(ints(1, 200), assume={"is legal": lambda w: w.level < 100}))
    [dead] = result["branches"]["dead"]
    assert (dead["reach"], dead["tests"]) == ("wider", ["level"])


def test_a_direction_that_one_value_takes_is_reached_and_not_waived():
    result = check(capping(ints(-(10**9), 100)), worlds=1)
    assert result["proved"] and result["branches"]["reached"] == 2 and "waived" not in result["branches"]


@pytest.mark.parametrize("machine", MACHINES)
def test_a_direction_that_the_code_rules_out_is_waived_quietly(machine):
    sample = Sample(each("value", s32), None, {})
    result = check(case_of("low_byte", sample, lambda w, calls: (w.value & 255) + 1, machine, hooks=[REPORT]))
    assert result["proved"] and result["branches"]["dead"][0]["reach"] in ("never", "no wider")
    assert len(text_of(result).splitlines()) == 1


@pytest.mark.parametrize("machine", MACHINES)
def test_the_entries_of_a_jump_table_that_a_range_rules_out_are_waived(machine):
    result = check(acting(u32, ints(0, 9), machine=machine))
    assert result["proved"] and [dead["reach"] for dead in result["branches"]["dead"]] == ["wider"] * 3


def telling(answer, parameter="question", port=lambda w, calls: 0 * calls.ask(w.question)):
    hooks = [REPORT, Call("ask", returns=u32, answer=answer, **{parameter: u32})]
    return case_of("told", Sample(each("question", u32), None, {}), port, hooks=hooks)


def test_a_direction_that_a_constant_answer_rules_out_is_shown():
    result = check(telling(0))
    assert result["proved"] and [dead["reach"] for dead in result["branches"]["dead"]] == ["other inputs"]
    assert "Not tested: told+" in text_of(result)


def test_nothing_is_waived_on_the_word_of_an_answer_that_cannot_be_followed():
    result = check(telling(lambda w, question: int(type(question) is not int)))
    assert result["verdict"] == "inconclusive" and "waived" not in result["branches"]


def test_an_obstacle_in_the_port_alone_waives_as_much():
    result = check(telling(0, port=lambda w, calls: 0 * calls.ask(w.question) * hasattr(w, "question")))
    assert (result["verdict"], result["branches"]["waived"]) == ("equal", 1) and "proved" not in result


def test_a_parameter_that_is_named_result_is_compared():
    wrong = telling(0, "result", lambda w, calls: calls.ask(w.question + (w.question == 77_777_777)))
    assert check(wrong)["verdict"] == "mismatch"


def test_a_rare_operand_of_a_summarised_routine_is_found_on_either_side():
    sample = Sample(each("total", u32, ints(0, 10**8)) | each("heads", u32, ints(1, 999)), None, {})
    right, wrong = (
        case_of("share", sample, lambda w, calls: w.total // w.heads + 1, build, exempt=[Library("divide", "it is //")])
        for build in ("gba", "gba-changed")
    )
    assert check(right)["proved"]
    assert check(wrong)["verdict"] == "mismatch"
    assert checked(right, SAMPLES / "rare-gba-changed.elf")["verdict"] == "mismatch"


def test_an_exempted_direction_stays_exempted():
    [missing] = concluded(capping(ints(1, 99)), effort=0)["branches"]["missing"]
    exempt = [Unreached(missing["where"], missing["direction"], missing["code"], "levels end at 99")]
    branches = check(capping(ints(1, 99), exempt=exempt))["branches"]
    assert branches["exempted"] == 1 and "waived" not in branches


def test_shards_and_recordings_carry_the_waived_directions(tmp_path):
    chosen = capping(ints(1, 99))
    shards = [results_of(concluded(chosen, shard=(number, 2))) | {"shard": (number, 2)} for number in (1, 2)]
    [merged] = merge([(tmp_path, shard) for shard in shards])["cases"]
    recorded, _ = record(chosen, open_program(chosen.game, chosen.game.stand_in), None, tmp_path, Options(), "")
    for result in (merged, recorded):
        assert result["verdict"] == "equal" and "proved" not in result
        assert result["branches"] == check(chosen)["branches"]


# Reports.


def test_every_report_says_what_a_proof_rests_on():
    result = check(capping(ints(1, 200), assume={"is odd": lambda w: w.level % 2 == 1}))
    assert text_of(result).endswith("proved within its ranges, given 1 precondition and 1 hook")
    results = results_of(result)
    junit = ElementTree.fromstring(ci.junit(results))
    assert junit.find(".//property").attrib == {"name": "proved", "value": "true"}
    for report in (junit.find(".//system-out").text, next(html.pages(results))[1], json.dumps(results)):
        assert all(text in report for text in ("level: 1 to 200", "is odd", "report does only what its hook says"))
