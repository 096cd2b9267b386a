"""Twinrun: checks that a ported routine does exactly what the shipped machine code does.

These are the names that a case uses. They load on first use, so that a port which imports only
`harness.numbers` loads nothing else.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        private = name.startswith("_") and name != "__all__"
        if private or find_spec(f"{__name__}.{name}"):  # a module that is not imported yet
            raise AttributeError(name)
        return getattr(import_module(".api", __name__), name)
