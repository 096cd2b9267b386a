"""Old names for `Side.watch` and `Side.debug`."""

from typing import Any

from .observation import Moment, Watched

__all__ = ["Moment", "Watched", "WatchedCode", "debug_port", "watch_code", "watch_port"]


class _IsMachineCode(type):
    def __instancecheck__(cls, watched: object) -> bool:
        return isinstance(watched, Watched) and watched.is_machine_code


class WatchedCode(Watched, metaclass=_IsMachineCode):
    pass


def watch_code(side: Any, *arguments: Any, **keywords: Any) -> Any:
    return side.watch(*arguments, **keywords)


def debug_port(side: Any, *arguments: Any) -> None:
    side.debug(*arguments)


watch_port = watch_code
