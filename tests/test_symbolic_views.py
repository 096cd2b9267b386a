"""A port must not be able to tell symbolic views from ordinary ones, in this world or in any other on its path."""

import copy
import struct
from random import Random

import pytest

from harness import Foreign, address_of
from harness.numbers import EeFloat
from harness.support.errors import DoesNotFit
from harness.symbolic import Evaluation, Path, Symbolic, SymbolicFloat, term_of
from harness.world.arrays import Counted, chars, flags
from harness.world.fixed_array import Array
from harness.world.names import Names, changed_leaves
from harness.world.pick import Tape
from harness.world.pointers import Pointer
from harness.world.scalars import Float, Int, bits
from harness.world.structs import Layout
from harness.world.symbolic.strings import SymbolicBytes
from harness.world.symbolic.worlds import SymbolicWorlds

from .random_layouts import random_world
from .test_symbolic_worlds import all_bytes, model_within


class RandomPort:
    """Reads and writes a world at random, with the numbers that it has read as its operands. It logs all it sees."""

    def __init__(self, seed, bound_world, world):
        self.random = Random(seed)
        self.fields = bound_world.fields
        self.world = world
        self.log = []
        self.numbers = [0, 1, 2]
        self.seen = {}

    def run(self, count):
        for _ in range(count):
            try:
                self.member(self.world, self.fields)
            except (DoesNotFit, IndexError) as error:
                self.log.append(type(error).__name__)
        return self.log

    def number(self, count):
        """Returns an operand that is mostly from 0 up to `count`."""
        number = self.random.choice(self.numbers)
        return self.random.choice([number % count, number % count, number % count, number % count - 1, number])

    def member(self, holder, fields):
        name = self.random.choice(list(fields))
        self.use(fields[name].type, getattr(holder, name), lambda value: setattr(holder, name, value))

    def use(self, type, value, store):
        alike = self.seen.setdefault(type.name if isinstance(type, Int | Float | chars | flags) else type, [])
        if alike and not isinstance(type, Counted) and self.random.random() < 0.25:
            other = self.random.choice(alike)
            self.log.append(bool(value == other) if type.parts == () or isinstance(type, Layout) else None)
            store(other)
            return
        alike.append(value)
        match type:
            case Int() | bits():
                self.numbers.append(value)
                self.log.append(value)
                if self.random.random() < 0.5:
                    store(0)  # An ordinary view may leave zeros when it refuses a value.
                    store(self.number(type.high + 1))
            case Float():
                self.log.append(value)
                store(self.random.choice([self.number(100), value * 2, *self.seen.get("f64", [0.25])]))
            case Pointer():
                self.log.append(address_of(value))
                if value is not None and not isinstance(value, Foreign):
                    self.use(type.target, value, lambda _: store(None))
            case Layout():
                self.use_struct(type, value, store)
            case Array() | Counted():
                self.use_row(getattr(type, "items", type), value)
            case flags():
                self.use_flags(value, 8 * type.size)
            case chars():
                self.use_text(value, store)
            case _:
                self.log += value
                store(value[::-1])

    def use_struct(self, type, view, store):
        roll = self.random.random()
        if roll < 0.05:
            view.clear()
        elif roll < 0.15:
            copied = copy.copy(view)
            self.member(copied, type.fields)
            view.overwrite(copied)
        else:
            self.member(view, type.fields)

    def use_row(self, type, view):
        roll = self.random.random()
        if roll < 0.8 or not isinstance(type.element, Int):
            index = self.number(type.length)
            self.use(type.element, view[index], lambda value: view.__setitem__(index, value))
        elif roll < 0.9:
            start = self.number(type.length)
            self.log += [*view, *view[start : start + 2], len(view), 1 in view]
        else:
            view[::2] = view[::2][::-1]

    def use_flags(self, view, count):
        self.log.append(self.number(count) in view)
        self.random.choice([view.add, view.discard])(self.number(count))
        if self.random.random() < 0.2:
            self.log += [len(view), *view]

    def use_text(self, text, store):
        observations = [
            lambda: [len(text)],
            lambda: [text == b"ab", text != b"", text.startswith((b"a", b"bc")), text[:1] == b"b"],
            lambda: [text[self.number(3)]],
            lambda: [*text, text.endswith(b"b"), b"b" in text, text + b"!"],
            lambda: [text.upper(), text.lower(), text.find(b"b"), text.find(text[:1])],
            lambda: [text.decode("latin-1").upper() == "AB", text.decode("latin-1")[1:].startswith("c")],
            lambda: [text.strip(), *text.decode("latin-1")],
        ]
        self.log += self.random.choice(observations)()
        store(self.random.choice([b"x" + text, text[1:], b"hey"]))


def evaluated(entry, evaluation):
    """Returns a logged value as it is in one world, in a form that can be compared even if it is a NaN."""
    if isinstance(entry, Symbolic):
        return evaluation(entry.term)
    if isinstance(entry, SymbolicFloat | EeFloat):
        return evaluation(term_of(entry.bits))
    if isinstance(entry, SymbolicBytes):
        return bytes(evaluated(cell, evaluation) for cell in entry.cells)[: evaluated(entry.size, evaluation)]
    return struct.unpack("<Q", struct.pack("<d", entry))[0] if isinstance(entry, float) else entry


def changed_paths(bound, before, after):
    objects = zip(Names(bound, before).blocks, before.objects, strict=True)
    pairs = [(named, before.image[placed.part], after[placed.part]) for named, placed in objects]
    return {path for named, old, new in pairs for path, _, _ in changed_leaves(named.name, named.type, old, new)}


@pytest.mark.parametrize("seed", range(40))
def test_random_operations_give_the_same_in_every_world_of_the_path(seed):
    bound = random_world(seed)
    world = SymbolicWorlds(bound).make(Tape(seed))
    with Path() as path:
        world.begin()
        memory = world.memory()
        log = RandomPort(seed, bound, memory.world).run(30)
        changes = {name: (change.before(), change.after) for name, change in memory.changes().items()}
        final = [term_of(piece) for piece in all_bytes(world, memory)]
    conditions = [decision.condition for decision in path.decisions] + world.constraints
    assert bytes(map(Evaluation(world.values), final)) == memory.concrete.freeze().image
    for model in (world.values, model_within(Random(seed), world, final, conditions)):
        image = bound.generate(Tape(0, world.choices_for(model)))
        view = bound.open(image)
        expected = RandomPort(seed, bound, view).run(30)
        after = view._world_memory.freeze().image
        evaluation = Evaluation(model)
        assert [evaluated(entry, evaluation) for entry in log] == [evaluated(entry, evaluation) for entry in expected]
        assert bytes(map(evaluation, final)) == after
        changed = {name for name, (old, new) in changes.items() if evaluation(term_of(old)) != evaluation(term_of(new))}
        assert changed == changed_paths(bound, image, after)
