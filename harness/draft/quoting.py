"""Names from a user's files, as they can safely appear in generated files."""

from __future__ import annotations

import keyword
import re
from collections.abc import Container
from itertools import count


def literal(text: str) -> str:
    """A string in double quotes, which Python and TOML read alike."""

    def escaped(character: str) -> str:
        if character in '"\\':
            return "\\" + character
        return character if character.isprintable() else f"\\U{ord(character):08x}"

    return '"' + "".join(map(escaped, text)) + '"'


def prose(text: str) -> str:
    """For a comment or a docstring."""
    return "".join(c if c.isprintable() and c not in '"\\' else "?" for c in text)


def identifier(text: str, taken: Container[str] = (), otherwise: str = "unnamed") -> str:
    """In snake case, and none of those taken."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower())
    name = "_".join(words)[:60] or otherwise
    name = f"{otherwise}_{name}" if name[0].isdigit() else name
    names = (name + f"_{n}" * (n > 1) for n in count(1))
    return next(name for name in names if name not in taken and not keyword.iskeyword(name))
