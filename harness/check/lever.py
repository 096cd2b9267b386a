"""Steering a comparison by one of a world's choices, with all the others held."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..numbers import s32
from ..world.pick import Choice
from .guesses import exact_guesses, next_guess, solve

_MOST_STEPS = 48


@dataclass(eq=False)
class Probe:
    choices: list[Choice]
    compared: dict[int, list[tuple[int, int]]]
    """The first few pairs of values that each site compared."""

    def gap(self, site: int, occurrence: int) -> int | None:
        pairs = self.compared.get(site, ())
        if occurrence >= len(pairs):
            return None
        a, b = pairs[occurrence]
        return s32(a - b) if a == s32(a) and b == s32(b) else a - b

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

    def steer(self, nudged: int, site: int, occurrence: int, want: int, *, urgent: bool) -> bool:
        """Look for a value at which the comparison's sides differ by `want`. The value `nudged` has moved it."""
        low, high, start = choice = self.base.choices[self.index]

        def error_at(value: int) -> int | None:
            probe = self.at(value)
            gap = probe.gap(site, occurrence) if probe else None
            return None if gap is None else gap - want

        error, nudged_error = error_at(start) or 0, error_at(nudged) or 0
        guesses = exact_guesses(choice, nudged, error, nudged_error, self.base.compared[site][occurrence], want)
        if 0 in map(error_at, guesses):
            return True
        stride = abs(nudged_error - error) if abs(nudged - start) == 1 else 0
        for step in range(_MOST_STEPS):
            errors = {value: each for value in self._probes if (each := error_at(value)) is not None}
            best = min(errors, key=lambda value: abs(errors[value]))
            if errors[best] == 0:
                return True
            if abs(errors[best]) < stride:
                beside = [each for value in (best - 1, best + 1) if (each := error_at(value)) is not None]
                if 0 in beside:
                    return True
                if any(abs(abs(each - errors[best]) - stride) <= 1 for each in beside):
                    if occurrence == 0:
                        self.oversteps[site, want] = Overstep(self.at(best) or self.base, self.index, stride)
                    break
            guess = next_guess(errors, step)
            if guess is None or (guess := max(low, min(high, guess))) in self._probes:
                break
            self.at(guess)
        return urgent and 0 in map(error_at, self._generator_states(error_at))

    def _generator_states(self, error_at: Callable[[int], int | None]) -> Iterator[int]:
        """A congruential generator's output is linear in the part of its state that it is taken from."""
        low, start, error = self._low, self._start, error_at(self._start) or 0
        for shift in (16, 8, 24) if self._high - low >= 1 << 31 else ():
            yield (moved := low + (start + (1 << shift) - low) % (1 << 32))
            slope = (error_at(moved) or error) - error
            steps = (solve(slope, -error, 1 << bits) for bits in (16, 15, 8))
            yield from (low + (start + (n << shift) - low) % (1 << 32) for n in steps if n)

    def flip_bits(self, site: int, want: int) -> None:
        """In a packed word, some bits may guard a comparison of the others. Steer it by those that keep to it."""
        gap = start = self.base.gap(site, 0) or 0
        mask = 0
        for bit in (1 << n for n in range((self._high - self._low).bit_length())):
            probe = self.at(self._start ^ bit)
            flipped = probe.gap(site, 0) if probe else None
            move = 0 if flipped is None else flipped - start
            if move and (want - gap) // abs(move) % 2:
                gap, mask = gap + move, mask | bit
        if gap == want:
            self.at(self._start ^ mask)
