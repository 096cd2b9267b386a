"""What a case knows of its hooks. The kinds of hook are in `harness.hooks` and `harness.libc`."""

from __future__ import annotations

from ..platforms.convention import Convention


class Hook:
    """What all hooks have in common."""

    is_draw = False
    """Whether its events are draws from a random number generator."""
    skips = True
    """Whether the original's routine is left unrun."""
    unlogged = ""
    """The reason why its calls are not compared. It is empty if they are."""
    reads_no_fields = ""
    """The reason why the world's fields are not compared at each of its calls. It is empty if none was given."""
    convention: Convention | None = None
    """The routine's own calling convention. With None, it has the game's."""

    def __init__(self, routine: str | int, name: str | None) -> None:
        self.routine = routine
        """The callee's symbol or address."""
        if isinstance(routine, str):
            self.label = routine
            """What reports call it."""
        else:
            self.label = name or f"{routine:#010x}"
        self.name = name or self.label
        """What the port calls it."""
