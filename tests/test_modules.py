"""NSO files and shared objects: whole, cut short and damaged."""

import hashlib
import struct
from random import Random

import lz4.block
import pytest

from harness.image.elf import load_elf
from harness.image.executable import Executable
from harness.image.loaders import load_any
from harness.image.nso import load_nso
from harness.support.errors import InputError

from .support import SAMPLES, refusal, twinrun

BASE = 0x71_0000_0000


def nso(compress=True, hashed=True, kind=1027, more_tags=b""):
    """A module of three pages that exports `seven`, imports `other`, and has a pointer to each."""
    text = struct.pack("<II4siII", 0, 8, b"MOD0", 0x2010 - 8, 0x528000E0, 0xD65F03C0)
    symbols = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, 0x10, 8) + struct.pack("<IBBHQQ", 7, 0x12, 0, 0, 0, 0)
    rodata = struct.pack("<QQqQQq", 0x2000, kind, 0x10, 0x2008, 2 << 32 | 257, 4) + symbols + b"\0seven\0other\0"
    data = bytes(16) + more_tags + struct.pack("<10Q", 7, 0x1000, 8, 48, 6, 0x1030, 5, 0x1078, 0, 0)
    file = bytearray(struct.pack("<4s8xI44xI192x", b"NSO0", 7 * compress | 56 * hashed, 0x40))
    for n, segment in enumerate((text, rodata, data)):
        stored = lz4.block.compress(segment, store_size=False) if compress else segment
        struct.pack_into("<III", file, 0x10 + 0x10 * n, len(file), 0x1000 * n, len(segment))
        struct.pack_into("<I", file, 0x60 + 4 * n, len(stored))
        struct.pack_into("32s", file, 0xA0 + 0x20 * n, hashlib.sha256(segment).digest())
        file += stored
    return bytes(file)


def patched(data, offset, value):
    return data[:offset] + struct.pack("<I", value) + data[offset + 4 :]


@pytest.mark.parametrize("compress", [False, True])
def test_an_nso_is_unpacked_and_linked(compress):
    image = load_nso(nso(compress), "main")
    assert image.symbols.find("seven").address == BASE + 0x10 and list(image.imports) == ["other"]
    assert struct.unpack("<QQ", image.read(BASE + 0x2000, 16)) == (BASE + 0x10, image.imports["other"] + 4)
    assert image.read(BASE + 0x205F, 1) and image.read(BASE + 0x2060, 1) is None  # the bss is no part of it


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (nso()[:-1], "cut short"),
        (patched(nso(compress=False), 0x110, 0), "text segment does not match its hash"),
        (patched(nso(False, False), 0x108, 0), "no MOD0"),
        (patched(nso(), 0x38, 0xFFFF_FFFF), "more than the limit of 128 MiB"),
        (patched(nso(), 0x24, 0), "rodata segment does not fit its place"),
        (nso(kind=999), "relocation of type 999"),
        (nso(more_tags=struct.pack("<QQ", 36, 0x1000)), "packed relocations"),
        (nso(more_tags=struct.pack("<4Q", 23, 0x1000, 2, 1 << 40)), "more than 2,000,000 relocations"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_an_nso_is_named(data, message):
    with pytest.raises(InputError, match=message):
        load_nso(data, "main")


def test_an_indirect_function_is_bound_as_an_import():
    image = load_nso(nso(kind=1032), "main")
    assert image.read(BASE + 0x2000, 8) == struct.pack("<Q", image.imports["ifunc_10"])


def test_the_command_calls_into_an_nso_and_refuses_a_wrong_one(tmp_path):
    (tmp_path / "main").write_bytes(nso())
    assert twinrun("call", "main", "seven", cwd=tmp_path).stdout.startswith("returned 7 ")
    assert "is a Switch NSO, not for arm" in refusal(twinrun("call", "main", "seven", "--machine", "arm", cwd=tmp_path))


def test_a_release_is_known_in_each_of_its_forms_and_in_no_other(tmp_path):
    forms = [nso(), nso(compress=False), nso(hashed=False)]
    first, second, _ = (hashlib.sha256(form).hexdigest() for form in forms)
    release, path = Executable(first, only_known=True, other_forms=(second,)), tmp_path / "main"
    for form in forms[:2]:
        path.write_bytes(form)
        assert release.load(path, "the game", "aarch64").known_dump
    path.write_bytes(forms[2])
    with pytest.raises(InputError, match="is not the game"):
        release.load(path, "the game", "aarch64")


def test_an_elf_chooses_its_machine():
    builds = ["gba", "gba-arm", "arm", "arm-exe", "aarch64", "aarch64-exe"]
    assert [load_any(SAMPLES / f"{build}.elf").machine for build in builds] == [b.partition("-")[0] for b in builds]
    with pytest.raises(InputError, match="armhf"):
        load_elf(patched((SAMPLES / "arm.elf").read_bytes(), 0x24, 0x5000400), "it")


@pytest.mark.parametrize("name", ["packed", "plain", "arm", "aarch64"])
def test_a_damaged_module_is_loaded_or_refused_in_one_line(name):
    is_elf, random, refused = name.startswith("a"), Random(name), 0
    whole = (SAMPLES / f"{name}.elf").read_bytes() if is_elf else nso(name == "packed", hashed=False)
    for attempt in range(200):
        data = bytearray(whole[: random.randrange(4, len(whole))] if attempt % 4 == 0 else whole)
        for _ in range(attempt % 4):
            at = random.randrange(min(len(data), random.choice((0x100, 0x1000, 1 << 20)))) & ~3
            data[at : at + 4] = random.choice((random.randbytes(4), b"\xff" * 4, bytes(4), b"\1\0\0\0"))
        try:
            (load_elf if is_elf else load_nso)(bytes(data), "it")
        except InputError as error:
            assert str(error).startswith("it ") and "\n" not in str(error)
            refused += 1
    assert refused > 50
