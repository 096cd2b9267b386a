"""Loads a program by its splat YAML, which names the file and says where its segments go."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..platforms.n64 import N64
from ..platforms.registry import platform
from ..support import files
from ..support.errors import InputError
from .image import Image
from .n64_rom import read_rom
from .overlays import group_overlays
from .release import Loader
from .sections import Section
from .splat import MACHINES, Split, is_splat, read_split
from .symbols import Symbols


def cut_from(image: Image, data: bytes, sections: Sequence[Section]) -> None:
    """Give an image these sections, with the bytes of `data` at the offset at which each is stored, and no others."""
    image.segments, image.sections = [], []
    for section in sections:
        stored = b""
        if section.stored_at is not None and section.content != "blank":
            stored = data[section.stored_at : section.stored_at + len(section.span)]
        if section.overlay:
            section = replace(section, data=stored or None)
        elif stored:
            image.segments.append((section.span.start, stored))
        image.sections.append(replace(section, stored_at=None))
    image.overlays = group_overlays(image.sections)


def _target_bytes(split: Split) -> bytes:
    if not split.target.is_file():
        raise InputError(f"{split.path} splits {split.target}, and there is no such file")
    if split.machine == N64.name:
        try:
            return read_rom(split.target)
        except files.WrongKind:
            pass  # It may be one overlay, which the project has taken out of the ROM and expanded.
    return files.read(split.target)


def _load(path: Path, machine: str | None) -> Image:
    if not is_splat(path):
        raise files.WrongKind(f"{path} is no splat configuration")
    split = read_split(path)
    if machine not in (None, split.machine):
        raise InputError(f"{path} is for the {split.machine}, not for {machine}")
    data = _target_bytes(split)
    split.check_target(data, split.target)
    image = Image(split.machine, [], Symbols(split.symbols))
    if split.machine == N64.name:
        image.unmapped_rom = data
    cut_from(image, data, split.sections)
    if not image.sections:
        raise InputError(f"{path} gives no segment a `vram`, so nothing of {split.target} is in memory")
    pointer = platform(split.machine).global_pointer
    if pointer is not None and image.symbols.named(pointer[1]):
        image.registers = {pointer[0]: image.symbols.named(pointer[1])[-1].address}
    return image.with_overlays()


LOADERS = tuple(Loader(_load, machine=machine) for machine in MACHINES.values())
