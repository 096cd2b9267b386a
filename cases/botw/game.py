"""Version 1.5.0's `main` module. The addresses are from the zeldaret/botw decompilation."""

from pathlib import Path

from harness import Address, Executable, Game

GAME = Game(
    "botw",
    "Breath of the Wild (Switch 1.5.0)",
    "aarch64",
    Executable(
        sha256="898dc199301f7c419be5144bb5cb27e2fc346e22b27345ba3fb40c0060c2baf8",
        other_forms=("d9fa308d0ee7c0ab081c66d987523385e1afe06f66731bbfa32628438521c106",),
        only_known=True,
    ),
    stand_in=Path(__file__).parents[2] / "standins/botw/stand-in.nso",
    symbols={
        "Random_init": Address(0x71_00B2_0898, 0x44),
        "Random_initWords": Address(0x71_00B2_08DC, 0x44),
        "Random_getU32": Address(0x71_00B2_0920, 0x2C),
    },
)
