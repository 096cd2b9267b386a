"""Fields that keep the bytes of the original's file."""

import struct
from dataclasses import replace

import pytest

from harness import ZERO, Foreign, Pick, Struct, World, array, at, chars, given, ints, kept, one_of, ptr, u8, u16, u32
from harness.platforms.gba import GBA
from harness.support.errors import InputError
from harness.world.memory import WorldMemory
from harness.world.named_values import from_plain, names_of_set_values, to_plain
from harness.world.world import BoundWorld

ROM, RAM = 0x08000000, 0x02000000
NAMES, TABLE = ROM + 0x100, ROM + 0x1000


def reader(*segments):
    def read(address, size):
        for start, data in segments:
            if 0 <= address - start <= len(data) - size:
                return data[address - start :][:size]
        return None

    return read


def original(order="<"):
    items = b"".join(struct.pack(order + "IHH", NAMES + 4 * n, 10 * n, 0xBEEF) for n in range(3))
    variables = struct.pack(order + "III", 7, ROM + 8, 0x03000000)
    return reader((ROM, items), (NAMES, b"axe\0bow\0cap\0"), (TABLE, bytes(range(256)) * 4096), (RAM, variables))


class Item(Struct, size=8):
    name = at(0, ptr(chars(4)))
    price = at(4, u16)


class Shop(World):
    gold = given(u16)
    rate = at(RAM, u32, kept())
    offer = at(RAM + 4, ptr(Item), kept())
    unset = at(RAM + 8, ptr(Item), kept())
    items = at(ROM, array(Item, 3), kept())


def bind(cls, platform=GBA, **readers):
    return BoundWorld(cls, platform, int, GBA.arena, **(readers or {"original": original()}))


def generated(cls, seed=0, **readers):
    bound_world = bind(cls, **readers)
    return bound_world.open(bound_world.generate(Pick(seed)))


@pytest.mark.parametrize(("order", "platform"), [("<", GBA), (">", replace(GBA, byte_order="big"))])
def test_variables_tables_and_targets_come_from_the_file(order, platform):
    w = generated(Shop, platform=platform, original=original(order))
    assert (w.rate, w.offer is w.items[1], w.unset) == (7, True, Foreign(0x03000000))
    assert [(item.name[0], item.price) for item in w.items] == [(b"axe", 0), (b"bow", 10), (b"cap", 20)]


def test_what_one_world_changes_is_not_in_the_next():
    bound_world = bind(Shop)
    memory = WorldMemory(bound_world.outline)
    for seed in range(3):
        world = bound_world.generate(Pick(seed))
        memory.load(world)
        for w in (bound_world.on(memory), bound_world.open(world)):
            assert (w.rate, w.items[2].name[0]) == (7, b"cap")
            w.rate, w.items[2].name[0] = 8, b"hat"
        assert b"hat" in memory.snapshot()[0]


def test_a_large_table_is_read_once_for_all_worlds():
    class Looking(World):
        index = given(u8)
        table = at(TABLE, u8[1 << 20], kept())

    reads, read = [], original()
    bound_world = bind(Looking, original=lambda *span: reads.append(span) or read(*span))
    for seed in range(5):
        w = bound_world.open(bound_world.generate(Pick(seed)))
        assert w.table[0xFFF00 + w.index] == w.index
    assert reads == [(TABLE, 1 << 20)]


def test_chosen_fields_are_random_and_undeclared_bytes_stay_out():
    class Whole(Item, rest=kept()):
        pass

    class Priced(World):
        items = at(ROM, array(Item, 2), kept(price=ints(100, 200)))
        last = at(ROM + 16, Whole, kept(name=ZERO))

    worlds = [generated(Priced, seed) for seed in range(10)]
    prices = {w.items[1].price for w in worlds}
    assert len(prices) > 3 and min(prices) >= 100
    assert (worlds[0].items[1].name[0], worlds[0].last.rest_6) == (b"bow", [0xEF, 0xBE])
    assert worlds[0]._world_memory.head().count(b"\xef\xbe") == 1


def test_the_first_pointer_to_an_object_decides_its_ranges():
    class Twice(World):
        first = at(RAM, ptr(Item), kept(price=99))
        second = at(RAM + 4, ptr(Item), kept())

    w = generated(Twice, state=reader((RAM, struct.pack("<4I", RAM + 8, RAM + 8, 0, 5))))
    assert w.first is w.second and w.second.price == 99


def test_kept_can_be_one_option_of_several():
    class Sometimes(World):
        rate = at(RAM, u32, one_of(kept(), 1))

    assert {generated(Sometimes, seed).rate for seed in range(20)} == {1, 7}


def test_a_state_comes_before_the_file_and_its_pointers_stay_within_it():
    state = reader((RAM, struct.pack("<III", 9, NAMES, 0)))
    w = generated(Shop, state=state, original=original())
    assert (w.rate, w.items[2].name[0]) == (9, b"cap")

    class Offer(World):
        offer = at(RAM + 4, ptr(Item), kept())

    assert generated(Offer, state=state, original=original()).offer == Foreign(NAMES)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (given(u16, kept()), "given or newly made, so the original's file does not hold it"),
        (at(0x03000000, u16, kept()), "at 0x03000000, which the original's file does not hold: give it a range"),
    ],
)
def test_a_refusal_speaks_of_the_file(field, message):
    with pytest.raises(InputError, match=rf"Wrong\.it .*{message}"):
        generated(type("Wrong", (World,), {"it": field}))


def test_a_recorded_world_is_made_again_without_the_file():
    with_file, without = bind(Shop), BoundWorld(Shop, GBA, int, GBA.arena)
    for seed in range(3):
        values = to_plain(with_file, with_file.generate(Pick(seed)))
        world, marks = without.regenerate(Pick(seed), from_plain(without, values))
        assert to_plain(without, world) == values
        kept_names = names_of_set_values(without, world, marks)
        assert values.keys() - kept_names <= {"gold"} and "gold" not in kept_names and "items[0].price" in kept_names
