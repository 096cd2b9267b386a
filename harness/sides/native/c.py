"""A case's header for C and C++."""

from __future__ import annotations

from collections.abc import Iterator

from .interface import NUMBERS, BitField, Function, Interface, Record, Shape, Value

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
"""
_BITS = """\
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
_END = """\
#ifdef __cplusplus
}
#endif
#endif"""
_BUILT_IN = {"f32": "float", "f64": "double", "char": "char", "void": "void"} | {
    name: f"{'u' * (name[0] == 'u')}int{name[1:]}_t" for name in NUMBERS if name[0] in "us"
}


def _stem(shape: Shape) -> str:
    return f"{_stem(shape.to)}_ptr{'64' * (shape.name == 'u64')}" if shape.to else shape.name


def _type(shape: Shape) -> str:
    return f"tw_{_stem(shape)}" if shape.to or shape.name not in _BUILT_IN else _BUILT_IN[shape.name]


def _declared(value: Value | None, name: str, given: bool = False) -> str:
    """What a pointer points at is constant, unless it is `given` as a result or is to be stored through."""
    if value is None:
        return f"void {name}"
    constant = "const " * (value.way in ("data", "text") or (value.way == "pointer" and not given))
    return f"{constant}{_type(value.shape)} {'*' * (value.way != 'number')}{name}"


def _record(record: Record) -> Iterator[str]:
    if not record.size:
        return
    yield from ["#pragma pack(push, 1)"] * record.packed
    yield f"struct tw_{record.name} {{"
    for member in record.members:
        yield f"    {_type(member.shape)} {member.name}{''.join(f'[{n}]' for n in member.shape.lengths)};"
    yield "};"
    yield from ["#pragma pack(pop)"] * record.packed
    yield f'static_assert(sizeof(tw_{record.name}) == {record.size:#x}, "the layout of {record.name}");'
    for each in record.bit_fields:
        yield from _bit_field(f"tw_{record.name}", each)
    yield ""


def _bit_field(owner: str, field: BitField) -> Iterator[str]:
    type, place = "int64_t" if field.signed else "uint64_t", f"of, {8 * field.offset + field.first}, {field.count}"
    value, sign = f"tw_read_bits({place})", f"{1 << field.count - 1:#x}u"
    value = f"(int64_t)(({value} ^ {sign}) - {sign})" if field.signed else value
    yield f"static inline {type} {owner}_get_{field.name}(const {owner} *of) {{ return {value}; }}"
    store = f"tw_write_bits({place}, (uint64_t)to);"
    yield f"static inline void {owner}_set_{field.name}({owner} *of, {type} to) {{ {store} }}"


def _calls(interface: Interface) -> Iterator[str]:
    yield "typedef struct {"
    yield "    void *(*locate)(uint64_t address);"
    yield "    uint64_t (*address_of)(const void *place);"
    for name, (result, *operands) in interface.floats.items():
        yield f"    {_type(Shape(result))} (*ee_{name})({', '.join(_type(Shape(each)) for each in operands)});"
    for hook in interface.hooks:
        parameters = ["const char *", "size_t", "uint32_t", *(_declared(each, each.name) for each in hook.parameters)]
        yield f"    {_declared(hook.result, f'(*{hook.name})', given=True)}({', '.join(parameters)});"
    yield "} tw_Calls;\n"


def _follow(pointer: Shape, target: Shape) -> Iterator[str]:
    handle, type = _type(pointer), _type(target)
    yield f"static inline {type} *{handle}_at(const tw_Calls *calls, {handle} pointer) {{"
    yield f"    return ({type} *)calls->locate(pointer.address);\n}}"
    yield f"static inline {handle} {handle}_to(const tw_Calls *calls, const {type} *place) {{"
    yield f"    {handle} pointer = {{({_BUILT_IN[pointer.name]})calls->address_of(place)}};\n    return pointer;\n}}"


def _call(hook: Function) -> str:
    names = "".join(f", {each.name}_" for each in hook.parameters)  # apart from the hook's own name
    return f"#define tw_call_{hook.name}(calls{names}) ((calls)->{hook.name}(TWINRUN_SITE{names}))"


def _lines(interface: Interface) -> Iterator[str]:
    yield _TOP
    yield from (f"typedef struct tw_{record.name} tw_{record.name};" for record in interface.records)
    yield "\n/* Pointers as the game's memory holds them. */"
    yield from (f"typedef struct {{ {_BUILT_IN[each.name]} address; }} {_type(each)};" for each in interface.pointers)
    yield ""
    yield from [_BITS] * any(record.bit_fields for record in interface.records)
    for record in interface.records:
        yield from _record(record)
    yield from _calls(interface)
    for pointer in interface.pointers:
        assert pointer.to
        yield from _follow(pointer, pointer.to)
    yield "\n/* The hooks. */"
    yield from map(_call, interface.hooks)
    yield "\n/* What the port defines. */"
    for entry in interface.entries:
        yield f"#define {entry.name} {interface.symbol(entry)}"
        declared = _declared(entry.result, entry.name, given=True)
        yield f"TWINRUN_EXPORT {declared}(tw_World *w, const tw_Calls *calls);\n"
    yield _END


def header(interface: Interface, notice: str) -> str:
    return "\n".join([f"/* {notice} */", *_lines(interface), ""])
