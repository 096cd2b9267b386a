"""The ways that things go wrong, by who has to act."""


class InputError(Exception):
    """A file, option or case that the user must change. Shown as one line, with exit status 2."""


class DoesNotFit(ValueError):
    """A value that its field, argument or result cannot hold."""


class Halt(Exception):
    """The original cannot go on: a fault, a spent budget, or something that is not modelled."""

    def __init__(self, cause: str, address: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.address = address
