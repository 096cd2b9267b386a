"""Builds small GBA programs as the tests run, and runs one routine of a program in this process."""

import shutil
import subprocess

import pytest

from harness.machine.base import Setup, Tracer
from harness.machine.create import create_machine
from harness.support.junk import ZEROS

needs_compiler = pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs arm-none-eabi-gcc")


def link(path, sources, script, *flags):
    """Compile sources, given by their file names, into an ELF, with its map beside it."""
    folder = path.parent
    for name, text in {**sources, "link.ld": script}.items():
        (folder / name).write_text(text)
    usual = ["-O2", "-nostdlib", "-mcpu=arm7tdmi", "-mthumb", "-mthumb-interwork", "-ffreestanding"]
    linking = ["-T", "link.ld", f"-Wl,-n,--no-warn-rwx-segments,-Map,{path.stem}.map", "-lgcc", "-o", path.name]
    subprocess.run(["arm-none-eabi-gcc", *usual, *flags, *sources, *linking], cwd=folder, check=True)
    return path


def objcopy(path, name, *flags):
    subprocess.run(["arm-none-eabi-objcopy", *flags, path.name, name], cwd=path.parent, check=True)
    return path.with_name(name)


def run(program, target, *arguments, on_read=None):
    """Return a routine's result. `on_read` is given the address, the size and the site of each read."""
    program = program.needing([target])
    image, platform = program.image, program.platform
    setup = Setup(image.segments, platform.convention, platform.stack, image.registers, 10_000, traceable=True)
    machine = create_machine(platform, setup)

    def access(address, size, value, is_store):
        if on_read and not is_store and image.read(address, size):
            on_read(address, size, machine.site)

    machine.trace(Tracer(access=access))
    machine.begin(ZEROS)
    slots = platform.convention.slots(["int"] * len(arguments))
    machine.call(program.entry(target), [(slot, "int", value) for slot, value in zip(slots, arguments, strict=True)])
    result = machine.take(platform.convention.results[:1], "int")
    machine.close()
    return result
