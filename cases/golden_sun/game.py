"""The USA release: its addresses, and the hashes by which its routines are recognised.

The addresses are from the gsret/goldensun disassembly, and most names from PascalPixel/alchemy.
"""

from dataclasses import replace
from pathlib import Path

from harness import AAPCS, Address, Cartridge, Game, Library, Unreached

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
        "Flag_Set": Address(0x08079359, 0x1C, code="fbaf4b27d94a"),
        "Flag_Clear": Address(0x08079375, 0x1C, code="4de2c9ae4a48"),
        "Encounter_SelectSceneZones": Address(0x0808ACE1, 0x110, code="bba7b6b6c1c1"),
        "Encounter_WorldMapZone": Address(0x0808ADF1, 0x84, code="3b83f1804e52"),
        "Backdrop_SelectByScene": Address(0x0808B25D, 0x54, code="b75855649add"),
        "Backdrop_SelectByTerrain": Address(0x0808B2B1, 0x70, code="ea3219f66d24"),
        "ObjectTable_Get": Address(0x0808BA1D, 0x1C, code="aac997ed6a06"),
        "ObjectTable_Snapshot": Address(0x0808BA39, 0xF4, code="0110686e792b"),
        "ObjectTable_Restore": Address(0x0808BB2D, 0x118, code="20ca20fb1dd8"),
        "Field_ClearRequests": Address(0x0808BC45, 0x58, code="efa93d013974"),
        "Field_CountRequests": Address(0x0808BC9D, 0x88, code="e0b808b8f0c0"),
        "Field_RunScene": Address(0x0808C4F9, 0x97C, code="b89dfc7ce7e5"),
        "Field_UsePsynergy": Address(0x0808E681, 0x2EC, code="8843c3946fb6"),
        "BattleFx_Run": Address(0x08096811, 0x150, code="88124b8bd164"),
        "BattleFx_DispatchRequestKind": Address(0x08096961, 0x150, code="64bc5a5d19f7"),
        "Psynergy_Finish": Address(0x08096AB1, 0x40, code="c294c31c3ac6"),
        "Psynergy_Expire": Address(0x08096AF1, 0x38, code="7331789ffb83"),
        "EffectSlots_Update": Address(0x08096F8D, 0x24, code="34b62006532f"),
        "EffectSlot_Update": Address(0x0809B805, 0x68, code="de5d0256401a"),
        "EffectSlot_Place": Address(0x0809BA5D, 0x14, code="9bf88c15a2e6"),
        "EffectSlot_Animate": Address(0x0809BA71, 0xC, code="df92311ca1ca"),
        "EffectSlot_Init": Address(0x0809BA91, 0xA4, code="21c47e64ad06"),
        "WorldMap_DrawMarkers": Address(0x0809BCF9, 0x440, code="f18d0bc05a1f"),
        "Fixed_Multiply": Address(0x03000118, 0x14, code="8aadcdad9079"),
        "Fixed_Divide": Address(0x0300013C, 0x28, code="1e16ab464495"),
        "Divide": Address(0x03000380, 0x240, code="63a0476e1102"),
    },
)

DIVISION = Library("Divide", "the port divides with Python's own operators")
ONLY_THE_PARTY = Unreached("Unit_Get+0x8", "taken", code="b1c8871377d7", why="a party holds only units 0 to 7")
ONLY_SLOTS = Unreached("ObjectTable_Get+0x8", "not taken", code="aac997ed6a06", why="no slot is past 65")
