"""What a cross compiler makes of a header's structs, to hold the layouts against."""

import subprocess
from io import BytesIO

from elftools.elf.elffile import ELFFile

from harness.world.arrays import Array
from harness.world.scalars import bits

_EE = "mipsel-linux-gnu-gcc -march=r5900 -mabi=eabi -mgp64 -mlong32 -msingle-float -mno-abicalls -fno-pic -G0"
COMPILERS = {
    "gba": "arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb",
    "gba-apcs": "arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb -mabi=apcs-gnu",
    "ps2-long32": _EE,
    "arm": "arm-linux-gnueabi-gcc",
    "aarch64": "aarch64-linux-gnu-gcc",
}


def leaves(type, path="", offset=0):
    """Of an array, only the last element."""
    if not type.parts:
        yield path, offset, type
    for step, at, part in type.parts[-1:] if isinstance(type, Array) else type.parts:
        yield from leaves(part, path + {".from_": ".from", ".clear_": ".clear"}.get(step, step), offset + at)


def disagreements(header, source, machine, names, folder, flags=()):
    """Returns how many sizes and fields were compared, and those that the compiler has elsewhere."""
    lines, expected = [source], []

    def expect(what, declaration, value):
        lines.append(declaration.replace("@", f"probe{len(expected)}"))
        expected.append((what, value))

    for name in names:
        layout = header.struct(name)._layout
        expect(name, f"const int @ = sizeof({name});", layout.size)
        for path, at, type in leaves(layout):
            if isinstance(type, bits):
                expect(name + path, f"const {name} @ = {{{path} = -1}};", type.mask << 8 * at)
            else:
                place = f"__builtin_offsetof({name}, {path[1:]}), sizeof((({name} *)0)->{path[1:]})"
                expect(name + path, f"const int @[] = {{{place}}};", at | type.size << 32)
    (folder / "probe.c").write_text("\n".join(lines))
    options = [
        "-c",
        "-w",
        "-Wno-packed-bitfield-compat",
        "-ffreestanding",
        "-fno-zero-initialized-in-bss",
        *flags,
        "probe.c",
    ]
    subprocess.run([*COMPILERS[machine].split(), *options], cwd=folder, check=True)
    elf = ELFFile(BytesIO((folder / "probe.o").read_bytes()))
    data, found = elf.get_section_by_name(".rodata").data(), {}
    for symbol in elf.get_section_by_name(".symtab").iter_symbols():
        start = symbol["st_value"]
        found[symbol.name] = int.from_bytes(data[start : start + symbol["st_size"]], "little")
    return len(expected), [what for n, (what, value) in enumerate(expected) if found[f"probe{n}"] != value]


def random_structs(random, count):
    """A header of structs and unions with every feature that moves a member, and their names."""
    numbers = {"char": 8, "unsigned char": 8, "short": 16, "int": 32, "unsigned": 32, "long long": 64, "enum E": 8}
    lines, names = ["enum E { A, B = 200 };"], []

    def attribute():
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
