"""Disc images made from the stand-in."""

from io import BytesIO

import pycdlib

from .support import ROOT

STAND_IN = ROOT / "standins/hack"


def contents(boot="SLUS_202.67"):
    return {
        "SYSTEM.CNF": f"BOOT2 = cdrom0:\\{boot};1\r\nVER = 1.00\r\nVMODE = NTSC\r\n".encode(),
        boot: (STAND_IN / "stand-in.elf").read_bytes(),
        "DATA/GCMN.PRG": (STAND_IN / "GCMN.PRG").read_bytes(),
        "DATA/OTHER.PRG": (STAND_IN / "OTHER.PRG").read_bytes(),
    }


def iso(files):
    disc, image = pycdlib.PyCdlib(), BytesIO()
    disc.new(sys_ident="PLAYSTATION")
    disc.add_directory("/DATA")
    for name, data in files.items():
        disc.add_fp(BytesIO(data), len(data), f"/{name};1")
    disc.write_fp(image)
    return image.getvalue()


def raw_sectors(image, mode):
    header = b"\0" + b"\xff" * 10 + bytes(4) + bytes([mode]) + bytes(8 * (mode == 2))
    return b"".join((header + image[at : at + 2048]).ljust(2352, b"\xee") for at in range(0, len(image), 2048))


def folder(root, files, rename=str):
    for name, data in files.items():
        (root / rename(name)).parent.mkdir(parents=True, exist_ok=True)
        (root / rename(name)).write_bytes(data)
    return root
