"""Unicorn's busiest calls, made straight to its C library: its Python binding takes several times as long."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import unicorn
from unicorn import unicorn_const
from unicorn.unicorn_py3.unicorn import uclib

CodeHook = Callable[[int, int, int, None], None]
"""Takes Unicorn's handle, an address, a size and nothing. It must not raise."""

_CODE_HOOK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_void_p)
_BARE_HOOK = ctypes.CFUNCTYPE(None)
# This one keeps the interpreter's lock, which each callback would otherwise have to take back.
_START = ctypes.PyDLL(uclib._name, handle=uclib._handle).uc_emu_start


class Engine:
    """Guest addresses go through a TLB that the machine fills."""

    def __init__(self, uc: unicorn.Uc, fill_tlb: Callable[[int, int], tuple[int, int] | None]) -> None:
        """`fill_tlb(page, access)` returns where the page is mapped and what it allows, or None for a fault."""
        self.uc: Any = uc
        self.failure: BaseException | None = None
        """What a raw callback has raised. It cannot pass through Unicorn, so it waits here."""
        self._handle = self.uc._uch
        self._value = ctypes.c_uint64()
        self._pointer = ctypes.byref(self._value)
        self._callbacks: dict[Callable[..., object], Any] = {}
        self._fill_tlb = fill_tlb
        self.stop: Callable[[], None] = partial(uclib.uc_emu_stop, self._handle)
        uc.ctl_set_tlb_mode(unicorn_const.UC_TLB_VIRTUAL)
        uc.ctl_exits_enabled(True)  # with none set, Unicorn looks for no address to stop at
        uc.hook_add(unicorn_const.UC_HOOK_TLB_FILL, self._on_miss)

    def map(self, address: int, size: int, buffer: Any, offset: int = 0) -> None:
        pointer = ctypes.addressof(ctypes.c_char.from_buffer(buffer, offset))
        self.uc.mem_map_ptr(address, size, unicorn_const.UC_PROT_ALL, pointer)

    def flush_tlb(self) -> None:
        self.uc.ctl(unicorn_const.UC_CTL_TLB_FLUSH, unicorn_const.UC_CTL_IO_WRITE)

    def discard(self, address: int, size: int) -> None:
        """Have Unicorn read this code anew."""
        self.uc.ctl_remove_cache(address, address + size)
        if self.uc._hook_exception:  # it has asked the TLB
            self.raise_failure()

    def _on_miss(self, uc: unicorn.Uc, page: int, access: int, entry: Any, data: None) -> bool:
        found = self._fill_tlb(page, access)
        if found:
            entry.paddr, entry.perms = found
        return bool(found)

    def raise_failure(self) -> None:
        """Raise what a callback has raised, if anything, be it a raw one or one that the binding wraps."""
        failure = self.failure or self.uc._hook_exception
        self.failure = self.uc._hook_exception = None
        if failure:
            raise failure

    def runner(self, address: int) -> Callable[[], int]:
        """A function that runs the code at `address` until it stops, and returns Unicorn's error number."""
        numbers = map(ctypes.c_uint64.from_param, (address, 0, 0))
        return partial(_START, self._handle, *numbers, ctypes.c_size_t.from_param(0))

    def get(self, register: int) -> int:
        self._value.value = 0
        uclib.uc_reg_read(self._handle, register, self._pointer)
        return self._value.value

    def set(self, register: int, value: int) -> None:
        self._value.value = value
        uclib.uc_reg_write(self._handle, register, self._pointer)

    def hook(self, kind: int, callback: CodeHook, first: int = 1, last: int = 0) -> int:
        """On blocks or instructions; by default, at every address."""
        return self._add(kind, _CODE_HOOK, callback, first, last)

    def call_at(self, address: int, callback: Callable[[], object]) -> None:
        """The cheapest hook: it has no arguments to convert. It must not raise."""
        self._add(unicorn_const.UC_HOOK_CODE, _BARE_HOOK, callback, address, address)

    def _add(self, kind: int, prototype: Any, callback: Callable[..., object], first: int, last: int) -> int:
        if callback not in self._callbacks:
            self._callbacks[callback] = prototype(callback)
        handle, bounds = ctypes.c_size_t(), (ctypes.c_uint64(first), ctypes.c_uint64(last))
        if error := uclib.uc_hook_add(
            self._handle, ctypes.byref(handle), kind, self._callbacks[callback], None, *bounds
        ):
            raise unicorn.UcError(error)
        return handle.value

    def unhook(self, handle: int) -> None:
        uclib.uc_hook_del(self._handle, handle)
