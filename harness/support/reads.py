"""Notes what the user's code reads from outside itself, so that a later change there can be noticed.

An *input* is a file's contents, a folder's names, whether a path exists, or a variable of the environment. Its *key*
is its kind and its name, such as `file:/home/me/port/table.csv`. Its *digest* is text that changes whenever it does.
A read is charged to each of the user's modules that has a function running at that moment, since any of them may keep
what was read for a later caller.
"""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.util import source_from_cache
from types import FrameType
from typing import Any, NamedTuple

from .user_code import is_users

FILE, FOLDER, PRESENCE, VARIABLE = "file:", "folder:", "presence:", "variable:"
UNSEEN = "unseen:"
"""The kind of an input that cannot be followed, such as another program. It always counts as changed."""
ABSENT = "absent"
_NEVER_THE_SAME = "unknown"

_LARGEST_HASHED = 32 << 20
"""A larger file, such as a disc, is known by its size and by the times at which it was last changed."""
_DIGEST_LENGTH = 20
_UNSEEN_EVENTS = {
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork"], "another program"),
    "ctypes.dlopen": "a native library",
    "socket.connect": "the network",
    "sqlite3.connect": "a database",
}
_EVENTS = frozenset(["open", "os.listdir", "os.scandir", *_UNSEEN_EVENTS])
_IMPORT_MACHINERY = "<frozen importlib._bootstrap>"
_real_stat = os.stat


def digest_of_bytes(data: bytes) -> str:
    """Return the digest that a file with these bytes has."""
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


def digest(key: str) -> str:
    """Return an input's digest as it is now."""
    kind, _, name = key.partition(":")
    try:
        return _DIGESTS[kind + ":"](name) if kind + ":" in _DIGESTS else _NEVER_THE_SAME
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except (OSError, ValueError):
        return _NEVER_THE_SAME


def is_same(then: str, now: str) -> bool:
    """Say whether two digests show that an input has not changed."""
    return then == now != _NEVER_THE_SAME


def add_input(inputs: dict[str, str], key: str, its_digest: str) -> None:
    """Add an input to others. One that has been seen with two digests has changed under the run, and is never same."""
    if inputs.setdefault(key, its_digest) != its_digest:
        inputs[key] = _NEVER_THE_SAME


def _of_file(path: str) -> str:
    status = _real_stat(path)
    if stat.S_ISDIR(status.st_mode):
        return "folder"
    if not stat.S_ISREG(status.st_mode):
        return _NEVER_THE_SAME
    if status.st_size > _LARGEST_HASHED:
        return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    with open(path, "rb", buffering=0) as file:
        return digest_of_bytes(file.read())


def _of_folder(path: str) -> str:
    return digest_of_bytes(ascii(sorted(set(os.listdir(path)) - {"__pycache__"})).encode())


def _of_presence(path: str) -> str:
    status = _real_stat(path)
    return "folder" if stat.S_ISDIR(status.st_mode) else f"{status.st_size} bytes"


def _of_variable(name: str) -> str:
    return digest_of_bytes(os.fsencode(os.environ[name])) if name in os.environ else ABSENT


_DIGESTS = {FILE: _of_file, FOLDER: _of_folder, PRESENCE: _of_presence, VARIABLE: _of_variable}


class Read(NamedTuple):
    """One input, as one module has read it."""

    reader: str
    """The module's file."""
    key: str
    digest: str


class Reads:
    """The reads that have been made within `following`, each listed once."""

    def __init__(self, reader: str | None = None) -> None:
        """With a `reader`, every read is charged to that name, even if none of the user's code is running."""
        self.all: list[Read] = []
        self._reader = reader
        self._listed: set[tuple[str, str]] = set()
        self._digests: dict[str, str] = {}

    def clear(self) -> None:
        """Forget them all."""
        self.all.clear()
        self._listed.clear()
        self._digests.clear()

    def add(self, kind: str, name: Any, caller: FrameType | None) -> None:
        """Note an input that the code in a frame is about to read. Its digest is taken now, before it is used."""
        module = _source_of(os.fsdecode(name)) if kind == FILE else None
        readers = self._readers(caller, is_users_module=module is not None)
        if not readers:
            return
        key = kind + (name if kind in (VARIABLE, UNSEEN) else os.path.abspath(module or os.fsdecode(name)))
        for reader in readers:
            if (reader, key) not in self._listed:
                self._listed.add((reader, key))
                if key not in self._digests:
                    self._digests[key] = digest(key)
                self.all.append(Read(reader, key, self._digests[key]))

    def _readers(self, frame: FrameType | None, is_users_module: bool) -> list[str]:
        readers: list[str] = []
        while frame and frame is not _THREAD.outermost:
            file = frame.f_code.co_filename
            if file == _IMPORT_MACHINERY and not readers and not is_users_module:
                return []  # Python is looking for a module, or a library is setting itself up
            if _is_users(file):
                readers.append(file)
            frame = frame.f_back
        if self._reader is not None:
            return [self._reader]
        return readers + _THREAD.on_behalf_of


def _source_of(path: str) -> str | None:
    """Return the source of one of the user's modules, if a file is that or its cached bytecode."""
    if path.endswith(".pyc"):
        with suppress(ValueError, NotImplementedError):
            path = source_from_cache(path)
    return path if path.endswith(".py") and _is_users(path) else None


class _Thread(threading.local):
    """What differs from one thread to the next."""

    def __init__(self) -> None:
        self.outermost: FrameType | None = None
        """The frame that has called `following`. The code around it is not the user's case or port."""
        self.on_behalf_of: list[str] = []
        self.is_noting = False


_THREAD = _Thread()
_following: list[Reads | None] = []
_is_users = cache(is_users)


class following:
    """A context in which reads are added to a `Reads`, or with None are not noted. The innermost context counts."""

    def __init__(self, reads: Reads | None) -> None:
        self._reads = reads

    def __enter__(self) -> None:
        if self._reads is not None:
            _listen_to_python()
            for holder, name, _, noting in _QUIET_READERS:
                setattr(holder, name, noting)
        _following.append(self._reads)
        self._outer, _THREAD.outermost = _THREAD.outermost, sys._getframe(1)

    def __exit__(self, *error: object) -> None:
        _THREAD.outermost = self._outer
        _following.pop()
        if not any(_following):
            for holder, name, real, _ in _QUIET_READERS:
                setattr(holder, name, real)


@contextmanager
def on_behalf_of(file: str) -> Iterator[None]:
    """Charge the reads meanwhile to a module too. It has made an object that reads its files only when first used."""
    _THREAD.on_behalf_of.append(file)
    try:
        yield
    finally:
        _THREAD.on_behalf_of.pop()


def _note(kind: str, name: object) -> None:
    reads = _following[-1] if _following else None
    if reads and not _THREAD.is_noting and isinstance(name, str | bytes | os.PathLike):
        _THREAD.is_noting = True  # taking a digest reads too
        try:
            reads.add(kind, name, sys._getframe(1))
        finally:
            _THREAD.is_noting = False


@cache
def _listen_to_python() -> None:
    """Python tells of most reads as audit events. A hook for them can never be removed, so there is only this one."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        if event in _UNSEEN_EVENTS:
            _note(UNSEEN, _UNSEEN_EVENTS[event])
        elif event != "open":
            _note(FOLDER, "." if arguments[0] is None else arguments[0])
        elif not arguments[2] & os.O_WRONLY:
            _note(FILE, arguments[0])

    sys.addaudithook(on_event)


def _noting(holder: Any, name: str, kind: str, position: int = 0) -> tuple[Any, str, object, object]:
    """Return where a function is, the function, and one that does the same after noting an argument as an input."""
    real: Callable[..., Any] = getattr(holder, name)

    @wraps(real)
    def noting(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) > position:
            _note(kind, arguments[position])
        return real(*arguments, **keywords)

    return holder, name, real, noting


_QUIET_READERS = [
    _noting(os, "stat", PRESENCE),
    *(_noting(os.path, name, PRESENCE) for name in ("exists", "isfile", "isdir")),
    _noting(type(os.environ), "__getitem__", VARIABLE, position=1),
]
"""The functions that read with no audit event. They are replaced while reads are followed."""
