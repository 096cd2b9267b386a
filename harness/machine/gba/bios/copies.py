"""CpuSet and CpuFastSet, which copy or fill memory."""

from ..bus import Bus
from .registers import THUMB_RETURN, Changes
from .streams import check_source

# The parts of the control word, which is in r2.
_COUNT = 0x1F_FFFF
_FILL = 1 << 24
_WORDS = 1 << 26

_BLOCK = 32  # CpuFastSet reads this many bytes before it writes any of them


def cpu_set(bus: Bus, source: int, target: int, control: int) -> Changes:
    """CpuSet: copy or fill one word or halfword at a time. Only with words does it move r0 and r1 on."""
    count = control & _COUNT
    if count == 0:
        return {"r3": THUMB_RETURN}
    check_source(source, "CpuSet")
    size = 4 if control & _WORDS else 2
    step = 0 if control & _FILL else size
    if size == 2 and source & 1:
        _copy_from_odd_address(bus, source, step, target, count)
    else:
        bus.transfer(source, step, target, size, size, count)
    if size == 2:
        return {"r3": THUMB_RETURN}
    words_read = 1 if control & _FILL else count
    return {"r0": source + 4 * words_read, "r1": target + 4 * count, "r3": THUMB_RETURN}


def _copy_from_odd_address(bus: Bus, source: int, step: int, target: int, count: int) -> None:
    """The CPU rotates a halfword that it loads from an odd address, so only the byte at that address is left."""
    bus.spend(count)
    value = 0
    for n in range(count):
        if step or n == 0:
            value = bus.load(source + n * step, 1)
        bus.store((target & ~1) + 2 * n, 2, value)


def cpu_fast_set(bus: Bus, source: int, target: int, control: int) -> Changes:
    """CpuFastSet: copy or fill in blocks of eight words. The count is rounded up to whole blocks."""
    blocks = (4 * (control & _COUNT) + _BLOCK - 1) // _BLOCK
    length = blocks * _BLOCK
    if length == 0:
        return {}
    check_source(source, "CpuFastSet")
    if control & _FILL:
        _fill_blocks(bus, source, target, length)
        return {"r1": target + length, "r3": None}
    if _may_overlap(bus, source, target, length):
        _copy_blocks(bus, source & ~3, target & ~3, length)
    else:
        bus.transfer(source, 4, target, 4, 4, length // 4)
    return {"r0": source + length, "r1": target + length, "r3": None}


def _fill_blocks(bus: Bus, source: int, target: int, length: int) -> None:
    if source % 4 == 0:
        bus.transfer(source, 0, target, 4, 4, length // 4)
        return
    # The value is read with a single load, which rotates a word at a misaligned address.
    bus.spend(length // 4)
    word = bus.load(source & ~3, 4)
    rotated = (word << 32 | word) >> 8 * (source % 4)
    for offset in range(0, length, 4):
        bus.store((target & ~3) + offset, 4, rotated)


def _may_overlap(bus: Bus, source: int, target: int, length: int) -> bool:
    fold = bus.platform.fold
    runs_into_a_mirror = any(fold(start + length - 1) != fold(start) + length - 1 for start in (source, target))
    return runs_into_a_mirror or abs(fold(source) - fold(target)) < length


def _copy_blocks(bus: Bus, source: int, target: int, length: int) -> None:
    bus.spend(length // 4)
    for start in range(0, length, _BLOCK):
        offsets = range(start, start + _BLOCK, 4)
        block = [bus.load(source + offset, 4) for offset in offsets]
        for offset, word in zip(offsets, block, strict=True):
            bus.store(target + offset, 4, word)
