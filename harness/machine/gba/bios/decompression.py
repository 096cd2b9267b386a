"""The BIOS's decompressors. GBATEK describes each format.

Each spends one instruction of the budget on each byte of output, before it starts. A size that is absurd therefore
halts at once. As on the console, the last run of a stream is written whole, even if it goes past the stated size.
"""

from collections.abc import Iterator

from ....support.errors import Halt
from ..bus import Bus
from .registers import THUMB_RETURN, Changes
from .streams import Reader, Writer, check_alignment, check_source

# A stream starts with a word: a parameter in bits 0-3, one of these types in bits 4-7, and then the output's size.
_LZ77, _HUFFMAN, _RUN_LENGTHS, _DIFFERENCES = 1, 2, 3, 8

_SHORTEST_RUN = 3


class _Stream:
    """The input and the output of one call, after the header has been read and checked."""

    def __init__(self, bus: Bus, call: str, kind: int, source: int, target: int, store_size: int) -> None:
        check_source(source, call)
        check_alignment(source, 4, call, "source")
        check_alignment(target, store_size, call, "destination")
        self.input = Reader(bus, source)
        self.output = Writer(bus, target, store_size)
        header = self.input.unsigned(4)
        if (header >> 4) & 0xF != kind:
            # The console would decode it all the same. It is far more likely that the world has no stream there.
            raise Halt(f"gives {call} a stream at {source:#010x} whose header, {header:#010x}, is not of type {kind}")
        self.parameter = header & 0xF
        self._size = header >> 8
        bus.spend(self._size)

    @property
    def is_finished(self) -> bool:
        return self.output.length >= self._size

    def registers(self, r3: int | None) -> Changes:
        return {"r0": self.input.address, "r1": self.output.address, "r3": r3}


def lz77(bus: Bus, source: int, target: int, store_size: int) -> Changes:
    """LZ77UnComp: each block is one byte, or a run that repeats earlier output."""
    stream = _Stream(bus, "LZ77UnComp", _LZ77, source, target, store_size)
    is_run = _bits(stream.input, 1)
    while not stream.is_finished:
        if not next(is_run):
            stream.output.put(stream.input.unsigned(1))
            continue
        high, low = stream.input.unsigned(1), stream.input.unsigned(1)
        distance = ((high & 0xF) << 8 | low) + 1
        for _ in range((high >> 4) + _SHORTEST_RUN):
            # This reads memory, so it gets an old byte where the output's newest has not been stored yet.
            stream.output.put(bus.load(target + stream.output.length - distance, 1))
    return stream.registers(r3=None)


def run_lengths(bus: Bus, source: int, target: int, store_size: int) -> Changes:
    """RLUnComp: each block is some bytes as they are, or one byte that is repeated."""
    stream = _Stream(bus, "RLUnComp", _RUN_LENGTHS, source, target, store_size)
    while not stream.is_finished:
        is_run, count = divmod(stream.input.unsigned(1), 0x80)
        if is_run:
            byte = stream.input.unsigned(1)
            for _ in range(count + _SHORTEST_RUN):
                stream.output.put(byte)
        else:
            for _ in range(count + 1):
                stream.output.put(stream.input.unsigned(1))
    return stream.registers(r3=THUMB_RETURN)


def differences(bus: Bus, source: int, target: int, unit_size: int, store_size: int) -> Changes:
    """Diff8bitUnFilter and Diff16bitUnFilter: each unit of the output is the sum of the input up to it."""
    bits = 8 * unit_size
    stream = _Stream(bus, f"Diff{bits}bitUnFilter", _DIFFERENCES, source, target, store_size)
    total = 0
    while not stream.is_finished:
        total = (total + stream.input.unsigned(unit_size)) % (1 << bits)
        stream.output.put(total, bits)
    return stream.registers(r3=THUMB_RETURN if unit_size == 1 else None)


def huffman(bus: Bus, source: int, target: int) -> Changes:
    """HuffUnComp: a tree, and then for each unit of the output the path to its leaf. Whole words are written."""
    stream = _Stream(bus, "HuffUnComp", _HUFFMAN, source, target, store_size=4)
    unit_bits = stream.parameter
    if unit_bits not in (4, 8):
        raise Halt(f"gives HuffUnComp a stream of {unit_bits}-bit units, and only 4 and 8 are modelled")
    tree_size = 2 * stream.input.unsigned(1) + 1
    tree = range(stream.input.address, stream.input.address + tree_size)
    check_alignment(tree.stop, 4, "HuffUnComp", "tree that ends at")
    stream.input.address = tree.stop
    path = _bits(stream.input, 4)
    while not stream.is_finished:
        for _ in range(32 // unit_bits):
            leaf = _find_leaf(bus, tree, path)
            stream.output.put(leaf % (1 << unit_bits), unit_bits)
    return stream.registers(r3=None)


def _find_leaf(bus: Bus, tree: range, path: Iterator[int]) -> int:
    """Walk down from the root. A node has the distance to its two children, and a bit for each that is a leaf."""
    address = tree.start
    while True:
        node, child = bus.load(address, 1), next(path)
        address = (address & ~1) + 2 * (node & 0x3F) + 2 + child
        if address not in tree:
            raise Halt(f"gives HuffUnComp a tree at {tree.start:#010x} with a node that points outside it")
        if node & (0x80 >> child):
            return bus.load(address, 1)


def _bits(reader: Reader, size: int) -> Iterator[int]:
    """The bits of one value after another, highest first. A value is read only when its first bit is needed."""
    while True:
        value = reader.unsigned(size)
        for position in reversed(range(8 * size)):
            yield (value >> position) & 1


def unpack_bits(bus: Bus, source: int, target: int, settings: int) -> Changes:
    """BitUnPack: widen each unit of the source, and add an offset to it."""
    check_alignment(settings, 4, "BitUnPack", "settings at")
    fields = Reader(bus, settings)
    length = fields.unsigned(2)
    if length == 0:
        return {"r3": None}
    source_bits, target_bits = fields.unsigned(1), fields.unsigned(1)
    offsets_zeros, offset = divmod(fields.unsigned(4), 1 << 31)
    if source_bits not in (1, 2, 4, 8) or target_bits not in (1, 2, 4, 8, 16, 32):
        raise Halt(f"asks BitUnPack to turn {source_bits} bits into {target_bits}, which it does not support")
    check_source(source, "BitUnPack")
    check_alignment(target, 4, "BitUnPack", "destination")
    bus.spend(length * max(1, target_bits // source_bits))

    packed, output = Reader(bus, source), Writer(bus, target, store_size=4)
    for _ in range(length):
        byte = packed.unsigned(1)
        for position in range(0, 8, source_bits):
            unit = (byte >> position) % (1 << source_bits)
            if unit or offsets_zeros:
                unit += offset
            output.put(unit, target_bits)
    return {"r0": packed.address, "r1": output.address, "r3": None}
