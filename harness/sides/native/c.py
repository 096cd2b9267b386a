"""Writes a case's Interface out as a header for C and C++."""

from __future__ import annotations

from collections.abc import Iterator

from .interface import REORDERED_PREFIX, BitField, Function, Interface, Record, Shape, Value

_TOP = """\
#ifndef TWINRUN_HEADER
#define TWINRUN_HEADER

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define TWINRUN_EXPORT __declspec(dllexport)
#else
#define TWINRUN_EXPORT __attribute__((visibility("default")))
#endif
#define TWINRUN_SITE __FILE__, sizeof __FILE__ - 1, __LINE__

static_assert(sizeof(void *) == 8, "a native port is a 64-bit library");

/* The bits of a PS2 float. Compute with calls->ee_add and its kin, never with the host's operators. */
typedef uint32_t tw_ee32;
/* The PS2's accumulator: the bits of a float, and above them whether it has overflowed. */
typedef uint64_t tw_ee_acc;
"""
_BITS_LOW_FIRST = """\
static inline uint64_t tw_read_bits(const void *from, size_t first, size_t count) {
    uint64_t value = 0;
    for (size_t n = 0, bit = first; n < count; n++, bit++)
        value |= (uint64_t)(((const uint8_t *)from)[bit / 8] >> bit % 8 & 1) << n;
    return value;
}
static inline void tw_write_bits(void *to, size_t first, size_t count, uint64_t value) {
    for (size_t n = 0, bit = first; n < count; n++, bit++) {
        uint8_t *byte = (uint8_t *)to + bit / 8;
        *byte = (uint8_t)((*byte & ~(1u << bit % 8)) | (value >> n & 1) << bit % 8);
    }
}
"""
_BITS_HIGH_FIRST = """\
static inline uint64_t tw_read_bits(const void *from, size_t first, size_t count) {
    uint64_t value = 0;
    for (size_t bit = first; bit < first + count; bit++)
        value = value << 1 | (uint64_t)(((const uint8_t *)from)[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}
static inline void tw_write_bits(void *to, size_t first, size_t count, uint64_t value) {
    for (size_t n = 0, bit = first + count - 1; n < count; n++, bit--) {
        uint8_t *byte = (uint8_t *)to + bit / 8;
        *byte = (uint8_t)((*byte & ~(0x80u >> bit % 8)) | (value >> n & 1) << (7 - bit % 8));
    }
}
"""
_END = """\
#ifdef __cplusplus
}
#endif
#endif"""
_BUILT_IN = {
    "f32": "float",
    "f64": "double",
    "char": "char",
    "void": "void",
    **{f"s{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
}


def header(interface: Interface, notice: str) -> str:
    """Return the text of the header, with the notice as its first comment."""
    return "\n".join([f"/* {notice} */", *_lines(interface), ""])


def _lines(interface: Interface) -> Iterator[str]:
    yield _TOP
    if interface.reordered:
        yield "/* Numbers whose bytes the game keeps in another order. Read one with _get, and make one with _of. */"
    for name, order in interface.reordered.items():
        yield from _reordered_number(name, order)
    for record in interface.records:
        yield f"typedef struct tw_{record.name} tw_{record.name};"
    yield "\n/* Pointers as the game's memory holds them. */"
    for pointer in interface.pointers:
        yield f"typedef struct {{ {_type(Shape(pointer.name))} address; }} {_type(pointer)};"
    yield ""
    if any(record.bit_fields for record in interface.records):
        yield _BITS_HIGH_FIRST if interface.high_bits_first else _BITS_LOW_FIRST
    for record in interface.records:
        yield from _record(record)
    yield from _calls(interface)
    for pointer in interface.pointers:
        yield from _pointer_functions(pointer)
    yield "\n/* The hooks. */"
    yield from map(_call_macro, interface.hooks)
    yield "\n/* What the port defines. */"
    for entry in interface.entries:
        parameters = ", ".join(["tw_World *w", "const tw_Calls *calls", *map(_parameter, entry.parameters)])
        yield f"#define {entry.name} {interface.symbol(entry)}"
        yield f"TWINRUN_EXPORT {_returning(entry.result, entry.name)}({parameters});\n"
    yield _END


def _stem(shape: Shape) -> str:
    """Return the name of a shape without the prefix "tw_"."""
    if shape.to is None:
        return shape.name
    suffix = "_ptr64" if shape.name.endswith("u64") else "_ptr"
    return _stem(shape.to) + suffix


def _type(shape: Shape) -> str:
    if shape.to is None and shape.name in _BUILT_IN:
        return _BUILT_IN[shape.name]
    return f"tw_{_stem(shape)}"


def _declaration(value: Value, name: str, writable: bool) -> str:
    if value.way == "number":
        return f"{_type(value.shape)} {name}"
    if writable:
        return f"{_type(value.shape)} *{name}"
    return f"const {_type(value.shape)} *{name}"


def _parameter(value: Value) -> str:
    return _declaration(value, value.name, writable=value.way in ("out", "inout"))


def _returning(result: Value | None, name: str) -> str:
    """Return the start of a function's declaration, up to its parameters."""
    if result is None:
        return f"void {name}"
    return _declaration(result, name, writable=result.way == "pointer")


def _reordered_number(name: str, order: tuple[int, ...]) -> Iterator[str]:
    plain = _type(Shape(name))
    stored = _type(Shape(REORDERED_PREFIX + name))
    pairs = [(f"((uint8_t *)&value)[{ours}]", f"stored.bytes[{theirs}]") for ours, theirs in enumerate(order)]
    yield f"typedef struct {{ uint8_t bytes[{len(order)}]; }} {stored};"
    yield f"static inline {plain} {stored}_get({stored} stored) {{\n    {plain} value;"
    yield from (f"    {ours} = {theirs};" for ours, theirs in pairs)
    yield "    return value;\n}"
    yield f"static inline {stored} {stored}_of({plain} value) {{\n    {stored} stored;"
    yield from (f"    {theirs} = {ours};" for ours, theirs in pairs)
    yield "    return stored;\n}\n"


def _record(record: Record) -> Iterator[str]:
    if not record.size:
        return
    if record.packed:
        yield "#pragma pack(push, 1)"
    yield f"struct tw_{record.name} {{"
    for member in record.members:
        dimensions = "".join(f"[{length}]" for length in member.shape.lengths)
        yield f"    {_type(member.shape)} {member.name}{dimensions};"
    yield "};"
    if record.packed:
        yield "#pragma pack(pop)"
    yield f'static_assert(sizeof(tw_{record.name}) == {record.size:#x}, "the layout of {record.name}");'
    for bit_field in record.bit_fields:
        yield from _bit_field_functions(f"tw_{record.name}", bit_field)
    yield ""


def _bit_field_functions(owner: str, field: BitField) -> Iterator[str]:
    place = f"of, {8 * field.offset + field.first}, {field.count}"
    type = "uint64_t"
    value = f"tw_read_bits({place})"
    if field.signed:
        type = "int64_t"
        sign = f"{1 << field.count - 1:#x}u"
        value = f"(int64_t)(({value} ^ {sign}) - {sign})"
    yield f"static inline {type} {owner}_get_{field.name}(const {owner} *of) {{ return {value}; }}"
    store = f"tw_write_bits({place}, (uint64_t)to);"
    yield f"static inline void {owner}_set_{field.name}({owner} *of, {type} to) {{ {store} }}"


def _calls(interface: Interface) -> Iterator[str]:
    """Yield the table of the functions that the host lends to the port."""
    yield "typedef struct {"
    yield "    void *(*locate)(uint64_t address);"
    yield "    uint64_t (*address_of)(const void *place);"
    for name, types in interface.floats.items():
        result, *operands = (_type(Shape(type)) for type in types)
        yield f"    {result} (*ee_{name})({', '.join(operands)});"
    for hook in interface.hooks:
        parameters = ["const char *", "size_t", "uint32_t", *map(_parameter, hook.parameters)]
        yield f"    {_returning(hook.result, f'(*{hook.name})')}({', '.join(parameters)});"
    yield "} tw_Calls;\n"


def _pointer_functions(pointer: Shape) -> Iterator[str]:
    """Yield the functions that follow a pointer of the game's, and that make one."""
    assert pointer.to
    handle = _type(pointer)
    target = _type(pointer.to)
    word = pointer.name.removeprefix(REORDERED_PREFIX)
    address = "pointer.address"
    stored = f"({_BUILT_IN[word]})calls->address_of(place)"
    if word != pointer.name:
        address = f"tw_{pointer.name}_get({address})"
        stored = f"tw_{pointer.name}_of({stored})"
    yield f"static inline {target} *{handle}_at(const tw_Calls *calls, {handle} pointer) {{"
    yield f"    return ({target} *)calls->locate({address});\n}}"
    yield f"static inline {handle} {handle}_to(const tw_Calls *calls, const {target} *place) {{"
    yield f"    {handle} pointer = {{{stored}}};\n    return pointer;\n}}"


def _call_macro(hook: Function) -> str:
    # The underscore keeps a parameter apart from a hook of the same name, which the macro would otherwise replace.
    names = "".join(f", {parameter.name}_" for parameter in hook.parameters)
    return f"#define tw_call_{hook.name}(calls{names}) ((calls)->{hook.name}(TWINRUN_SITE{names}))"
