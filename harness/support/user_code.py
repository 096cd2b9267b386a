"""Tells the user's code from ours, and names places in it."""

from __future__ import annotations

import os
import sys
import traceback
from pathlib import Path

from .errors import InputError

_PACKAGE = Path(__file__).parent.parent
_HARNESS = str(_PACKAGE) + os.sep
_EXAMPLES = _HARNESS + "examples" + os.sep
_STANDARD_LIBRARY = sys.base_prefix + os.sep + "lib"


def examples() -> Path:
    """Return the folder of the bundled cases: inside the package once it is installed, beside it in a checkout."""
    if (_PACKAGE / "examples").is_dir():
        return _PACKAGE / "examples"
    return _PACKAGE.parent


def is_users(filename: str) -> bool:
    """Say whether a source file is a port's or a case's, as opposed to Twinrun's or a library's."""
    if filename.startswith(_EXAMPLES):
        return True
    return not (filename.startswith((_HARNESS, _STANDARD_LIBRARY, "<")) or "site-packages" in filename)


def line_name(filename: str, line: int | None) -> str:
    """Name a line of the user's code, by as short a path as will lead there from the working directory."""
    path = Path(filename)
    for root in (Path(_EXAMPLES), Path.cwd(), _PACKAGE.parent):
        if path.is_relative_to(root):
            return f"{path.relative_to(root).as_posix()}:{line}"
    return f"{path}:{line}"


def explain_error(error: BaseException) -> str:
    """Describe an exception in one line that starts with the innermost place in the user's code, if there is one."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    what = str(error)
    if not isinstance(error, InputError):
        what = f"{type(error).__name__}: {what}"
    for file, line in reversed(places):
        if is_users(file) and file.endswith(".py"):
            return f"{line_name(file, line)}: {what}"
    return what
