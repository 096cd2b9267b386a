"""Makes the GameCube's code and files for tests."""

import struct
from functools import cache

from harness.machine.gamecube.decode import OPCODES, decode
from harness.platforms.gamecube import GAMECUBE

from .machines import Bench

CODE, DATA = 0x8000_4000, 0x8020_0000
BLR = 0x4E80_0020
ADDR32, LOWER, UPPER, CALL, SMALL = 1, 4, 6, 10, 109
"""These are types of relocation."""
_NAMES = list(OPCODES)


def ppc(name, d=0, a=0, b=0, c=0, immediate=0):
    """Return the word of an instruction. Its fields are in the order that they have in the word."""
    return OPCODES[name] | d << 21 | a << 16 | b << 11 | c << 6 | immediate & 0xFFFF


def paired(name, d, a, offset=0, quantiser=0, is_single=False):
    """Return the word of `psq_l` or `psq_st`."""
    return ppc(name, d, a, immediate=is_single << 15 | quantiser << 12 | offset & 0xFFF)


def special(name, register, number):
    """Return the word of `mfspr` or `mtspr`."""
    return ppc(name, register, number & 31, number >> 5)


def branch(distance, links=False):
    return OPCODES["b"] | distance & 0x3FF_FFFC | links


def words(*values):
    return struct.pack(f">{len(values)}I", *values)


def random_word(random):
    """Return some instruction with random operands."""
    name = random.choice(_NAMES)
    word = OPCODES[name] | random.getrandbits(15) << 11 | (random.random() < 0.3)
    for field in (0x400, 0x3C0, 0x3E):  # In some instructions these bits are operands too.
        changed = word | random.getrandbits(11) & field
        word = changed if decode(changed).name == name else word
    return word


@cache
def bench():
    return Bench(GAMECUBE, CODE, budget=2000)


def run(*code, **registers):
    """Run some words, and return the machine."""
    return bench().run(words(*code, BLR), **registers)


def dol(code, data=b"", code_address=CODE, data_address=DATA):
    header = bytearray(0x100)
    for part, offset, address, size in ((0, 0, code_address, len(code)), (7, len(code), data_address, len(data))):
        for row, number in enumerate((0x100 + offset, address, size) if size else ()):
            struct.pack_into(">I", header, 0x48 * row + 4 * part, number)
    struct.pack_into(">3I", header, 0xD8, data_address + len(data), 0x1000, code_address)
    return bytes(header) + code + data


def rel(number, code, data, relocations):
    """Return a REL whose sections 1 to 3 are code, data and blanks.

    `relocations` has a list for each module that they lead to. Each has a section, an offset, a type, and the target's
    section and offset.
    """
    start = 0x4C + 4 * 8
    table = words(0, 0, start | 1, len(code), start + len(code), len(data), 0, 0x20)
    imports_at = start + len(code) + len(data)
    imports = lists = b""
    for module, entries in relocations.items():
        imports += words(module, imports_at + 8 * len(relocations) + len(lists))
        for section, offset, type, target_section, addend in entries:
            lists += struct.pack(">HBBI", 0, 202, section, 0) + struct.pack(
                ">HBBI", offset, type, target_section, addend
            )
        lists += struct.pack(">HBBI", 0, 203, 0, 0)
    header = words(number, 0, 0, 4, 0x4C, 0, 0, 3, 0x20, imports_at + len(imports), imports_at, len(imports))
    return header.ljust(0x4C, b"\0") + table + code + data + imports + lists


def disc(program, folder, name, contents, code=b"GPVE01"):
    """Return a plain image that has one file in one folder, after an empty folder."""
    names = b"empty\0" + folder + b"\0" + name + b"\0"
    table_at = 0x2440 + len(program)
    file_at = table_at + 4 * 12 + len(names)
    table = words(1 << 24, 0, 4, 1 << 24, 0, 2, 1 << 24 | 6, 0, 4, 7 + len(folder), file_at, len(contents)) + names
    header = (code.ljust(0x1C, b"\0") + b"\xc2\x33\x9f\x3d").ljust(0x420, b"\0") + words(0x2440, table_at, len(table))
    return header.ljust(0x2440, b"\0") + program + table + contents


def object_file(sections, symbols, relocations):
    """Return an ELF object.

    `sections` has the bytes of each by its name. `symbols` has a section, an offset and a size for each name, or None
    for one that is not defined. Each relocation is of the code, and has an offset, a type, a symbol and an addend.
    """
    numbers = {name: number for number, name in enumerate(sections, 1)}
    is_local = {name: name.startswith(("@", ".")) for name in symbols}
    order = sorted(symbols, key=lambda name: not is_local[name])
    titles = [*sections, ".rela.text", ".symtab", ".strtab"]
    strings = b"\0" + b"".join(name.encode() + b"\0" for name in (*titles, *order))

    def string(name):
        return strings.index(b"\0" + name.encode() + b"\0") + 1

    table = bytes(16)
    for name in order:
        section, offset, size = symbols[name] or ("", 0, 0)
        kind = 0 if not size else 2 if section == ".text" else 1
        info = (0 if is_local[name] else 0x10) | kind
        table += struct.pack(">3IBBH", string(name), offset, size, info, 0, numbers.get(section, 0))
    fixups = b"".join(words(at, order.index(name) + 1 << 8 | type, addend) for at, type, name, addend in relocations)
    flags = {".text": 6, ".rodata": 2, ".sdata2": 3}
    symbol_table = len(sections) + 2
    described = [(1, flags.get(name, 3), data, 0, 0, 0) for name, data in sections.items()]
    described += [(4, 0, fixups, symbol_table, numbers[".text"], 12)]
    described += [(2, 0, table, symbol_table + 1, 1 + sum(is_local.values()), 16), (3, 0, strings, 0, 0, 0)]
    body, headers = b"", bytes(40)
    for title, (type, flag, data, link, info, entry) in zip(titles, described, strict=True):
        headers += words(string(title), type, flag, 0, 52 + len(body), len(data), link, info, 4, entry)
        body += data.ljust(len(data) + -len(data) % 4, b"\0")
    fields = (1, 20, 1, 0, 0, 52 + len(body), 1 << 31, 52, 0, 0, 40, len(titles) + 1, len(titles))
    return b"\x7fELF\1\2\1".ljust(16, b"\0") + struct.pack(">HHIIIIIHHHHHH", *fields) + body + headers
