"""Symbolic worlds: their variables, their decisions, and the way back from a model to a tape."""

from random import Random

import pytest

from harness.symbolic import Evaluation, Path, term_of, value_of, variables
from harness.world.pick import Pick, Tape
from harness.world.symbolic.worlds import SymbolicWorlds

from .random_layouts import random_world


def all_bytes(world):
    """Reads every byte of a world, in the order of its image."""
    memory = world.memory()
    pieces = [piece for name in memory.bound_world.fields for piece in memory.field_bytes(name)]
    return pieces + memory.load_bytes(world.image.outline.arena.start, len(world.image.heap))


def model_within(random, world, terms, conditions):
    """Changes as many variables as it can at random, while the conditions hold."""
    model = dict(world.values)
    uses = [(condition, variables(condition)) for condition in conditions]
    for name, term in variables(*terms).items():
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
        terms = [term_of(piece) for piece in pieces]
        assert bytes(map(Evaluation(world.values), terms)) == world.image.image
        conditions = [decision.condition for decision in path.decisions] + world.constraints
        model = model_within(Random(turn), world, terms, conditions)
        assert model != world.values
        assert bound.generate(Tape(0, world.choices_for(model))).image == bytes(map(Evaluation(model), terms))
        world = world.steered(model)
