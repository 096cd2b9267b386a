"""Runs the ARM, Thumb and memory checks of jsmolka/gba-tests.

python -m bench.gba_tests CHECKOUT
"""

import re
from pathlib import Path

import click

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms.gba import GBA
from harness.support.errors import Halt
from harness.support.junk import ZEROS

ROM = 0x0800_0000
NOP = bytes.fromhex("0000a0e1")
VSYNC = bytes.fromhex("03002de90103a0e3")  # each program waits for the screen before it shows its result


def failures(rom: bytes, register: str) -> list[int]:
    """The numbers of the checks that fail. An ARM check that fails goes on into the next."""
    end = rom.index(VSYNC)
    machine = create_machine(GBA, Setup([(ROM, rom)], GBA.convention, range(0x0200_0000, GBA.stack.stop)))
    jumps = [ROM + at for at in range(4, end, 4) if machine.instruction(ROM + at).target == ROM + end]
    exits = [at for at in jumps if register in machine.instruction(at - 4).text]
    failed: list[int] = []

    def note_failure() -> bool:
        failed.append(machine.get(register))
        machine.set(register, 0)
        return False

    def finish() -> bool:
        note_failure()
        raise Halt("finished")

    for address in exits:
        machine.hook(address, note_failure)
    machine.hook(ROM + end, finish)
    while True:
        machine.begin(ZEROS)
        failed.clear()
        for address in exits:
            machine.place(address, NOP)
        try:
            machine.call(ROM)
        except Halt as halt:
            if halt.cause == "finished":
                return [number for number in failed if number]
            assert halt.address and halt.address not in exits
            print(f"  refused at {halt.address:#x}, and run again without that instruction: {halt.cause}")
            exits.append(halt.address)


@click.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(checkout: Path) -> None:
    """Run the tests in a CHECKOUT of jsmolka/gba-tests, and count what comes out right."""
    if not (checkout / "arm/arm.gba").is_file():
        raise click.ClickException(f"{checkout} has no arm/arm.gba, so it is no checkout of gba-tests")
    for suite, register in (("arm", "r12"), ("thumb", "r7"), ("memory", "r12")):
        source = "\n".join(path.read_text() for path in (checkout / suite).glob("*.asm"))
        numbers = {int(number) for number in re.findall(r"^t(\d{3}):", source, re.MULTILINE)}
        failed = failures((checkout / suite / f"{suite}.gba").read_bytes(), register)
        ran = {number for number in numbers if suite != "thumb" or not failed or number <= failed[0]}
        print(f"{suite}: {len(ran - set(failed))} of {len(numbers)} checks; failed: {failed or 'none'}")


if __name__ == "__main__":
    main()
