"""Symbolic worlds: their variables, their decisions, and the way back from a model to a tape."""

import struct
from random import Random

import pytest

from harness import (
    NOISE,
    ZERO,
    Foreign,
    Struct,
    World,
    address_of,
    array,
    at,
    bits,
    chars,
    f32,
    f64,
    flags,
    floats,
    given,
    ints,
    kept,
    lists,
    maybe,
    one_of,
    ptr,
    s16,
    same_as,
    set_bits,
    u8,
    u16,
    u32,
    up_to,
)
from harness.platforms.gba import GBA
from harness.sides.freed import UsedAfterFree
from harness.sides.run_memory import RunMemory
from harness.support.errors import DoesNotFit
from harness.symbolic import Evaluation, Path, bounds, ieee, same, term_of, terms, value_of, variable, variables
from harness.symbolic.solver import Solver, Status
from harness.world.fields import Slotted
from harness.world.pick import EXACT, Pick, Tape
from harness.world.sharing import Sharing
from harness.world.symbolic.views import identical
from harness.world.symbolic.worlds import SymbolicWorlds
from harness.world.world import BoundWorld

from .random_layouts import ARENA, random_world


def all_bytes(world, memory=None):
    """Reads every byte of a world, in the order of its image."""
    memory = memory or world.memory()
    pieces = [piece for name in memory.bound_world.fields for piece in memory.field_bytes(name)]
    return pieces + memory.load_bytes(world.image.outline.arena.start, len(world.image.heap))


def model_within(random, world, formulas, conditions):
    """Changes as many variables as it can at random, while the conditions hold."""
    model = dict(world.values)
    uses = [(condition, variables(condition)) for condition in conditions]
    for name, term in variables(*formulas).items():
        tried = model | {name: random.choice([term.low, term.high, random.randint(term.low, term.high)])}
        evaluation = Evaluation(tried)
        if all(evaluation(condition) for condition, used in uses if name in used):
            model = tried
    return model


@pytest.mark.parametrize("seed", range(40))
def test_the_world_of_a_model_is_what_the_formulas_give(seed):
    bound = random_world(seed)
    world = SymbolicWorlds(bound).make(Tape(seed))
    assert world.image.image == bound.generate(Pick(seed)).image
    for turn in range(2):
        with Path() as path:
            world.begin()
            pieces = all_bytes(world)
        assert not path.flaws
        assert bytes(map(value_of, pieces)) == world.image.image
        formulas = [term_of(piece) for piece in pieces]
        assert bytes(map(Evaluation(world.values), formulas)) == world.image.image
        conditions = [decision.condition for decision in path.decisions] + world.constraints
        assert all(map(Evaluation(world.values), conditions))
        model = model_within(Random(turn), world, formulas, conditions)
        assert bound.generate(Tape(0, world.choices_for(model))).image == bytes(map(Evaluation(model), formulas))
        world = world.steered(model)


@pytest.mark.parametrize("seed", range(40))
def test_what_a_path_has_not_decided_cannot_change_what_it_has_read(seed):
    bound = random_world(seed)
    worlds = SymbolicWorlds(bound)
    with Path():
        whole = worlds.make(Tape(seed))
        whole.begin()
        all_bytes(whole)
    random = Random(seed)
    for name, field in bound.fields.items():
        if field.type.pointers or not field.type.size:  # The arena's addresses do depend on the whole shape.
            continue
        world = worlds.make(Tape(seed))
        offset = random.randrange(field.type.size)
        with Path():
            world.begin()
            memory = world.memory()
            byte = memory.field_blocks[name].load(offset, 1, "little")
        model = {other: random.randint(0, 3) for other in whole.values} | world.values
        assert world.steered(model).memory().field_blocks[name].layer.block.data[offset] == value_of(byte)


class Unit(Struct, size=12):
    level = at(0, u8, ints(1, 99))
    kind = at(1, bits(0, 3))
    hp = at(2, s16)
    following = at(8, ptr(lambda: Unit), maybe(0.5))


def symbolic(seed=1, original=None, **namespace):
    """Returns the symbolic world of a class with these fields and methods."""
    bound = BoundWorld(Slotted("Tried", (World,), namespace), GBA, int, ARENA, original=original)
    return SymbolicWorlds(bound).make(Tape(seed))


def plain(world):
    """Returns the ordinary view of the world that a symbolic world's choices generate."""
    bound = world.memory().bound_world
    return bound.open(bound.generate(Tape(0, world.choices)))


def explore(world, function, assume=None):
    """Runs a function on every path, and returns the world of each that meets the preconditions."""
    found = []
    waiting = [(world, 0)]
    while waiting:
        world, settled = waiting.pop()
        with Path() as path:
            if world.begin(assume) is None:
                function(world.memory().world)
                found.append(world)
        assert not path.flaws
        held = [decision.condition for decision in path.decisions]
        for n in range(settled, len(held)):
            query = [*world.constraints, *held[:n], terms.negate(held[n])]
            answer = Solver().solve(query, world.values)
            if answer.status is Status.FOUND:
                waiting.append((world.steered(answer.model), n + 1))
    return found


def reaching(world, condition):
    """Returns the ordinary world in which a condition on the first path holds, or None if the ranges have none."""
    with Path() as path:
        world.begin()
        goal = term_of(condition(world.memory().world))
    query = [*world.constraints, *[decision.condition for decision in path.decisions], goal]
    answer = Solver().solve(query, world.values)
    assert answer.status is not Status.UNKNOWN
    return plain(world.steered(answer.model)) if answer.status is Status.FOUND else None


def test_ten_fields_of_one_of_make_one_path():
    world = symbolic(row=given(u8[10], one_of(1, ints(10, 12), 200)))
    assert len(explore(world, lambda w: sum(w.row))) == 1
    assert sorted(reaching(world, lambda w: sum(w.row) == 1812).row) == [12] + [200] * 9
    assert reaching(world, lambda w: w.row[3] == 13) is None


def test_only_what_is_read_becomes_a_variable():
    world = symbolic(table=at(0x08000000, u16[50_000], NOISE), units=given(array(Unit, 50)))
    with Path() as path:
        w = world.memory().world
        assert value_of(w.table[40_000] + w.units[7].hp) == plain(world).table[40_000] + plain(world).units[7].hp
    assert [world.path_of(name) for name in world.values] == ["table[40000]", "units[7].hp"]
    assert not path.decisions


def test_noise_is_steered_by_patches_that_leave_the_rest_alone():
    world = symbolic(table=at(0x08000000, u16[300], NOISE), index=given(u16, ints(0, 299)), last=given(u32))
    table, last = list(plain(world).table), plain(world).last
    found = reaching(world, lambda w: (w.table[17] == 0xBEEF) & (w.table[w.index] == 0xBEEF))
    assert found.table[17] == found.table[found.index] == 0xBEEF
    found = reaching(world, lambda w: w.table[17] == 0xBEEF)
    assert (list(found.table), found.last) == ([*table[:17], 0xBEEF, *table[18:]], last)


@pytest.mark.parametrize(("type", "wanted"), [(f32, 2.0**-140), (f32, 0.25), (f64, 0.1), (f64, -1e-300)])
def test_any_float_between_the_ends_can_be_reached(type, wanted):
    world = symbolic(x=given(type, floats(-1, 1)))
    assert reaching(world, lambda w: w.x == wanted).x == wanted
    assert reaching(world, lambda w: w.x > 1) is None


def test_a_float_that_a_seed_could_give_needs_no_mark():
    world = symbolic(x=given(f32, floats(-4, 4)))
    assert EXACT not in world.choices_for({"x": ieee.SINGLE.rank(ieee.SINGLE.pattern(-2.3))})


def test_a_string_has_every_length_and_content_and_later_fields_stay():
    world = symbolic(name=given(chars(8)), last=given(u32))
    last = plain(world).last
    for wanted in (b"", b"DEBUG", b"\xff234567"):
        found = reaching(world, lambda w, wanted=wanted: w.name == wanted)
        assert (found.name, found.last) == (wanted, last)
    assert len(explore(world, lambda w: list(w.name))) == 8


def test_a_decoded_string_can_still_be_steered():
    world = symbolic(name=given(chars(8)))
    with Path():
        bytes(world.memory().world.name)
    world = world.steered(dict.fromkeys(world.values, 0))
    assert reaching(world, lambda w: w.name.decode().lower() == "debug").name.lower() == b"debug"


def test_a_row_of_numbers_grows_without_a_decision():
    world = symbolic(items=given(u8[5], lists(ints(3, 9), least=1)))
    assert len(explore(world, lambda w: sum(w.items))) == 1
    assert list(reaching(world, lambda w: sum(w.items) == 45).items) == [9] * 5
    assert reaching(world, lambda w: (w.items[1] == 0) & (w.items[2] != 0)) is None


def test_each_shape_that_is_looked_at_is_one_path():
    world = symbolic(
        first=given(ptr(Unit), maybe(0.5)),
        second=given(ptr(Unit), same_as("first", 0.5)),
        script=given(up_to(3, Unit)),
    )

    def shape(w):
        return w.first is None, w.second is w.first, sum(1 for _ in w.script)

    shapes = [shape(plain(each)) for each in explore(world, shape)]
    assert len(shapes) == len(set(shapes)) == 2 * 2 * 4


def test_the_solver_stays_within_what_aim_makes():
    def aim(self, pick):
        self.cost = 2 * pick.integer(0, self.limit)
        if pick.chance(0.01):
            self.cost = 1001

    world = symbolic(limit=given(u8, ints(0, 3)), cost=given(u16, ZERO), aim=aim)
    assert reaching(world, lambda w: w.cost == 6).limit == 3
    assert reaching(world, lambda w: (w.cost == 5) | (w.cost > 2 * w.limit)) is None
    assert sorted(plain(each).cost == 1001 for each in explore(world, lambda w: w.cost)) == [False, True]


@pytest.mark.parametrize(
    ("square", "reason"),
    [
        (lambda n: n * n if type(n) is int else 1 // 0, "cannot run on the solver's numbers (ZeroDivisionError)"),
        (lambda n: n * n if type(n) is int else 0, "may act otherwise on the solver's numbers"),
        (lambda n: n * n + 0 * len([n + k for k in range(600)]), "does too much for the solver to follow"),
    ],
)
def test_code_that_cannot_be_followed_is_a_flaw_only_where_it_is_read(square, reason, monkeypatch):
    monkeypatch.setattr("harness.world.symbolic.generation.MOST_WORK", 500)
    world = symbolic(area=given(u32, lambda pick: square(pick.integer(1, 999))), other=given(u32))
    area = plain(world).area
    with Path() as path:
        world.begin()
        w = world.memory().world
        assert bounds(w.other) == (0, 0xFFFF_FFFF)
        assert not path.flaws
        assert bounds(w.area) == (area, area)
    assert path.flaws == [f"the range of Tried.area {reason}"]
    found = plain(world.steered({"other": 5}))
    assert (found.area, found.other) == (area, 5)


def test_preconditions_are_decisions_that_lead_to_every_world_that_meets_them():
    world = symbolic(a=given(u32), b=given(u32))
    found = explore(world, lambda w: None, {"one is magic": lambda w: w.a == 0xCAFE or w.b == 0xF00D})
    assert sorted(plain(each).a == 0xCAFE for each in found) == [False, True]
    assert all(plain(each).a == 0xCAFE or plain(each).b == 0xF00D for each in found)


def rom(address, size):
    data = struct.pack("<BBh4xI", 7, 1, -5, 0x08000010).ljust(16, b"\0") + struct.pack("<BBh4xI", 8, 2, 40, 0)
    return data[address - 0x08000000 :][:size]


def test_kept_bytes_are_constants_even_in_a_wide_world():
    world = symbolic(original=rom, unit=at(0x08000000, Unit, kept(level=ints(1, 3))), mode=given(u8, 4))
    with Path():
        w = world.memory().world
        assert [bounds(n) for n in (w.unit.level, w.unit.following.hp, w.mode)] == [(1, 3), (40, 40), (4, 4)]
        wide = world.widened()
        w = wide.memory().world
        assert [bounds(n) for n in (w.unit.level, w.unit.following.hp, w.mode)] == [(0, 255), (40, 40), (0, 255)]
    assert [wide.path_of(name) for name in wide.values] == ["unit.level", "mode"]
    changed = world.memory().bound_world.open(wide.steered(dict.fromkeys(wide.values, 200)).image)
    assert (changed.unit.level, changed.unit.hp, changed.mode) == (200, -5, 200)
    assert reaching(world, lambda w: w.unit.level == 3).unit.level == 3


def test_ranges_are_put_in_words():
    fields = {
        "units": given(array(Unit, 4), lists(least=1)),
        "mode": given(u8, one_of(9, ints(0, 3), 4)),
        "speed": given(f32, floats(0, 0.1)),
        "switches": given(flags(16), set_bits({3: 0.5, 9: 1})),
        "name": given(chars(6)),
    }
    words = SymbolicWorlds(symbolic(**fields).memory().bound_world).ranges()
    assert words == [
        ("units", "1 to 4 elements, and then zeros"),
        ("units[].level", "1 to 99"),
        ("units[].kind", "any value of 3 bits"),
        ("units[].hp", "any value of s16"),
        ("units[].following", "null, or points at its own Unit"),
        ("units[].following.level", "1 to 99"),
        ("units[].following.kind", "any value of 3 bits"),
        ("units[].following.hp", "any value of s16"),
        ("units[].following.following", "null, or points at its own Unit like the one above, to a depth of 24"),
        ("mode", "0 to 4 or 9"),
        ("speed", "0.0 to 0.1"),
        ("switches", "any of the flags 3, and all of the flags 9"),
        ("name", "any string of up to 5 bytes"),
    ]


# The memory.

UNITS = 0x02000000


def two_indexes():
    return symbolic(units=at(UNITS, array(Unit, 4)), i=given(u8, ints(0, 3)), j=given(u8, ints(0, 3)))


def test_undeclared_bytes_are_not_loaded_and_undeclared_bits_are_junk():
    world = two_indexes()
    with Path():
        memory = world.memory(junk=lambda address: variable("junk", world.image.read(address, 1)[0], 0, 255))
        assert memory.initial(UNITS + 4, 1) is memory.initial(UNITS + 2, 4) is memory.initial(UNITS - 1, 1) is None
        assert set(variables(term_of(memory.initial(UNITS + 1, 1)))) == {"units[0].kind", "junk"}
        assert set(variables(term_of(memory.world.units[0].kind))) == {"units[0].kind"}
        level = memory.initial(UNITS, 1)
        memory.store(UNITS, 1, 0)
        memory.store(UNITS + 4, 1, 9)
        assert same(memory.initial(UNITS, 1), level)
    assert (memory.stored(), memory.strays()) == ({UNITS: 0, UNITS + 4: 9}, {UNITS + 4: 9})
    assert memory.extent(UNITS + 13) == range(UNITS, UNITS + 48)


def test_changes_are_relative_to_a_checkpoint_and_decide_nothing():
    with Path() as path:
        memory = two_indexes().memory()
        unit = memory.world.units[1]
        unit.hp = unit.level
        mark = memory.checkpoint()
        unit.hp = 3
        unit.level = unit.level
        unit.following = None
        changes = memory.changes(mark)
        assert not path.decisions
        assert list(changes) == ["units[1].hp", "units[1].following"]
        assert same(changes["units[1].hp"].before(), unit.level)
        changes["units[1].following"].before()
        assert len(path.decisions) == 1


def test_whether_a_value_fits_and_whether_an_index_does_are_decisions():
    def outcome(w):
        try:
            w.units[w.i + 1].level = w.j + 253
        except (DoesNotFit, IndexError) as error:
            return type(error).__name__
        return "stored"

    assert sorted(outcome(plain(each)) for each in explore(two_indexes(), outcome)) == [
        "DoesNotFit",
        "IndexError",
        "stored",
    ]


def test_elements_at_symbolic_indexes_are_one_object_when_the_indexes_are_equal():
    found = reaching(two_indexes(), lambda w: identical(w.units[w.i], w.units[w.j]) & (w.i == 2))
    assert (found.i, found.j) == (2, 2)
    with Path():
        w = two_indexes().memory(exact_identity=True).world
        assert w.units[w.i] is w.units[value_of(w.i)]


def test_a_view_has_the_users_methods_and_their_super_is_symbolic():
    class Fighter(Unit):
        @property
        def is_strong(self):
            return self.level > 98

        def clear(self):
            level = self.level
            super().clear()
            self.level = level

    def is_still_strong(w):
        w.hero.clear()
        return w.hero.is_strong & (w.hero.hp == 0)

    assert reaching(symbolic(hero=given(ptr(Fighter))), is_still_strong).hero.level == 99


def test_an_allocated_block_holds_symbolic_numbers_until_it_is_freed():
    world = two_indexes()
    concrete = RunMemory(world.image.outline)
    concrete.begin(world.image)
    with Path():
        memory = world.memory(concrete)
        address = concrete.allocate_block(12, zeroed=True).address
        unit = memory.view(Unit._layout.bound(GBA), address)
        unit.hp = memory.world.i
        memory.world.units[0].following = unit
        assert memory.world.units[0].following is unit
        assert same(memory.load(address + 2, 2), memory.world.i)
        concrete.free_block(address)
        with pytest.raises(UsedAfterFree):
            unit.hp = 0


def test_a_store_to_a_bit_field_at_a_symbolic_index_leaves_the_junk_beside_it_alone():
    world = two_indexes()
    with Path():
        memory = world.memory(junk=lambda at: variable(f"junk {at}", world.image.read(at, 1)[0], 0, 255))
        memory.world.units[memory.world.i].kind = 5
        strays = memory.strays()
    assert len(strays) == 4
    assert all(list(variables(term_of(byte & ~7))) == [f"junk {address}"] for address, byte in strays.items())


def test_a_redirected_pointer_is_a_constant_that_keeps_its_guard():
    def aim(self, pick):
        self.inside = Foreign(address_of(self.row) + pick.integer(0, 3))

    fields = {"first": given(ptr(Unit)), "second": given(ptr(Unit), maybe(0.999))}
    world = symbolic(**fields, row=given(ptr(u8[8])), inside=given(ptr(u8[2]), ZERO), aim=aim)
    for path_name in ("second", "inside"):
        sharing = Sharing(world.memory().bound_world, world.image)
        [pointer] = [each for each in sharing.pointers if each.path == path_name]
        address = address_of(plain(world).first) if path_name == "second" else address_of(plain(world).row) + 6
        with Path() as path:
            word = world.with_pointers_of(sharing.redirected(pointer, address)).memory().field_word(path_name)
        assert bounds(word) == (address, address)
        assert len(path.decisions) == (path_name == "second")
