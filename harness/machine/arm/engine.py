"""Unicorn's busiest calls, made straight to its C library: its Python binding takes several times as long."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

CodeHook = Callable[[int, int, int, None], None]
"""Takes Unicorn's handle, an address, a size and nothing. It must not raise."""

_CODE_HOOK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_void_p)


class Engine:
    def __init__(self, uc: unicorn.Uc) -> None:
        self.uc: Any = uc
        self._handle = self.uc._uch
        self._value = ctypes.c_uint64()
        self._pointer = ctypes.byref(self._value)
        self._callbacks: dict[CodeHook, Any] = {}
        self.stop: Callable[[], None] = partial(uclib.uc_emu_stop, self._handle)

    def run(self, address: int) -> int:
        """Returns Unicorn's error number."""
        return int(uclib.uc_emu_start(self._handle, address, 0, 0, 0))

    def get(self, register: int) -> int:
        self._value.value = 0
        uclib.uc_reg_read(self._handle, register, self._pointer)
        return self._value.value

    def set(self, register: int, value: int) -> None:
        self._value.value = value
        uclib.uc_reg_write(self._handle, register, self._pointer)

    def hook(self, kind: int, callback: CodeHook, first: int = 1, last: int = 0) -> int:
        """On blocks or instructions; by default, at every address."""
        if callback not in self._callbacks:
            self._callbacks[callback] = _CODE_HOOK(callback)
        handle, bounds = ctypes.c_size_t(), (ctypes.c_uint64(first), ctypes.c_uint64(last))
        if error := uclib.uc_hook_add(
            self._handle, ctypes.byref(handle), kind, self._callbacks[callback], None, *bounds
        ):
            raise unicorn.UcError(error)
        return handle.value

    def unhook(self, handle: int) -> None:
        uclib.uc_hook_del(self._handle, handle)
