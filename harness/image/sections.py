"""What a file says about each stretch of a program's addresses."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

Content = Literal["code", "constant", "variable", "mixed", "blank"]
"""What a section holds. A mixed one may hold anything. A blank one is RAM for which the file has no bytes."""

_CONTENT_BY_NAME: dict[Content, re.Pattern[str]] = {
    "constant": re.compile(
        r"\.?(rodata\d?|rdata|srodata|sdata2|lit[48]|data\.rel\.ro|i?got|dynamic|[cd]tors|(preinit|init|fini)_array"
        r"|eh_frame|gcc_except_table|vtables?|vutext)(\..*)?|.*[._]rodata"
    ),
    "blank": re.compile(r"\.?(s?bss|noinit|s?common|COMMON)(\..*)?|.*[._](s?bss|noload)"),
    "variable": re.compile(r"\.?s?data(\..*)?|.*[._]s?data"),
    "code": re.compile(r"\.?(text|init|fini|plt|glue_7t?)(\..*)?"),
}


def content_by_name(name: str) -> Content:
    """Return what compilers put in a section of this name. An unknown name is taken to be mixed."""
    for content, pattern in _CONTENT_BY_NAME.items():
        if pattern.fullmatch(name):
            return content
    return "mixed"


@dataclass(frozen=True)
class Section:
    """A named stretch of the addresses at which a program runs."""

    name: str
    span: range
    content: Content
    stored_at: int | None = None
    """Where its bytes wait until the game copies them to `span`, if that is another place."""
    data: bytes | None = None
    """Its bytes, if it belongs to an overlay and they are known. Other sections' bytes are in the image."""
    overlay: str = ""
    """The name of the overlay that it belongs to, if any."""
    is_listed: bool = True
    """Whether a file lists it. If not, it stands for a whole segment, which may have been several sections."""


class CodeMark(NamedTuple):
    """An assembler's note that code or data starts at an address, on a CPU whose code has data amid it."""

    address: int
    mode: int | None
    """The mode bits of the code, or None for data."""
    file: str
    overlay: str
