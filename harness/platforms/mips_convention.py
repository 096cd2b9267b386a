"""o32, the calling convention of the compilers for the N64 and the PS1.

The arguments are laid out as the members of a struct would be, each in whole words. The first four words travel in a0
to a3, and the caller reserves their room on the stack all the same. So a float takes up an integer register even when
it travels in a float register, and it does so only if nothing but floats comes before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from .convention import Aggregate, AggregatePlace, AggregateRules, Convention, Kind, Signature, Slot, numbered

_Place = TypeVar("_Place", bound=Slot | AggregatePlace)


@dataclass(frozen=True)
class O32Convention(Convention):
    """A convention in which `floats` are the registers of the leading arguments, for as long as those are floats."""

    float_registers: Literal[16, 32] | None = None
    """How many float registers of 64 bits the code is written for: 32 if it runs with Status.FR set, and otherwise 16.

    With None, the machine tells that from the code.
    """

    def slots(self, kinds: Sequence[Kind]) -> list[Slot]:
        return self._with_leading_floats(kinds, Convention.slots(self._without_fpu(), kinds))

    def signature(self, parameters: Sequence[Kind | Aggregate], result: Kind | Aggregate | None = None) -> Signature:
        if isinstance(result, Aggregate):
            # Even a struct of one member is returned in memory. Its pointer comes first, so no float is leading.
            return Convention.signature(self._without_fpu(), parameters, replace(result, members=2))
        in_words = Convention.signature(self._without_fpu(), parameters)
        arguments = self._with_leading_floats(parameters, in_words.arguments)
        return replace(in_words, arguments=arguments, result=self.result(result) if result else None)

    def _without_fpu(self) -> Convention:
        return replace(self, floats=())

    def _with_leading_floats(self, kinds: Sequence[Kind | Aggregate], places: list[_Place]) -> list[_Place | Slot]:
        moved: list[_Place | Slot] = [*places]
        for index, (kind, register) in enumerate(zip(kinds, self.floats, strict=False)):
            if isinstance(kind, Aggregate) or not self.uses_float_register(kind):
                break
            moved[index] = (register,)
        return moved


O32_SOFT = O32Convention(
    integers=numbered("a", 0, 3),
    results=("v0", "v1"),
    preserved=(*numbered("s", 0, 7), "fp", "gp"),
    link="ra",
    align_pairs=True,
    home=16,
    aggregates=AggregateRules(one_member_results=True),
)
"""o32 with no FPU: floats travel as integers."""

O32 = replace(
    O32_SOFT,
    preserved=(*O32_SOFT.preserved, *numbered("f", 20, 30)[::2], "fpmode"),
    floats=("f12", "f14"),
    float_result="f0",
    doubles_as_floats=True,
)
"""o32 with an FPU. A float register has 64 bits here, so f12 stands also for what code with 16 of them calls f13.

The register "fpmode" is the part of the FPU's status register that has the rounding mode and the enabled exceptions.
"""
