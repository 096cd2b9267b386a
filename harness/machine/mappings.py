"""The host memory that machines map. It is large but mostly untouched, so Python's collector does not feel its weight.

A mapping can only be unmapped once every view of it is gone, and views are held by objects that refer to each other.
This module therefore keeps count of what is mapped, and runs the collector when that has grown.
"""

from __future__ import annotations

import gc
import mmap
from contextlib import suppress
from weakref import WeakKeyDictionary

_MOST_GROWTH = 512 << 20
"""How many bytes may be mapped between two runs of the collector."""

_sizes: WeakKeyDictionary[mmap.mmap, int] = WeakKeyDictionary()
_collect_above = _MOST_GROWTH


def allocate(size: int) -> mmap.mmap:
    """Map `size` bytes of zeros, or raise MemoryError."""
    if mapped_bytes() + size > _collect_above:
        _collect()
    try:
        mapping = _map(size)
    except MemoryError:
        _collect()
        mapping = _map(size)
    _sizes[mapping] = size
    return mapping


def release(mapping: mmap.mmap) -> None:
    """Give a mapping's memory back at once. If a view of it is left, its addresses follow when that view goes."""
    try:
        mapping.close()
    except BufferError:
        if hasattr(mmap, "MADV_REMOVE"):
            with suppress(OSError):  # Some sandboxes lack it, and the collector frees the memory all the same.
                mapping.madvise(mmap.MADV_REMOVE)
    else:
        _sizes.pop(mapping, None)


def require_room(size: int) -> None:
    """Raise MemoryError unless `size` more bytes can be mapped. Unicorn ends the process when it cannot map its own."""
    release(allocate(size))


def mapped_bytes() -> int:
    """Return the total size of the mappings that are still in place."""
    return sum(_sizes.values())


def _collect() -> None:
    global _collect_above
    gc.collect()
    _collect_above = mapped_bytes() + _MOST_GROWTH


def _map(size: int) -> mmap.mmap:
    try:
        return mmap.mmap(-1, size)
    except OSError as error:
        raise MemoryError(f"could not map {size >> 20} MiB for an emulated machine: {error.strerror}") from None
