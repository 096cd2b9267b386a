"""The solver's models meet their conditions, and what it calls impossible is."""

import itertools

import pytest

from harness import numbers
from harness import symbolic as s
from harness.symbolic import terms
from harness.symbolic.solver import Solver, Status, backend, problem
from harness.symbolic.solver.answers import Meter
from harness.symbolic.solver.smtlib import Script

from .expressions import SMALL_RANGES, case, run, sample

WORD = 2**32 - 1


@pytest.fixture(autouse=True)
def path():
    with s.Path() as path:
        yield path


def solve(*conditions, hint=None, budget=2000):
    return Solver().solve([s.term_of(condition) for condition in conditions], hint or {}, budget)


def is_value(term, value):
    """Returns an equation that no rule has looked into."""
    return s.term.make(s.term.EQUALS, value, (term,), 0, 1)


def test_the_script_agrees_with_evaluation():
    for seed in range(120):
        rng, limits, _, parts = case(seed, length=8)
        world = {name: sample(rng, *ends) for name, ends in limits.items()}
        value = s.Evaluation(world)
        pinned = [is_value(variable, value(variable)) for variable in parts[:3]]
        # A term is written in fewer bits if only its low ones are looked at.
        looked_at = [parts[-1], s.term.make(s.term.REMAINDER, 16, (parts[-2],), 0, 15), parts[-3]]
        right = terms.all_of(is_value(term, value(term)) for term in looked_at if term.operands)
        for goal, status in ((right, Status.FOUND), (terms.negate(right), Status.IMPOSSIBLE)):
            assert backend.check(Script([*pinned, goal], exact=True), Meter(10**9), 10**9).status is status, seed


@pytest.mark.parametrize("guessing", [True, False])
def test_answers_agree_with_trying_every_world(guessing, monkeypatch):
    if not guessing:
        monkeypatch.setattr(problem, "FEW_WORLDS", 0)
        monkeypatch.setattr(problem, "FIRST_GUESSES", 0)
    statuses = []
    for seed in range(80):
        rng, limits, steps, parts = case(seed, SMALL_RANGES, 8)
        worlds = itertools.product(*[range(low, high + 1) for low, high in limits.values()])
        rows = [run(steps, world) for world in worlds]
        solver = Solver()
        for _ in range(4):
            tests = [(rng.randrange(len(parts)), rng.choice(["equal", "differ", "less"])) for _ in range(3)]
            tests = [(place, getattr(terms, name), terms.constant(rng.choice(rows)[place])) for place, name in tests]
            meeting = {
                tuple(row[:3])
                for row in rows
                if all(test(terms.constant(row[place]), value).low for place, test, value in tests)
            }
            hint = dict(zip(limits, rng.choice(rows), strict=False))
            answer = solver.solve([test(parts[place], value) for place, test, value in tests], hint)
            assert answer.status is (Status.FOUND if meeting else Status.IMPOSSIBLE), seed
            assert not meeting or tuple(answer.model[name] for name in limits) in meeting, seed
            statuses.append(answer.status)
    assert min(statuses.count(Status.FOUND), statuses.count(Status.IMPOSSIBLE)) > 50


def test_what_holds_in_some_world_is_never_called_impossible(seeds=range(60)):
    for seed in seeds:
        rng, limits, _, parts = case(seed)
        value, hint = ({name: sample(rng, *ends) for name, ends in limits.items()} for _ in range(2))
        chosen = [(term, terms.constant(s.evaluate(term, value))) for term in rng.sample(parts[3:], 3)]
        conditions = [terms.equal(*chosen[0]), terms.at_most(*chosen[1]), terms.at_most(*chosen[2][::-1])]
        assert Solver().solve(conditions, hint, 30).status is not Status.IMPOSSIBLE, seed


def test_a_boundary_behind_a_hash_is_found():
    x = s.variable("x", 1, 0, WORD)
    x = numbers.u32((x ^ x >> 16) * 0x85EBCA6B)
    x = numbers.u32((x ^ x >> 13) * 0xC2B2AE35)
    assert solve(x ^ x >> 16 == 0x9234ABCD).model == {"x": 3970286267}


def test_the_wrong_boundary_of_a_product_of_draws_is_found_inside_a_sum():
    first = numbers.u32(s.variable("seed", 1, 0, WORD) * 1103515245 + 12345)
    product = (first >> 16) * (numbers.u32(first * 1103515245 + 12345) >> 16)
    bonus = s.variable("bonus", 9, 1, 99)
    right, wrong = (s.choose(test, bonus, 0) * 7 // 3 for test in (product > 40009 * 5856, product >= 40009 * 5856))
    assert solve(right != wrong, budget=400).status is Status.FOUND


@pytest.mark.parametrize("limits", [(0, 4095), (-2048, 2047), (100, 3000)])
def test_inverting_a_generator_loses_no_state(limits):
    def draws(seed):
        first = seed * 1237 + 91 & 4095
        return first >> 4, (first * 1237 + 91 & 4095) >> 8

    possible = {draws(seed) for seed in range(limits[0], limits[1] + 1)}
    first, second = draws(s.variable("seed", 100, *limits))
    for pair in itertools.product(range(0, 256, 51), range(16)):
        expected = Status.FOUND if pair in possible else Status.IMPOSSIBLE
        assert solve(first == pair[0], second == pair[1], budget=3).status is expected


@pytest.mark.parametrize("step", [lambda h, byte: (h ^ byte) * 0x01000193, lambda h, byte: h * 0x5BD1E995 ^ byte])
@pytest.mark.parametrize("wanted", [0, 0xDEADBEEF])
def test_a_string_with_a_given_hash_is_found(step, wanted):
    h = 0x811C9DC5
    for place in range(8):
        h = numbers.u32(step(h, s.variable(f"byte {place}", 1, 0, 255)))
    assert solve(s.choose(h == wanted, 1, h) != h, budget=200).status is Status.FOUND


def test_every_factoring_is_tried():
    a, b, c = (s.variable(name, 0, -9, 12) for name in "abc")
    products = {x * y * z for x, y, z in itertools.product(range(-9, 13), repeat=3) if x > y + 14}
    for value in range(-400, 400, 7):
        assert (solve(a * b * c == value, a > b + 14).status is Status.FOUND) == (value in products), value


def test_one_wrong_entry_of_a_large_table_is_found():
    table = [(7 * n * n + 13 * n) >> 3 & 255 for n in range(s.MOST_ENTRIES)]
    wrong = [*table[:2741], table[2741] ^ 1, *table[2742:]]
    index = s.variable("x", 1, 0, WORD) * 5 & 4095
    assert solve(s.select(table, index) != s.select(wrong, index)).model["x"] * 5 & 4095 == 2741


def test_a_table_may_have_symbolic_entries():
    entries = [s.variable(f"e{place}", 0, 0, WORD if place == 150 else 9) for place in range(200)]
    model = solve(s.select(entries, s.variable("i", 0, 0, 199)) == 123456789).model
    assert (model["i"], model["e150"]) == (150, 123456789)


def test_a_sum_at_its_limit_needs_no_search():
    values = [s.variable(f"v{place}", 5, 0, WORD) for place in range(8)]
    answer = solve(sum(values[1:]) - values[0] == -WORD, hint={f"v{place}": 5 for place in range(8)}, budget=1)
    assert answer.model == {"v0": WORD} | {f"v{place}": 0 for place in range(1, 8)}


def test_a_free_addend_is_moved_to_the_boundary():
    a, b, threshold = (s.variable(name, 5, 0, WORD) for name in ("a", "b", "threshold"))
    hint = {"a": 123456, "b": 654321, "threshold": 5}
    answer = solve(numbers.u32(a * b) // 7 == threshold, hint=hint, budget=1)
    assert answer.model == hint | {"threshold": numbers.u32(123456 * 654321) // 7}


def test_unrelated_variables_keep_their_values():
    x, y = s.variable("x", 1, 0, WORD), s.variable("y", 5, 0, WORD)
    assert solve(y < 100, x * 3 == 3003, hint={"x": 1, "y": 5, "other": 7}).model == {"x": 1001, "y": 5, "other": 7}


def test_identities_that_are_hard_bit_by_bit_are_proved():
    a, b, c = (s.variable(name, 5, 0, 65535) for name in "abc")
    x, z = s.variable("x", 1, 0, WORD), s.variable("z", -9, -(2**31), 2**31 - 1)
    hint = {"a": 500, "b": 61, "c": 72, "z": -9}
    for conditions in [
        [a * (b + c) != a * b + a * c],
        [a * (b + c) // 100 != (a * b + a * c) // 100],
        [numbers.u32(x * (x + a)) != numbers.u32(x * x + x * a)],
        [x // 100 * 100 + x // 10 % 10 * 10 + x % 10 != x],
        [numbers.div(z, 100) != s.choose(z < 0, -(-z // 100), z // 100)],
        [z < 0, numbers.div(z, 100) != -(-z // 100)],
        [a + b < 65536, numbers.u16(a + b) * x // (c + 1) != (a + b) * x // (c + 1)],
        [(a | b) * x != (a + b - (a & b)) * x],
    ]:
        assert solve(*conditions, hint=hint, budget=500).status is Status.IMPOSSIBLE


def test_the_intervals_of_a_path_settle_a_query_without_a_search():
    a, b, c = (s.variable(name, 5, 0, 9999) for name in "abc")
    x = a * b // 100 - c
    differs = numbers.div(numbers.s32(x * c), 7) != x * c // 7
    assert solve(x >= 1, x <= 999, differs, hint={"a": 90, "b": 90, "c": 9}, budget=20).status is Status.IMPOSSIBLE


def test_the_budget_ends_a_hard_query():
    a, b = (s.variable(name, 2, 2, WORD) for name in "ab")
    answer = solve(a * b == 2147483659 * 3221225473, a < b, budget=100)
    assert answer.status is Status.UNKNOWN
    assert 50 <= answer.work <= 130


def test_the_values_of_a_term_are_listed():
    x = s.variable("x", 0, 0, WORD)
    square = s.term_of(x * x & 7)
    models, is_complete = Solver().values(square, [s.term_of(x > 1000)], {"x": 0}, limit=5)
    assert (sorted(s.evaluate(square, model) for model in models), is_complete) == ([0, 1, 4], True)
    assert Solver().values(square, [], {"x": 0}, limit=2)[1] is False


def test_a_variable_must_have_one_range():
    with pytest.raises(ValueError, match="two ranges"):
        solve(s.variable("x", 0, 0, 9) + s.variable("x", 0, 0, 99) == 50)
