"""The twins of the two sides of a comparison."""

from __future__ import annotations

from ..live import LiveSide
from ..observation import Side
from ..original import OriginalSide
from ..python import PythonSide
from ..rebuilt import RebuiltSide
from .code_twin import CodeTwin
from .python_twin import PythonTwin
from .rebuilt_twin import RebuiltTwin
from .twin import Twin
from .user.user_code import UserCode


class Twins:
    """Makes a twin for each side that can have one. A recording cannot, and neither can a native port."""

    def __init__(self, original: Side, port: Side) -> None:
        self.user_code = UserCode(next(side.case for side in (original, port) if isinstance(side, LiveSide)))
        """The context in which the case's own functions are followed and checked."""
        self.original: CodeTwin | None = None
        self.port: Twin | None = None
        if isinstance(original, OriginalSide):
            self.original = CodeTwin(original, self.user_code, "the original")
        if isinstance(port, RebuiltSide):
            self.port = RebuiltTwin(port, self.user_code, "the port")
        elif isinstance(port, PythonSide):
            self.port = PythonTwin(port, self.user_code, "the port")

    def proof_obstacles(self) -> list[str]:
        """Return why no proof may rest on the user's code that has run so far. Ask after the last path."""
        return self.user_code.obstacles()

    def close(self) -> None:
        """Release the twins' machines and memory."""
        for twin in (self.original, self.port):
            if twin:
                twin.close()
