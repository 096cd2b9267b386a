"""The USA release: its addresses, and the hashes by which its routines are recognised.

The addresses are from the gsret/goldensun disassembly, and most names from PascalPixel/alchemy.
"""

from dataclasses import replace
from pathlib import Path

from harness import AAPCS, Address, Cartridge, Game, Library

GAME = Game(
    "golden-sun",
    "Golden Sun (USA)",
    "gba",
    Cartridge(
        code="AGSE",
        sha1="5c4695205413df7db52b9a184815a07783999971",
        needs=0xA0400,
        others={"AGFE": "The Lost Age, the sequel"},
        copies=[(0x08000770, 0x03000000, 0x1400)],
    ),
    stand_in=Path(__file__).parents[2] / "standins/golden_sun/stand-in.elf",
    convention=replace(AAPCS, preserved=AAPCS.preserved[1:]),  # r4 is scratch in this game
    symbols={
        "Random16": Address(0x08004459, 0x24, code="212724b5a4e8"),
        "Encounter_SelectEnemyGroup": Address(0x0808AE75, 0x1B8, code="0fb5d8e845fb"),
        "Encounter_SelectMusic": Address(0x0808B321, 0x78, code="837f38dcc41a"),
        "Party_AverageLevel": Address(0x08077349, 0x4C, code="9e5f4d3c7e9e"),
        "Party_Count": Address(0x080795FD, 0x20, code="2931426b275f"),
        "Unit_Get": Address(0x08077395, 0x44, code="b1c8871377d7"),
        "Flag_Test": Address(0x08079339, 0x20, code="e4e504ef405f"),
        "Fixed_Multiply": Address(0x03000118, 0x14, code="8aadcdad9079"),
        "Fixed_Divide": Address(0x0300013C, 0x28, code="1e16ab464495"),
        "Divide": Address(0x03000380, 0x240, code="63a0476e1102"),
    },
)

DIVISION = Library("Divide", "the port divides with Python's own operators")
