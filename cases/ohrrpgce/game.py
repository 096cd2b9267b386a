"""The Android release "wip 20160202.7704": libs/armeabi/libapplication.so in ohrrpgce/ohrrpgce-apt."""

from pathlib import Path

from harness import Address, Executable, Game

BASE = 0x1000_0000
"""Where the arm machine loads a shared object."""

GAME = Game(
    "ohrrpgce",
    "the OHRRPGCE (Android, wip 20160202.7704)",
    "arm",
    Executable(sha256="b15411806571a8b7291776564d3cecaa0e6932c98e5289430dbaaa57dd35cd12", only_known=True),
    stand_in=Path(__file__).parents[2] / "standins/ohrrpgce/stand-in.so",
    # The file has its own names for all else. These are private to FreeBASIC's runtime.
    symbols={
        "twister": Address(BASE + 0x1555E1, size=0x170),
        "algorithm": BASE + 0x19B7BC,
        "generator": BASE + 0x19E370,
        "spare_strings": BASE + 0x19ED40,
    },
)
