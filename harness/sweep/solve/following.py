"""Follows worlds on both sides, and makes the worlds that the solver's models describe."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ...check.solve.budget import Meter
from ...check.solve.course import Assumed, FollowedWorld
from ...check.solve.goals import is_edge
from ...check.solve.junk import junk_values
from ...check.world_id import WorldId
from ...machine.base import TAKEN
from ...machine.lift.lifter import Lifter
from ...machine.lift.operations import BY_NAME
from ...machine.lift.records import Concern
from ...support.errors import HaltKind
from ...symbolic import Decision, Evaluation, Path, Term, flaw, term_of, terms, variables
from ..bench import REBUILT_SITES, Bench, tagged
from ..differences import differences
from ..inputs import Input
from ..record import Record
from ..shape import Use
from ..side import ORIGINAL, TRAPS, FunctionSide
from ..territory import ARENA, STUBS, USUAL_LEFTOVERS
from ..world import DemandWorld
from .addresses import Addresses
from .mending import Mender
from .twin import DEEPEST_TERM, Twin
from .variables import InputVariables

_WORK_FOR_A_WORLD = 1.0
_WORK_FOR_A_STEP = 0.04
_WORK_FOR_AN_OPERATION = 0.015
_ALIGNMENT = 16


def _lifter_for(side: FunctionSide) -> Lifter:
    image = side.program.image
    routines: dict[str, int] = {}
    # A door lies in no section, and is of use only if there is nothing else.
    for name, symbol in sorted(side.routines_named(BY_NAME), key=lambda each: not image.section_at(each[1].start)):
        if symbol.start not in side.machine.hooks:
            routines.setdefault(name, image.entry(symbol))
    return Lifter(side.machine, routines)


def _outcome(run: FollowedWorld[DemandWorld], values: Mapping[str, int]) -> list[int]:
    """Return which of a run's conditions hold with these values, as far as its path is still taken."""
    holds = Evaluation(defaultdict(int, values))
    taken = next((n for n, each in enumerate(run.decisions) if not holds(each.condition)), len(run.decisions))
    found = [taken, *(holds(each.condition) for each in run.directions if each.position <= taken)]
    return [*found, holds(run.difference)] if taken == len(run.decisions) else found


def _leave_out_large_terms(run: FollowedWorld[DemandWorld]) -> None:
    """Cut a run short where its formulas grow so deep that merely simplifying a query would outlast the budget."""

    for position, condition in enumerate([*(each.condition for each in run.decisions), run.difference]):
        if condition.depth > DEEPEST_TERM:
            run.decisions = run.decisions[:position]
            run.directions = [each for each in run.directions if each.position < position]
            run.difference = terms.FALSE
            run.flaws.append("the formulas grew too large")
            return


class PairCourse:
    """Follows both versions of a function on one path. It is a `check.solve.course.Following`."""

    with_port = True
    is_widened = False

    def __init__(self, bench: Bench, mender: Mender, meter: Meter) -> None:
        self._bench = bench
        self._mender = mender
        self._meter = meter
        self._shape = bench.study.shape
        self.lifters = [_lifter_for(side) for side in bench.sides]
        self.inputs: dict[str, Input] = {}
        """The input that each variable stands for."""
        self.with_unsure = True
        """Whether to look for differences in what may not matter. One is enough to rule out an equal verdict."""

    def close(self) -> None:
        """Let go of the machines' memory."""
        for lifter in self.lifters:
            lifter.close()

    # Worlds.

    def start(self, choices: tuple[int, ...]) -> DemandWorld:
        """Return a world that the bench keeps."""
        return self._bench.world(WorldId(choices=choices))

    def steered(self, run: FollowedWorld[DemandWorld], model: Mapping[str, int]) -> DemandWorld:
        """Make the world in which a run's variables have the model's values, as far as a game could have it."""
        values = {**run.values, **model}
        for name, before in run.values.items():
            if values[name] != before and name in self.inputs and self._is_address(values[name]):
                self._send_home(run, values, name)
        tested = {self.inputs.get(name) for name in variables(*(each.condition for each in run.decisions))}
        given = {self.inputs[name]: values[name] for name in run.values if name in self.inputs}
        return self._mender.mended(run.world.with_values(given), tested)

    def _is_address(self, value: int) -> bool:
        return value in ARENA or self._bench.function.pair.place(value) is not None

    def _send_home(self, run: FollowedWorld[DemandWorld], values: dict[str, int], name: str) -> None:
        """Point a pointer that the solver has moved at its own object, unless the model needs it to be elsewhere.

        The solver likes the ends of ranges, and would put objects over each other for no reason.
        """
        home = run.values[name]
        if home not in ARENA:
            home = self._shape.target(self.inputs[name], Use.POINTER)
        wanted = _outcome(run, values)
        for candidate in dict.fromkeys((home, home & -_ALIGNMENT | values[name] % _ALIGNMENT)):
            if candidate != values[name] and _outcome(run, {**values, name: candidate}) == wanted:
                values[name] = candidate
                return

    # Following.

    def follow(self, world: DemandWorld) -> FollowedWorld[DemandWorld]:
        """Run a world on symbolic numbers: the original, and then the rebuilt code unless the original has stopped."""
        run = FollowedWorld(world)
        inputs = InputVariables(self._bench.function, self._shape)
        with Path() as path:
            records = []
            for side in self._bench.sides:
                records.append(self._follow_side(side, run, inputs, path))
                if records[-1].stop:
                    break
            else:
                run.difference = self._difference(run, *records)
        run.decisions = path.decisions
        run.flaws = path.flaws
        _leave_out_large_terms(run)
        run.summaries = path.summaries
        run.values |= inputs.values
        self.inputs |= inputs.inputs
        self._meter.used += _WORK_FOR_A_WORLD + _WORK_FOR_AN_OPERATION * path.work
        return run

    def _follow_side(
        self, side: FunctionSide, run: FollowedWorld[DemandWorld], inputs: InputVariables, path: Path
    ) -> Record:
        addresses = Addresses(side, self._shape, inputs, self._bench.study.homed_sites[side.number])
        twin = Twin(side, self.lifters[side.number], inputs, addresses)
        first = len(path.decisions)
        record = side.run(run.world, companion=twin)
        follower = twin.follower
        self._meter.used += _WORK_FOR_A_STEP * twin.steps
        path.decisions[first:] = [self._renamed(side, each) for each in path.decisions[first:]]
        run.directions += [
            each._replace(edge=tagged(each.edge, side.number))
            for each in follower.directions
            if side.is_own(each.edge[0])
        ]
        run.values |= junk_values(follower.junk, USUAL_LEFTOVERS)
        is_excluded = side.number == ORIGINAL and (addresses.is_impossible or record.impossible == TRAPS)
        if record.stop and not is_excluded and not addresses.is_impossible:
            flaw(f"{'the rebuilt code' if side.number else 'the original'} {record.stop.cause}")
        if record.stop and record.stop.kind is HaltKind.BAD_JUMP and path.decisions[first:]:
            # Other targets would be just as bad, one after the other.
            path.decisions[-1] = path.decisions[-1]._replace(site=Assumed("a jump leads to code"))
        return record

    def _renamed(self, side: FunctionSide, decision: Decision) -> Decision:
        """Give a decision the site that an exploration of both sides is to know it by."""
        site = decision.site
        if isinstance(site, Concern):
            return decision._replace(site=site._replace(pointer=site.pointer + side.number * REBUILT_SITES))
        if not is_edge(site):
            return decision
        if site[1] > TAKEN and side.machine.platform.code_address(site[1]) in STUBS:
            return decision._replace(site=Assumed("a pointer to a function leads to one that is skipped"))
        if self._bench.counts(side.number, site):
            return decision._replace(site=tagged(site, side.number))
        return decision._replace(site=Concern(site[0] + side.number * REBUILT_SITES, "a helper"))

    def _difference(self, run: FollowedWorld[DemandWorld], original: Record, rebuilt: Record) -> Term:
        bench = self._bench
        frames = bench.sides[0].frame, bench.sides[1].frame
        conditions = [
            terms.differ(term_of(each.ours), term_of(each.theirs))
            for each in differences(bench.function, frames, original, rebuilt)
            if each.is_sure or self.with_unsure
        ]
        difference = terms.any_of(conditions)
        # So far, the run's values are those of the variables for what nothing has set. No world can choose those.
        unset = {
            each: terms.constant(run.values[name]) for name, each in variables(difference).items() if name in run.values
        }
        if unset:
            flaw("what is compared depends on a local or a register that nothing has set")
            difference = terms.substitute(difference, unset)
        return difference
