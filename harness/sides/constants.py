"""The old name for `Side.compared_constants`."""

from typing import Any


def compared_constants(port: Any, worlds: Any) -> Any:
    return port.compared_constants(worlds)
