"""Twinrun checks that a ported routine does exactly what the shipped machine code does.

The names that a case uses are defined in `harness.api`, and can be imported from here. They load on first use, so
that a port which imports only `harness.numbers` loads nothing else.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """Look up a public name in `harness.api`."""
        if name.startswith("_") and name != "__all__":
            raise AttributeError(name)
        if find_spec(f"{__name__}.{name}"):
            # It is a module that has not been imported yet. Python imports it once this lookup has failed.
            raise AttributeError(name)
        return getattr(import_module(".api", __name__), name)
