"""Opens the files that a user names as builds, and chooses the machine from them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...platforms.base import Platform
from ...support import files
from ..image import Image
from ..loaders import load_any
from ..symbol_files import companion, with_symbol_files
from .build import Build, LinkedBuild, ObjectBuild
from .elf_object import EXECUTABLE, HEADER_SIZE, ElfObject, RefusedFlags, platforms_for
from .members import Member, holds_objects, members_of

Source = Path | list[Member]
"""A linked program, or some objects."""

_MEMBERS_ASKED = 24
"""How many objects of a build are asked which machine they are for."""


def source_at(path: Path) -> Source:
    """Return the objects at a path, or the path itself if it is a linked program."""
    return members_of(path) if holds_objects(path) else path


def open_sources(
    sources: Sequence[Source], machine: str | None, base: int | None, symbol_files: Sequence[Path]
) -> list[Build]:
    """Open builds for one machine: `machine`, or that of the first linked program, or else what the objects tell.

    `base` and `symbol_files` belong to the first linked program.
    """
    images: dict[int, tuple[Image, list[Path]]] = {}
    first = None
    for number, source in enumerate(sources):
        if isinstance(source, Path):
            image = load_any(source, machine, base)
            # A second program with the very same bytes, and no names but its imports and exports, is the first again.
            contents = list(image.segments), len(image.symbols)
            is_first_again = contents == first or (first is not None and contents == (first[0], 0))
            symbols = list(symbol_files) if not images or is_first_again else []
            if not images:
                first = contents
            if not symbols and not len(image.symbols) and (elf := companion(source, image)) is not None:
                symbols = [elf]
            images[number] = with_symbol_files(image, symbols, source), [source, *symbols]
            machine = image.machine
    objects = [member for source in sources if isinstance(source, list) for member in source[:_MEMBERS_ASKED]]
    platform = _platform_of(objects, machine) if objects else images[0][0].platform
    return [
        ObjectBuild(number, platform, source) if isinstance(source, list) else LinkedBuild(number, *images[number])
        for number, source in enumerate(sources)
    ]


def _platform_of(members: Sequence[Member], machine: str | None) -> Platform:
    """Choose among the machines that have the objects' CPU: a console if all that has code is built for its model."""
    fitting = platforms_for(members[0].read(HEADER_SIZE), members[0], machine)
    for candidate in fitting[:-1]:
        if all(_is_built_for(member, candidate) for member in members):
            return candidate
    return fitting[-1]


def _is_built_for(member: Member, platform: Platform) -> bool:
    with files.parsing(member):
        try:
            elf = ElfObject(member.read(), member, platform)
        except RefusedFlags:
            return False
        has_mark = any(name in platform.compiler_marks for name, _ in elf.symbols)
        has_code = any(section.flags & EXECUTABLE and section.size for section in elf.sections)
        return has_mark or not has_code or platform.suits_object(elf.flags, elf.attributes())
