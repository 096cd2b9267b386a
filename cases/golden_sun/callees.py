"""Hooks that several cases share. The ROM has no symbols, so each callee's name gives only an apparent purpose."""

from typing import TypeVar

from harness import Calls, World, s32, skipped

W = TypeVar("W", bound=World)


class MessageCalls(Calls[W]):
    """Stopping the leader, and showing a message."""

    @skipped(0x08091661)
    def stop_leader(self) -> None: ...

    @skipped(0x08019909, value=s32, kind=s32)
    def push_text(self, value: int, kind: int) -> None: ...

    @skipped(0x0801776D, text=s32, style=s32)
    def message(self, text: int, style: int) -> None: ...
