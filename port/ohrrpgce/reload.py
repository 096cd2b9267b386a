"""RELOAD, the engine's binary tree format: read as the engine reads it, and written byte for byte as it writes."""

import struct
from io import BytesIO

from harness.numbers import s16

from . import vli
from .errors import Damaged, ReloadError, TooLarge
from .tree import Document, Node, Value

LARGEST = 32 << 20
DEEPEST = 100
MOST_NODES = 250_000
MOST_NAMES = 32_767

MAGIC, VERSION = b"RELD", 1
_HEADER = struct.Struct("<4sBii")
_NULL, _DOUBLE, _STRING = 0, 5, 6
_WIDTHS = {1: 1, 2: 2, 3: 4, 4: 8}


def load(data: bytes, *, lazy: bool = False, read_vli: vli.Reader = vli.read) -> Document:
    """Read a document. An eager load checks every node; a lazy one reads children when they are first asked for."""
    if len(data) > LARGEST:
        raise TooLarge(f"it is larger than the limit of {LARGEST >> 20} MiB")
    magic, version, header_size, table = _HEADER.unpack(data[: _HEADER.size].ljust(_HEADER.size, b"\0"))
    if magic != MAGIC:
        raise Damaged("it does not start with RELD" if data else "it is empty")
    if (version, header_size) != (VERSION, _HEADER.size):
        raise Damaged(f"it has version {version} and a header of {header_size} bytes, not 1 and 13")
    if table < 0:
        raise Damaged("its name table has a negative offset")
    return _Reader(data, lazy, read_vli).read(table)


class _Reader:
    """Reads one document. Damage that the engine reads past is noted as a flaw, and other damage is raised."""

    def __init__(self, data: bytes, lazy: bool, read_vli: vli.Reader) -> None:
        self._stream = BytesIO(data)
        self._size = len(data)
        self._lazy = lazy
        self._read_vli = read_vli
        self._document = Document()
        self._nodes = 0
        self._text_size = 0

    def read(self, table: int) -> Document:
        self._stream.seek(table)
        count = self._vli()
        if count > MOST_NAMES:
            raise TooLarge(f"it has more names than the limit of {MOST_NAMES:,}")
        for _ in range(count):
            name, nul, _ = self._string().partition(b"\0")
            self._document.names.append(name)
            if nul:
                self._flaw("a name holds a NUL")
        if self._stream.tell() < self._size:
            self._flaw("there are bytes after its name table")
        self._stream.seek(_HEADER.size)
        self._document.root = self._node(1)
        if self._stream.tell() != table:
            self._flaw("its name table does not follow its root")
        return self._document

    def _flaw(self, flaw: str) -> None:
        if flaw not in self._document.flaws:
            self._document.flaws.append(flaw)

    def _vli(self) -> int:
        start = self._stream.tell()
        value = self._read_vli(self._stream)
        if not value and self._stream.tell() >= self._size:
            self._stream.seek(start)
            if all(byte & vli.MORE for byte in self._stream.read()):
                self._flaw("it is cut short")
        return value

    def _bytes(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            self._flaw("it is cut short")
        return data

    def _string(self) -> bytes:
        size = self._vli()
        if size < 0:
            raise Damaged("a string has a negative length")
        text = self._bytes(size)
        self._text_size += len(text)  # wrong sizes can make nodes overlap
        if self._text_size > LARGEST:
            raise TooLarge(f"its strings pass the limit of {LARGEST >> 20} MiB")
        return text

    def _integer(self, width: int) -> int:
        return int.from_bytes(self._bytes(width).ljust(width, b"\0"), "little", signed=True)

    def _value(self) -> Value:
        kind = self._stream.read(1)
        if not kind:
            raise Damaged("it ends inside a node")
        if kind[0] in _WIDTHS:
            return self._integer(_WIDTHS[kind[0]])
        if kind[0] == _DOUBLE:
            return float(struct.unpack("<d", self._bytes(8).ljust(8, b"\0"))[0])
        if kind[0] == _STRING:
            return self._string()
        if kind[0] != _NULL:
            raise Damaged(f"the byte at {self._stream.tell() - 1} gives a node the unknown type {kind[0]}")
        return None

    def _node(self, depth: int) -> Node:
        self._nodes += 1
        _check_limits(depth, self._nodes)
        size = self._integer(4)
        start = self._stream.tell()
        index = s16(self._vli())
        if not 0 <= index < len(self._document.names):
            self._flaw("a node's name is not in its table")
            index = 0
        node = Node(index, self._value())
        count = self._vli()
        if self._lazy:
            first = self._stream.tell()
            node.defer(count, lambda: self._until_damage(first, count, depth + 1))
            self._stream.seek(start + size if start + size >= 0 else first)
            return node
        node.children.extend(self._node(depth + 1) for _ in range(count))
        if self._stream.tell() - start != size:
            raise Damaged(f"the node at {start - 4} claims {size} bytes and has {self._stream.tell() - start}")
        return node

    def _until_damage(self, first: int, count: int, depth: int) -> list[Node]:
        """Read a list of children lazily. As in the engine, a damaged one ends the list."""
        self._stream.seek(first)
        children = []
        for _ in range(count):
            try:
                children.append(self._node(depth))
            except Damaged:
                self._flaw("a list of children is damaged")
                break
        return children


def _check_limits(depth: int, nodes: int) -> None:
    if depth > DEEPEST:
        raise TooLarge(f"its nodes nest deeper than the limit of {DEEPEST}")
    if nodes > MOST_NODES:
        raise TooLarge(f"it has more nodes than the limit of {MOST_NODES:,}")


def dump(document: Document) -> bytes:
    """Return a document's bytes. Refuse what `load` would refuse to read back."""
    data = bytearray(_HEADER.size)
    names = document.names[1:]
    _write(data, document.root, 1, 0)
    _HEADER.pack_into(data, 0, MAGIC, VERSION, _HEADER.size, len(data))
    data += vli.write(len(names)) + b"".join(vli.write(len(name)) + name for name in names)
    if len(data) > LARGEST or len(names) > MOST_NAMES:
        raise TooLarge(f"it would pass the limit of {LARGEST >> 20} MiB or of {MOST_NAMES:,} names")
    return bytes(data)


def _write(data: bytearray, node: Node, depth: int, written: int) -> int:
    """Append a node and all below it. Return how many nodes have been written so far."""
    written += 1
    _check_limits(depth, written)
    start = len(data) + 4
    data += bytes(4) + vli.write(node.index) + _encoded(node.value) + vli.write(len(node.children))
    for child in node.children:
        written = _write(data, child, depth + 1, written)
    struct.pack_into("<i", data, start - 4, len(data) - start)
    return written


def _encoded(value: Value) -> bytes:
    if value is None:
        return bytes([_NULL])
    if isinstance(value, float):
        return struct.pack("<Bd", _DOUBLE, value)
    if isinstance(value, bytes):
        return bytes([_STRING]) + vli.write(len(value)) + value
    for kind, width in _WIDTHS.items():
        limit = 1 << (8 * width - 1)
        if -limit <= value < limit:
            return bytes([kind]) + value.to_bytes(width, "little", signed=True)
    raise ReloadError("an integer does not fit 64 bits")
