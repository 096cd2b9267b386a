"""Likely random number generators, told by their well-known constants."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .explore import Explorer
from .model import Slot
from .trials import Trial

MULTIPLIERS = {
    1103515245: "ANSI C's rand",
    214013: "Microsoft's generator",
    22695477: "Borland's generator",
    1664525: "the generator of Numerical Recipes",
    69069: "Marsaglia's generator",
    134775813: "Turbo Pascal's generator",
    1566083941: "Waterman's generator",
    1812433253: "the Mersenne Twister's seeding",
    6364136223846793005: "newlib's rand",
}
CONSTANTS = {multiplier & 0xFFFF_FFFF: name for multiplier, name in MULTIPLIERS.items()} | dict.fromkeys(
    (0x9908B0DF, 0x9D2C5680, 0xEFC60000), "the Mersenne Twister"
)


@dataclass(frozen=True)
class Generator:
    site: int
    """The instruction that gave it away."""
    evidence: str


def by_constant(trials: Iterable[Trial], factors: Iterable[tuple[int, int]]) -> Iterator[Generator]:
    """From the words that were loaded, and from what registers held at each multiplication."""
    loads = {(a.site, a.value) for trial in trials for a in trial.accesses if not a.store and a.size >= 4}
    for site, value in sorted({*loads, *factors}):
        if name := CONSTANTS.get(value & 0xFFFF_FFFF):
            yield Generator(site, f"{value & 0xFFFF_FFFF:#x} is a constant of {name}")


def by_state(explorer: Explorer, trials: Iterable[Trial]) -> Iterator[Generator]:
    """From how a word changes, which also finds a multiplication that is written as shifts. Marks the state."""
    steps: dict[tuple[Slot, int], set[tuple[int, int]]] = {}
    for trial in trials:
        loaded: dict[int, int] = {}
        for touch in explorer.touches(trial):
            site, address, size, value, store, _ = touch.access
            if not store:
                loaded[address] = value
            elif size >= 4 and touch.slot and address in loaded:
                steps.setdefault((touch.slot, site), set()).add((loaded.pop(address), value))
    for (slot, site), pairs in steps.items():
        for multiplier, name in MULTIPLIERS.items():
            for draws in range(1, 5):  # a compiler folds inlined draws into one
                increments = {(new - old * multiplier**draws) % (1 << 8 * slot.size) for old, new in pairs}
                if len(pairs) < 3 or len(increments) > 1:
                    continue
                slot.is_rng_state, slot.bounded = True, False
                whole = multiplier < 1 << 8 * slot.size and draws == 1
                formula = f"state * {multiplier} + {increments.pop()}" if whole else f"a product with {multiplier}"
                yield Generator(site, f"its state becomes {formula}, as in {name}")
