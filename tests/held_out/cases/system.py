"""The hooks and the compiler's helpers that the cases share."""

from harness import Calls, World, at, drawn, s32, skipped, u32

from ..ports import system

DIVIDE = "__divsi3"
DIVIDE_UNSIGNED = "__udivsi3"
REMAINDER = "__aeabi_idivmod"
REMAINDER_UNSIGNED = "__aeabi_uidivmod"


class Seeded(World):
    seed = at("gSeed", u32)


class RandomCalls(Calls[Seeded]):
    @drawn("Random", returns=u32)
    def random(self) -> int:
        return system.random(self.world)


class SoundCalls(Calls[World]):
    @skipped("PlaySound", sound=s32)
    def play_sound(self, sound: int) -> None: ...
