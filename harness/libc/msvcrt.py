"""Ready-made hooks for the generator in Microsoft's C runtime, which MinGW's programs use too."""

from __future__ import annotations

from typing import Any

from ..hooks import Call
from ..numbers import u32
from ..world.scalars import s32
from ..world.scalars import u32 as u32_field

_MULTIPLIER, _INCREMENT = 214013, 2531011
_RAND_MAX = 0x7FFF


def _check_state(world: Any, state: str) -> None:
    if not hasattr(world, state):
        raise AttributeError(f"to call rand, give the world the field {state} = given(u32)")


class CrtRand(Call):
    """The runtime's `rand`, be it imported or linked in. Each call is logged as a draw, and the port calls `rand()`.

    The real one keeps its state in the thread's own data, which is not modelled. So it is skipped, and the state is in
    the field of the world that `state` names.
    """

    is_draw = True

    def __init__(self, routine: str | int = "rand", *, state: str = "rand_seed", name: str = "rand") -> None:
        def draw(world: Any) -> int:
            _check_state(world, state)
            seed = u32(getattr(world, state) * _MULTIPLIER + _INCREMENT)
            setattr(world, state, seed)
            return seed >> 16 & _RAND_MAX

        super().__init__(routine, returns=s32, answer=draw, name=name)

    @property
    def compares_fields(self) -> bool:
        """It is known to read none of the game's memory."""
        return False


class CrtSrand(Call):
    """The runtime's `srand`, which sets the state of a `CrtRand`. The port calls `srand(seed)`."""

    def __init__(self, routine: str | int = "srand", *, state: str = "rand_seed", name: str = "srand") -> None:
        def set_seed(world: Any, seed: int) -> None:
            _check_state(world, state)
            setattr(world, state, seed)

        super().__init__(routine, seed=u32_field, answer=set_seed, name=name)

    @property
    def compares_fields(self) -> bool:
        """It is known to read none of the game's memory."""
        return False
