"""The formats of program files. A new format is a module with a `Loader`, and one entry in `LOADERS`."""

from __future__ import annotations

from pathlib import Path

from ..support import files
from ..support.errors import InputError
from . import cartridge, disc_game, elf, gamecube, n64_rom, nso, pe, psx_exe, splat_loader
from .image import Image
from .implied_mappings import implied_mappings

LOADERS = (
    elf.LOADER,
    nso.LOADER,
    pe.LOADER,
    psx_exe.LOADER,
    cartridge.LOADER,
    gamecube.LOADER,
    *disc_game.LOADERS,
    n64_rom.LOADER,
    *splat_loader.LOADERS,
)


def load_any(path: Path, machine: str | None = None, base: int | None = None) -> Image:
    """Load a program of any known format. With `base`, a file that has no magic of its own is taken for raw code."""
    image = _recognise(path, machine, base)
    image.mappings = implied_mappings(image)
    image.find_global_pointers()
    target = image.platform
    segments = [*image.segments, *(segment for area in image.overlays.values() for segment in area.segments)]
    if not any(data for _, data in segments):
        raise InputError(f"{path} is empty")
    if not any(target.region(target.fold(start), len(data)) for start, data in segments):
        regions = ", ".join(f"{region.name} at {region.start:#010x}" for region in target.regions if region.runs)
        raise InputError(f"{path} would lie at {segments[-1][0]:#010x}, outside the {target.name}'s {regions}")
    return image


def _recognise(path: Path, machine: str | None, base: int | None) -> Image:
    start = files.head(path)
    for loader in LOADERS:
        if loader.magic and start.startswith(loader.magic):
            return loader.load(path, machine)
    if base is not None:
        if machine is None:
            raise InputError("raw code needs --machine as well as --base")
        return Image(machine, [(base, files.read(path))], is_whole_file=True)
    for loader in LOADERS:
        if not loader.magic and machine in (None, loader.machine):
            try:
                return loader.load(path, machine)
            except files.WrongKind:
                continue
    raise files.WrongKind(f"{path} is {files.describe(path)}: for raw code, give --machine and --base")
