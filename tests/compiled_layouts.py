"""What a cross compiler makes of a header's structs, to hold the layouts against."""

import subprocess
from io import BytesIO

from elftools.elf.elffile import ELFFile

from harness.header.target import find_target
from harness.world.fixed_array import Array
from harness.world.scalars import bits

from .armeb import ARMEB

_EE = "mipsel-linux-gnu-gcc -march=r5900 -mabi=eabi -mgp64 -mlong32 -msingle-float -mno-abicalls -fno-pic -G0"
COMPILERS = {
    "gba": "arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb",
    "gba-apcs": "arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb -mabi=apcs-gnu",
    "ps2-long32": _EE,
    "gamecube-gcc": "clang --target=powerpc-none-eabi -mcpu=750",
    "n64": "mips-linux-gnu-gcc -march=vr4300 -mabi=32 -mfp32 -mno-abicalls -fno-pic -G0",
    "ps1-c99": "mipsel-linux-gnu-gcc -march=r3000 -mfp32 -msoft-float -mno-abicalls -fno-pic -G0",
    "msvc": "clang --target=i386-pc-windows-msvc-elf",
    "i386": "clang --target=i386-linux-gnu",
    "arm": "arm-linux-gnueabi-gcc",
    "aarch64": "aarch64-linux-gnu-gcc",
    ARMEB.name: "arm-linux-gnueabi-gcc -mbig-endian",
}
C_NAMES = {".from_": ".from", ".clear_": ".clear"}
"""The members of the sample header whose fields have other names."""


def leaves(type, path="", offset=0):
    """Yield the path in C, the offset and the type of each number or pointer. Of an array, only the last element."""
    if not type.parts:
        yield path, offset, type
    parts = type.parts[-1:] if isinstance(type, Array) else type.parts
    for step, at, part in parts:
        yield from leaves(part, path + C_NAMES.get(step, step), offset + at)


def probes(name, layout, byte_order):
    """Yield what is probed, a C definition of the constant `@`, and the bytes that the layout expects it to have."""

    def word(value):
        return value.to_bytes(4, byte_order)

    yield name, f"const int @ = sizeof({name});", word(layout.size)
    for path, at, type in leaves(layout):
        if isinstance(type, bits):
            only_these_bits = (type.mask << 8 * at).to_bytes(layout.size, "little")  # a mask starts at the first byte
            yield name + path, f"const {name} @ = {{{path} = -1}};", only_these_bits
        else:
            place = f"__builtin_offsetof({name}, {path[1:]}), sizeof((({name} *)0)->{path[1:]})"
            yield name + path, f"const int @[] = {{{place}}};", word(at) + word(type.size)


def compiled_constants(source, target, folder, flags):
    """Compile C for a target, and return the bytes of each of its constants by name."""
    (folder / "probe.c").write_text(source)
    options = ["-c", "-w", "-Wno-packed-bitfield-compat", "-ffreestanding", "-fno-zero-initialized-in-bss", *flags]
    subprocess.run([*COMPILERS[target].split(), *options, "probe.c"], cwd=folder, check=True)
    elf = ELFFile(BytesIO((folder / "probe.o").read_bytes()))
    data = elf.get_section_by_name(".rodata").data()
    symbols = elf.get_section_by_name(".symtab").iter_symbols()
    return {symbol.name: data[symbol["st_value"] :][: symbol["st_size"]] for symbol in symbols}


def disagreements(header, source, target, names, folder, flags=()):
    """Return how many sizes and fields were compared, and those that the compiler has elsewhere."""
    platform = find_target(target).platform
    layouts = {name: header.struct(name)._layout.bound(platform) for name in names}
    checks = [probe for name, layout in layouts.items() for probe in probes(name, layout, platform.byte_order)]
    definitions = [definition.replace("@", f"probe{n}") for n, (_, definition, _) in enumerate(checks)]
    found = compiled_constants("\n".join([source, *definitions]), target, folder, flags)
    return len(checks), [what for n, (what, _, expected) in enumerate(checks) if found[f"probe{n}"] != expected]


def random_structs(random, count, has_attributes=True):
    """Return a header of structs and unions with every feature that moves a member, and their names."""
    numbers = {"char": 8, "unsigned char": 8, "short": 16, "int": 32, "unsigned": 32, "long long": 64, "enum E": 8}
    lines, names = ["enum E { A, B = 200 };"], []

    def attribute():
        if not has_attributes:
            return ""
        return random.choice(
            ["", *[f" __attribute__(({a}))" for a in ("packed", "aligned(2)", "aligned(8)")], *[""] * 12]
        )

    def members(prefix, depth):
        for n in range(random.randint(1, 6)):
            kind, number, name = random.random(), random.choice(list(numbers)), f"{prefix}{n}"
            if kind < 0.35:
                yield f"{number} {name} : {random.randint(1, numbers[number])}{attribute()};"
            elif kind < 0.45 and n:
                yield f"{number} : {random.choice([0, random.randint(1, numbers[number])])};"
            elif kind < 0.55 and depth < 2:
                yield f"{random.choice(['struct', 'union'])} {{ {' '.join(members(name + '_', depth + 1))} }};"
            else:
                type = random.choice([number, number, "float", "double", "void *", "long", *names[:4]])
                yield f"{type} {name}{random.choice(['', '', '[3]'])}{attribute()};"

    for n in range(count):
        name, pack = f"{random.choice(['struct'] * 5 + ['union'])} S{n}", random.choice([1, 2, 4, *[""] * 12])
        lines += [f"#pragma pack({pack})", f"{name} {{ {' '.join(members('m', 0))} }}{attribute()};"]
        names.append(name)
    return "\n".join(lines) + "\n", names
