"""Steering a comparison by a choice of a world, with the others held."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...numbers import s32, u32
from ...world.pick import Choice
from .guesses import exact_guesses, next_guess, solve, solve_xor

_MOST_STEPS = 48


def _gap(a: int, b: int) -> int:
    return s32(a - b) if a == s32(a) and b == s32(b) else a - b


@dataclass(eq=False)
class Probe:
    choices: list[Choice]
    compared: dict[int, list[tuple[int, int]]]
    """The first few pairs of values that each site compared."""

    def gap(self, site: int, occurrence: int) -> int | None:
        pairs = self.compared.get(site, ())
        return _gap(*pairs[occurrence]) if occurrence < len(pairs) else None

    @property
    def values(self) -> list[int]:
        return [choice.value for choice in self.choices]

    def changing(self, index: int, value: int) -> list[int]:
        values = self.values
        values[index] = value
        return values


class Overstep(NamedTuple):
    """The nearest that a choice comes to a goal, which falls between two of its steps."""

    nearest: Probe
    choice: int
    stride: int


class Lever:
    """Each value is run once, however many goals ask for it."""

    def __init__(self, run: Callable[[Sequence[int]], Probe | None], base: Probe, index: int) -> None:
        self._run, self.base, self.index = run, base, index
        self._low, self._high, self._start = base.choices[index]
        self._probes: dict[int, Probe | None] = {self._start: base}
        self.oversteps: dict[tuple[int, int], Overstep] = {}
        """By site and goal."""

    def at(self, value: int) -> Probe | None:
        if value not in self._probes and self._low <= value <= self._high:
            self._probes[value] = self._run(self.base.changing(self.index, value))
        return self._probes.get(value)

    def steer(self, nudged: int, site: int, occurrence: int, want: int, *, urgent: bool) -> Probe | None:
        """Look for a value at which the comparison's sides differ by `want`. The value `nudged` has moved it."""
        low, high, start = choice = self.base.choices[self.index]

        def error_at(value: int) -> int | None:
            probe = self.at(value)
            gap = probe.gap(site, occurrence) if probe else None
            return None if gap is None else gap - want

        def first_hit(values: Iterable[int]) -> Probe | None:
            return next((self.at(value) for value in values if error_at(value) == 0), None)

        error, nudged_error = error_at(start) or 0, error_at(nudged) or 0
        guesses = exact_guesses(choice, nudged, error, nudged_error, self.base.compared[site][occurrence], want)
        if hit := first_hit(guesses):
            return hit
        stride = abs(nudged_error - error) if abs(nudged - start) == 1 else 0
        for step in range(_MOST_STEPS):
            errors = {value: each for value in self._probes if (each := error_at(value)) is not None}
            best = min(errors, key=lambda value: abs(errors[value]))
            if errors[best] == 0:
                return self.at(best)
            if abs(errors[best]) < stride:
                if hit := first_hit((best - 1, best + 1)):
                    return hit
                beside = [each for value in (best - 1, best + 1) if (each := error_at(value)) is not None]
                if any(abs(abs(each - errors[best]) - stride) <= 1 for each in beside):
                    if occurrence == 0:
                        self.oversteps[site, want] = Overstep(self.at(best) or self.base, self.index, stride)
                    break
            guess = next_guess(errors, step)
            if guess is None or (guess := max(low, min(high, guess))) in self._probes:
                break
            self.at(guess)
        return first_hit(self._generator_states(error_at)) if urgent else None

    def _generator_states(self, error_at: Callable[[int], int | None]) -> Iterator[int]:
        """A congruential generator's output is linear in the part of its state that it is taken from."""
        low, start, error = self._low, self._start, error_at(self._start) or 0
        for shift in (16, 8, 24) if self._high - low >= 1 << 31 else ():
            yield (moved := low + (start + (1 << shift) - low) % (1 << 32))
            slope = (error_at(moved) or error) - error
            steps = (solve(slope, -error, 1 << bits) for bits in (16, 15, 8))
            yield from (low + (start + (n << shift) - low) % (1 << 32) for n in steps if n)

    def bit_flips(self, site: int) -> Iterator[tuple[int, tuple[int, int]]]:
        """Each bit whose flipping moves a site's first comparison, and the values that are then compared."""
        for bit in (1 << n for n in range((self._high - self._low).bit_length())):
            probe = self.at(self.flipped(self._start, bit))
            if probe and probe.gap(site, 0) not in (None, self.base.gap(site, 0)):
                yield bit, probe.compared[site][0]

    def flipped(self, value: int, bit: int) -> int:
        """In a signed range, the top bit is the sign."""
        return value ^ bit if self._low <= value ^ bit <= self._high else value ^ -bit


def by_bits(levers: Sequence[Lever], site: int, want: int) -> list[int] | None:
    """The choices that reach a goal if its number is put together from their bits, as a packed field is."""
    base = levers[0].base
    gap = base.gap(site, 0) or 0
    values, left = base.values, want - gap
    moves = [(_gap(*pair) - gap, lever, bit) for lever in levers for bit, pair in lever.bit_flips(site)]
    for move, lever, bit in sorted(moves, key=lambda each: abs(each[0])):
        if left // abs(move) % 2:
            values[lever.index], left = lever.flipped(values[lever.index], bit), left - move
    return None if s32(left) else values


def by_xor(levers: Sequence[Lever], site: int, want: int) -> list[int] | None:
    """The same if one side is made by shifts and exclusive ors, as in a xorshift generator or a CRC."""
    base = levers[0].base
    a, b = base.compared[site][0]
    for side, needed in ((0, b + want), (1, a - want)):
        flips = [(lever, bit, pair) for lever in levers for bit, pair in lever.bit_flips(site)]
        flips = [flip for flip in flips if flip[2][1 - side] == (a, b)[1 - side]]
        chosen = solve_xor([u32(pair[side] ^ (a, b)[side]) for _, _, pair in flips], u32(needed ^ (a, b)[side]))
        if chosen:
            values = base.values
            for lever, bit, _ in (flips[n] for n in chosen):
                values[lever.index] = lever.flipped(values[lever.index], bit)
            return values
    return None
