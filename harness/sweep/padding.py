"""Tells which words of a frame hold an argument only because a register was pushed to make room for a local."""

from __future__ import annotations

from functools import partial

from ..machine.base import Machine
from .frames import WORD


class Padding:
    """Watches such words in one side's runs. Until the function stores to one again, it counts as unset."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._pushes: dict[int, int] = {}
        self._pushed: dict[int, bytes] = {}

    def add(self, address: int, site: int) -> None:
        """Note that the instruction at `site` pushes padding to the word at an address."""
        if address not in self._pushes:
            self._pushes[address] = site
            self._machine.watch(address, WORD, partial(self._on_store, address))

    def begin(self) -> None:
        """Forget the last run."""
        self._pushed.clear()

    def _on_store(self, address: int) -> None:
        if self._machine.site == self._pushes[address]:
            self._pushed[address] = self._machine.memory.read(address, WORD)
        else:
            self._pushed.pop(address, None)

    def words(self) -> list[int]:
        """List the words that are only padding now. Python's own stores are not watched, but show in the bytes."""
        return [address for address, data in self._pushed.items() if self._machine.memory.read(address, WORD) == data]
