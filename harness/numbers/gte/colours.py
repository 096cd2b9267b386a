"""The GTE's commands on colours. Each leaves its colour in `rgb2`, and moves the earlier ones to `rgb1` and `rgb0`.

`sf` and `lm` are as in `geometry`. A command whose name ends in t does for three inputs what its fellow does for one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .registers import Registers
from .stages import LANES, ONE, Stages, command


def _plain(stages: Stages) -> None:
    """Take the light as it is."""
    stages.push_colour()


def _tinted(stages: Stages) -> list[int]:
    """Return the sums of the input colour under the light in IR1 to IR3."""
    return [stages.registers.rgbc[index] * light * 16 for index, light in enumerate(stages.vector())]


def _tint(stages: Stages) -> None:
    stages.set_vector(_tinted(stages))
    stages.push_colour()


def _fade(stages: Stages, totals: Sequence[int]) -> None:
    """Move a colour towards the far colour, as far as IR0 says."""
    registers = stages.registers
    faded = []
    for index, (lane, total) in enumerate(zip(LANES, totals, strict=True)):
        distance = stages.narrowed(lane, stages.scaled(lane, registers.fc[index] * ONE - total))
        faded.append(distance * registers.ir[0] + total)
    stages.set_vector(faded)
    stages.push_colour()


def _tint_and_fade(stages: Stages) -> None:
    _fade(stages, _tinted(stages))


def _add_lights(stages: Stages) -> None:
    """Turn the strengths of the three lights, in IR1 to IR3, into one colour."""
    stages.set_vector(stages.product(stages.registers.lcm, stages.vector(), stages.registers.bk))


def _light(registers: Registers, count: int, finish: Callable[[Stages], None], sf: int, lm: int) -> None:
    with command(registers, sf, lm) as stages:
        for normal in (registers.v0, registers.v1, registers.v2)[:count]:
            stages.set_vector(stages.product(registers.llm, normal))
            _add_lights(stages)
            finish(stages)


def ncs(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Find the light that falls on the normal `v0`."""
    _light(registers, 1, _plain, sf, lm)


def nct(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Do as `ncs` does for `v0`, `v1` and `v2`."""
    _light(registers, 3, _plain, sf, lm)


def nccs(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Light the colour `rgbc` by the normal `v0`."""
    _light(registers, 1, _tint, sf, lm)


def ncct(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Do as `nccs` does for `v0`, `v1` and `v2`."""
    _light(registers, 3, _tint, sf, lm)


def ncds(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Light the colour `rgbc` by the normal `v0`, and fade it towards the far colour."""
    _light(registers, 1, _tint_and_fade, sf, lm)


def ncdt(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Do as `ncds` does for `v0`, `v1` and `v2`."""
    _light(registers, 3, _tint_and_fade, sf, lm)


def cc(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Light the colour `rgbc` by three lights whose strengths are IR1 to IR3."""
    with command(registers, sf, lm) as stages:
        _add_lights(stages)
        _tint(stages)


def cdp(registers: Registers, sf: int = 1, lm: int = 1) -> None:
    """Do as `cc` does, and fade the colour towards the far colour."""
    with command(registers, sf, lm) as stages:
        _add_lights(stages)
        _tint_and_fade(stages)


def dcpl(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Multiply the colour `rgbc` by IR1 to IR3, and fade it towards the far colour."""
    with command(registers, sf, lm) as stages:
        _tint_and_fade(stages)


def dpcs(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Fade the colour `rgbc` towards the far colour."""
    with command(registers, sf, lm) as stages:
        _fade(stages, [registers.rgbc[index] << 16 for index in range(3)])


def dpct(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Fade the colours `rgb0`, `rgb1` and `rgb2` towards the far colour."""
    with command(registers, sf, lm) as stages:
        for _ in range(3):
            _fade(stages, [registers.rgb0[index] << 16 for index in range(3)])


def intpl(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Fade the vector in IR1 to IR3 towards the far colour."""
    with command(registers, sf, lm) as stages:
        _fade(stages, [part * ONE for part in stages.vector()])


def gpf(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Multiply IR1 to IR3 by IR0."""
    with command(registers, sf, lm) as stages:
        stages.set_vector([part * registers.ir[0] for part in stages.vector()])
        stages.push_colour()


def gpl(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Multiply IR1 to IR3 by IR0, and add MAC1 to MAC3."""
    with command(registers, sf, lm) as stages:
        bases = [registers.mac[lane] << stages.shift for lane in LANES]
        stages.set_vector([base + part * registers.ir[0] for base, part in zip(bases, stages.vector(), strict=True)])
        stages.push_colour()
