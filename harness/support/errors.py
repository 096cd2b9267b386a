"""The ways that things go wrong, sorted by who has to act."""

from enum import Enum, auto


class InputError(Exception):
    """A file, option or case that the user must change. It is shown as one line, with exit status 2."""


class DoesNotFit(ValueError):
    """A value that its field, argument or result cannot hold."""


class HaltKind(Enum):
    """Why machine code could not go on. Programs look at this, and never at the words of the message."""

    BAD_ACCESS = auto()
    """It read or wrote where there is no memory, or at an address that the CPU refuses."""
    BAD_JUMP = auto()
    """It jumped to where there is no code."""
    OUT_OF_BUDGET = auto()
    """It did not return within its instruction budget."""
    UNHOOKED_IMPORT = auto()
    """It called a routine of another module, for which the case has no hook."""
    CHANGED_REGISTER = auto()
    """It returned with a register changed that the calling convention preserves."""
    USE_AFTER_FREE = auto()
    """It read or wrote a block that it had freed."""
    FLOAT_TRAP = auto()
    """Its floats made the CPU raise an exception, which ends the game on the console."""
    OTHER = auto()
    """Anything else, such as an instruction or a device that is not modelled."""


class Halt(Exception):
    """Machine code cannot go on: it faulted, spent its budget, or met something that is not modelled."""

    def __init__(
        self, cause: str, address: int | None = None, *, kind: HaltKind = HaltKind.OTHER, target: int | None = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        """What happened, in words that can follow "the original"."""
        self.address = address
        """The code pointer to the instruction that could not be completed, if that is known."""
        self.kind = kind
        self.target = target
        """For a bad access or a bad jump, the address that it tried to reach."""
