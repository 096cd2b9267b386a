"""Our side of Unicorn, the CPU emulator.

The busiest calls are made straight to its C library, because its Python binding takes several times as long.
"""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Callable
from functools import partial
from typing import Any

import unicorn
from unicorn import unicorn_const
from unicorn.unicorn_py3.unicorn import uclib

from . import mappings

CodeHook = Callable[[int, int, int, None], None]
"""A callback that takes Unicorn's handle, an address, a size and None. It must not raise."""

FillTlb = Callable[[int, int], tuple[int, int] | None]
"""Takes a page and the kind of access. Returns where the page is mapped and what it allows, or None for a fault."""

CODE_BUFFER_SIZE = 32 << 20
"""The room for the host code that Unicorn compiles, in place of its usual 1 GiB. It starts over when that is full."""
_OWN_TABLES_SIZE = 32 << 20
"""More than Unicorn allocates beside that buffer as it starts."""

_CODE_HOOK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_void_p)
_BARE_HOOK = ctypes.CFUNCTYPE(None)
# A PyDLL keeps the interpreter's lock, which each callback would otherwise have to take back.
_START = ctypes.PyDLL(uclib._name, handle=uclib._handle).uc_emu_start


def open_cpu(architecture: int, mode: int, model: int, page_size: int | None = None) -> unicorn.Uc:
    """Start a Unicorn CPU, or raise MemoryError if the process has no room for one."""
    mappings.require_room(CODE_BUFFER_SIZE + _OWN_TABLES_SIZE)
    cpu = unicorn.Uc(architecture, mode, model)
    cpu.ctl_set_tcg_buffer_size(CODE_BUFFER_SIZE)
    if page_size:
        cpu.ctl_set_page_size(page_size)
    cpu.ctl_set_tlb_mode(unicorn_const.UC_TLB_VIRTUAL)  # This call makes it allocate, while the room is still there.
    return cpu


class Engine:
    """A Unicorn CPU whose addresses all go through a TLB (a cache of page mappings) that the machine fills."""

    def __init__(self, cpu: unicorn.Uc, fill_tlb: FillTlb) -> None:
        self.uc: Any = cpu
        self.failure: BaseException | None = None
        """What a raw callback has raised. An exception cannot pass through Unicorn, so it waits here."""
        self.is_closed = False
        self._handle = self.uc._uch
        self._value = ctypes.c_uint64()
        self._value_pointer = ctypes.byref(self._value)
        self._callbacks: dict[Callable[..., object], Any] = {}
        self._fill_tlb = fill_tlb
        cpu.ctl_exits_enabled(True)  # With no exits set, Unicorn looks for no address to stop at.
        cpu.hook_add(unicorn_const.UC_HOOK_TLB_FILL, self._on_miss)

    def close(self) -> None:
        """Free the CPU and its callbacks. A function from `runner` must not be called afterwards."""
        if self.is_closed:
            return
        self.is_closed = True
        self.uc._Uc__finalizer()  # The binding has no public way to close, and waits for the collector.
        self.uc._callbacks.clear()
        self._callbacks.clear()
        del self.uc, self._handle, self._fill_tlb  # A later use is then an exception, and not a crash.

    def map(self, address: int, size: int, buffer: mmap.mmap, offset: int = 0) -> None:
        """Put `size` bytes of `buffer`, from `offset` on, at a physical address."""
        pointer = ctypes.addressof(ctypes.c_char.from_buffer(buffer, offset))
        try:
            self.uc.mem_map_ptr(address, size, unicorn_const.UC_PROT_ALL, pointer)
        except unicorn.UcError as error:
            if error.errno == unicorn_const.UC_ERR_NOMEM:
                raise MemoryError("Unicorn could not map an emulated machine's memory") from None
            raise

    def flush_tlb(self) -> None:
        """Make Unicorn ask again for each page."""
        self.uc.ctl(unicorn_const.UC_CTL_TLB_FLUSH, unicorn_const.UC_CTL_IO_WRITE)

    def discard(self, address: int, size: int) -> None:
        """Make Unicorn read this code anew."""
        self.uc.ctl_remove_cache(address, address + size)
        if self.uc._hook_exception:  # It has asked the TLB, whose callback may have been interrupted.
            self.raise_failure()

    def _on_miss(self, cpu: unicorn.Uc, page: int, access: int, entry: Any, data: None) -> bool:
        found = self._fill_tlb(page, access)
        if found is None:
            return False
        entry.paddr, entry.perms = found
        return True

    def raise_failure(self) -> None:
        """Raise what a callback has raised, if anything, be it a raw one or one that the binding wraps."""
        failure = self.failure or self.uc._hook_exception
        self.failure = self.uc._hook_exception = None
        if failure:
            raise failure

    def runner(self, address: int) -> Callable[[], int]:
        """Return a function that runs the code at `address` until it stops, and returns Unicorn's error number."""
        start, until, timeout = map(ctypes.c_uint64.from_param, (address, 0, 0))
        return partial(_START, self._handle, start, until, timeout, ctypes.c_size_t.from_param(0))

    def stop(self) -> None:
        """From inside a callback, make the run end as soon as Unicorn can."""
        uclib.uc_emu_stop(self._handle)

    def get(self, register: int) -> int:
        """Read a register of up to 64 bits, by Unicorn's number for it."""
        self._value.value = 0
        uclib.uc_reg_read(self._handle, register, self._value_pointer)
        return self._value.value

    def set(self, register: int, value: int) -> None:
        """Write a register of up to 64 bits, by Unicorn's number for it."""
        self._value.value = value
        uclib.uc_reg_write(self._handle, register, self._value_pointer)

    def hook(self, kind: int, callback: CodeHook, first: int = 1, last: int = 0) -> int:
        """Hook the blocks or instructions from `first` to `last`, by default all. Return the hook's handle."""
        return self._add_hook(kind, _CODE_HOOK, callback, first, last)

    def call_at(self, address: int, callback: Callable[[], object]) -> None:
        """Hook one instruction in the cheapest way, with no arguments to convert. The callback must not raise."""
        self._add_hook(unicorn_const.UC_HOOK_CODE, _BARE_HOOK, callback, address, address)

    def _add_hook(self, kind: int, prototype: Any, callback: Callable[..., object], first: int, last: int) -> int:
        if callback not in self._callbacks:
            self._callbacks[callback] = prototype(callback)
        handle = ctypes.c_size_t()
        bounds = ctypes.c_uint64(first), ctypes.c_uint64(last)
        error = uclib.uc_hook_add(self._handle, ctypes.byref(handle), kind, self._callbacks[callback], None, *bounds)
        if error:
            raise unicorn.UcError(error)
        return handle.value

    def unhook(self, handle: int) -> None:
        """Remove a hook that `hook` has added."""
        uclib.uc_hook_del(self._handle, handle)
