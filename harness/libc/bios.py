"""Ready-made hooks for the C library in the PS1's BIOS.

Its functions on memory, strings and numbers need none, because the machine runs them. These are for the rest.
"""

from __future__ import annotations

from typing import Protocol, TypeVar

from ..declare.calls import Calls
from ..declare.params import unused
from ..hooks import Allocator, Call, Free, Rng
from ..numbers import u32
from ..world.scalars import s32
from .hook import Libc

W = TypeVar("W", covariant=True)

_FOR_DEBUGGING = "the BIOS prints only to a debugger"
_LIBC = Libc()


class _HasSeed(Protocol):
    rand_seed: int


def _next_random(world: _HasSeed) -> int:
    if not hasattr(world, "rand_seed"):
        raise AttributeError('to call rand, give the world the field rand_seed = at("bios_rand_seed", u32)')
    world.rand_seed = u32(world.rand_seed * 0x41C6_4E6D + 12345)
    return world.rand_seed >> 16 & 0x7FFF


def _set_seed(world: _HasSeed, calls: object, seed: int) -> None:
    world.rand_seed = u32(seed)


class Bios(Calls[W]):
    """The hooks for the PS1's BIOS. Pass the class as a case's `hooks`, or inherit from it to add your own.

    For `rand` and `srand`, the world needs the field `rand_seed = at("bios_rand_seed", u32)`.
    """

    rand = Rng("bios_rand", returns=s32, port=_next_random)
    srand = Call("bios_srand", seed=s32, port=_set_seed)
    malloc = Allocator("bios_malloc")
    free = Free("bios_free")
    calloc = _LIBC.function("bios_calloc", "calloc")
    realloc = _LIBC.function("bios_realloc", "realloc")
    printf = Call("bios_printf", pattern=unused, unlogged=_FOR_DEBUGGING)
    puts = Call("bios_puts", text=unused, unlogged=_FOR_DEBUGGING)
    putchar = Call("bios_putchar", character=unused, unlogged=_FOR_DEBUGGING)
