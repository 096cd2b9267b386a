"""Worlds in which a pointer is turned to another object."""

from contextlib import closing
from itertools import islice

from harness import Pick, Routine, Struct, World, array, at, case, given, maybe, ptr, s16, u8
from harness.check.live import LiveComparison
from harness.check.sharing import shared_worlds
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.platforms.gba import GBA
from harness.world.named_values import from_plain, to_plain
from harness.world.sharing import Sharing
from harness.world.world import BoundWorld

from .support import sample_game


class Unit(Struct, size=8):
    hp = at(0, s16)
    target = at(4, ptr(lambda: Unit), maybe(0))


class Hero(Unit, size=12):
    scores = at(8, s16[2])


class Party(Struct, size=28):
    size = at(0, u8)
    heroes = at(4, array(Hero, 2))


class Battle(World):
    attacker = given(ptr(Unit))
    party = given(ptr(Party))
    damage = given(ptr(s16))
    boss = at(0x02000000, Unit)
    not_in_memory = given(Unit)


BOUND = BoundWorld(Battle, GBA, int, GBA.arena)


def test_a_pointer_can_go_to_any_object_or_part_of_its_type():
    sharing = Sharing(BOUND, BOUND.generate(Pick(1)))
    found = {
        pointer.path: [place.path for place in sharing.places_for(pointer.target_type)] for pointer in sharing.pointers
    }
    assert found == {
        "attacker": ["boss", "attacker", "party.heroes[0]", "party.heroes[1]"],
        "party": ["party"],
        "damage": ["party.heroes[0].scores", "party.heroes[1].scores", "damage"],
    }


def test_a_redirected_world_survives_a_file():
    sharing = Sharing(BOUND, BOUND.generate(Pick(1)))
    for pointer in sharing.pointers:
        for place in sharing.places_for(pointer.target_type):
            values = to_plain(BOUND, sharing.redirected(pointer, place.address))
            assert to_plain(BOUND, from_plain(BOUND, values)) == values

    attacker = sharing.pointers[0]
    last = [*sharing.places_for(attacker.target_type)][-1]
    values = to_plain(BOUND, sharing.redirected(attacker, last.address))
    w = BOUND.open(from_plain(BOUND, values))
    w.attacker.hp = 123
    assert (values["attacker"], w.party.heroes[1].hp) == ("&party.heroes[1]", 123)


def test_a_pointer_is_not_turned_into_the_middle_of_an_object_that_only_it_reaches():
    sharing = Sharing(BOUND, BOUND.generate(Pick(1)))
    party = sharing.pointers[1]
    assert (party.path, party.target_offset) == ("party", 0)
    assert sharing.redirected(party, party.link.address + 4) is None


class Node(Struct, size=8):
    following = at(0, ptr(lambda: Node), maybe(0.98))
    value = at(4, s16)


class Lists(World):
    first = given(ptr(Node))
    second = given(ptr(Node))


def test_long_lists_do_not_make_a_world_for_each_two_nodes():
    game = sample_game("gba")
    lists = case(game, Lists, Routine("halve", "first", returns=None))(lambda w, calls: None)
    with closing(LiveComparison(lists, open_program(game, game.stand_in))) as comparison:
        worlds = list(islice(shared_worlds(comparison, [WorldId(seed) for seed in range(8)]), 500))
    assert len(worlds) < 500 and ("second", "first") in {(each.pointer, each.other) for each in worlds}
