"""The C library of the PS1's BIOS, with the faults that it has on a console."""

import pytest

from harness.machine.ps1 import bios
from harness.numbers import s32
from harness.platforms.ps1 import RAND_SEED
from harness.platforms.ps1_bios import CALLS
from harness.support.errors import Halt, HaltKind

from . import ps1_code
from .ps1_code import DATA, T1, T2, r3000, words

NUMBERS = {
    **{"todigit": 0x0A, "strtoul": 0x0C, "strtol": 0x0D, "abs": 0x0E, "atoi": 0x10, "atob": 0x12, "strcat": 0x15},
    **{"strncat": 0x16, "strcmp": 0x17, "strncmp": 0x18, "strcpy": 0x19, "strncpy": 0x1A, "strlen": 0x1B},
    **{"strchr": 0x1E, "strrchr": 0x1F, "strpbrk": 0x20, "strspn": 0x21, "strcspn": 0x22, "strstr": 0x24},
    **{"toupper": 0x25, "tolower": 0x26, "bcopy": 0x27, "bzero": 0x28, "memcpy": 0x2A, "memset": 0x2B},
    **{"memmove": 0x2C, "memcmp": 0x2D, "memchr": 0x2E, "rand": 0x2F, "srand": 0x30, "qsort": 0x31},
}
A, B = DATA, DATA + 0x40


@pytest.fixture(scope="module")
def bench():
    return ps1_code.bench(budget=10_000)


def call(bench, number, arguments, memory=None, vector=0xA0):
    stub = words(r3000("ori", 0, T2, immediate=vector), r3000("jr", T2), r3000("ori", 0, T1, immediate=number))
    return bench.run(stub, memory=memory, **{f"a{n}": value for n, value in enumerate(arguments)})


@pytest.mark.parametrize(
    ("name", "arguments", "first", "second", "result", "after"),
    [
        ("memcpy", (A, B, 2), b"abc", b"xyz", A, b"xyc"),
        ("memcpy", (A + 1, A, 3), b"abcd", b"", A + 1, b"aaaa"),
        ("memcpy", (A, B, -1), b"abc", b"xyz", A, b"abc"),
        ("memcpy", (0, B, 2), b"abc", b"xyz", 0, b"abc"),
        ("bcopy", (B, A, 2), b"abc", b"xyz", B, b"xyc"),
        ("memmove", (A, A + 1, 2), b"abcd", b"", A, b"bccd"),
        ("memmove", (A + 1, A, 2), b"abcde", b"", A + 1, b"aabce"),
        ("memset", (A, 0x178, 2), b"abc", b"", A, b"xxc"),
        ("memset", (A, 1, 0), b"abc", b"", 0, b"abc"),
        ("bzero", (A, 2), b"abc", b"", A, b"\0\0c"),
        ("memcmp", (A, B, 3), b"abc", b"abc", 0, None),
        ("memcmp", (A, B, 3), b"abc", b"axa", 2, None),
        ("memcmp", (A, B, 3), b"abc", b"axc", 0, None),
        ("memchr", (A, ord("c"), 3), b"abc", b"", A + 2, None),
        ("memchr", (A, ord("c"), 2), b"abc", b"", 0, None),
        ("strlen", (A,), b"abc", b"", 3, None),
        ("strlen", (0,), b"", b"", 0, None),
        ("strcmp", (A, B), b"abc", b"abf", -3, None),
        ("strcmp", (A, B), b"\xff", b"a", -98, None),
        ("strcmp", (0, B), b"", b"a", -1, None),
        ("strncmp", (A, B, 2), b"abc", b"abf", 0, None),
        ("strcpy", (A, B), b"abcd", b"xy", A, b"xy\0d"),
        ("strncpy", (A, B, 4), b"abcde", b"xy", A, b"xy\0\0e"),
        ("strncpy", (A, B, 1), b"abc", b"xy", A, b"xbc"),
        ("strcat", (A, B), b"ab\0....", b"xy", A, b"abxy\0.."),
        ("strncat", (A, B, 1), b"ab\0....", b"xy", A, b"abx\0..."),
        ("strchr", (A, ord("b")), b"abb", b"", A + 1, None),
        ("strchr", (A, 0), b"abb", b"", A + 3, None),
        ("strrchr", (A, ord("b")), b"abb", b"", A + 2, None),
        ("strspn", (A, B), b"abca", b"ba", 2, None),
        ("strcspn", (A, B), b"abca", b"xc", 2, None),
        ("strpbrk", (A, B), b"abc", b"xc", A + 2, None),
        ("strpbrk", (A, B), b"abc", b"x", A, None),
        ("strstr", (A, B), b"xaab", b"aab", A + 1, None),
        ("strstr", (A, B), b"aaab", b"aab", 0, None),
        ("toupper", (0x100 + ord("q"),), b"", b"", ord("Q"), None),
        ("tolower", (ord("["),), b"", b"", ord("["), None),
        ("todigit", (ord("Z"),), b"", b"", 35, None),
        ("todigit", (ord("-"),), b"", b"", 9_999_999, None),
        ("abs", (-5,), b"", b"", 5, None),
        ("atoi", (A,), b" \t-120x", b"", -120, None),
        ("atoi", (A,), b"010", b"", 8, None),
        ("atoi", (A,), b"+5", b"", 0, None),
        ("strtol", (B, A, 16), b"....", b"0b11", 3, words(B + 4)),
        ("strtol", (A, 0, 0), b"o17", b"", 15, None),
        ("strtoul", (A, 0, 10), b"-1", b"", 0, None),
        ("atob", (B, A), b"....", b"0x1F,", B + 4, words(31)),
    ],
)
def test_a_call_does_what_the_console_does(bench, name, arguments, first, second, result, after):
    machine = call(bench, NUMBERS[name], arguments, {A: first + b"\0", B: second + b"\0"})
    assert s32(machine.get("v0")) == s32(result)
    assert machine.memory.read(A, len(first)) == (after or first)


def test_rand_is_the_generator_of_the_c_standard(bench):
    assert call(bench, NUMBERS["srand"], [7]).memory.read(RAND_SEED, 4) == words(7)
    machine = call(bench, NUMBERS["rand"], [], {RAND_SEED: words(1)})
    assert (machine.get("v0"), machine.memory.read_number(RAND_SEED, 4)) == (16838, 1103527590)


@pytest.mark.parametrize(
    ("vector", "number", "arguments", "message", "kind"),
    [
        (0xA0, 0x31, [], "calls bios_qsort, which has no hook", HaltKind.UNHOOKED_IMPORT),
        (0xB0, 0x3F, [], "calls bios_puts", HaltKind.UNHOOKED_IMPORT),
        (0xC0, 0x0A, [], "calls bios_c0_0a", HaltKind.UNHOOKED_IMPORT),
        (0xA0, 0x2A, [A, 0, 1], "calls bios_memcpy, which reads 0x00000000, through a null", HaltKind.BAD_ACCESS),
        (0xA0, 0x2B, [A, 0, 2**30], "instruction budget", HaltKind.OUT_OF_BUDGET),
        (0xA0, 0x25, [0xE9], "outside ASCII", HaltKind.OTHER),
    ],
)
def test_what_is_not_modelled_is_named(bench, vector, number, arguments, message, kind):
    with pytest.raises(Halt, match=message) as halted:
        call(bench, number, arguments, vector=vector)
    assert halted.value.kind is kind


def test_each_modelled_call_has_an_entry():
    assert bios.FUNCTIONS.keys() <= set(CALLS.values())
    assert len(set(CALLS.values())) == len(CALLS)
