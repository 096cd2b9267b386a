"""A case's header for Rust: a module with no dependencies."""

from __future__ import annotations

from collections.abc import Iterator

from .interface import ENTRY_PREFIX, BitField, Function, Interface, Namespace, Record, Shape, Value

_TOP = """\
#![allow(dead_code, non_camel_case_types, non_snake_case, unused_imports, clippy::all)]

use core::ffi::{c_char, c_void};
use core::marker::PhantomData;
use core::panic::Location;

/// The bits of a PS2 float. Compute with `calls.ee_add` and its kin.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ee32(pub u32);

/// A pointer as the game's memory holds it.
#[repr(transparent)]
pub struct Ptr<T, W = u32>(pub W, PhantomData<*mut T>);

impl<T, W: Copy> Copy for Ptr<T, W> {}
impl<T, W: Copy> Clone for Ptr<T, W> {
    fn clone(&self) -> Self { *self }
}

fn read_bits<T>(from: &T, first: usize, count: usize) -> u64 {
    let byte = |bit: usize| unsafe { *(from as *const T).cast::<u8>().add(bit / 8) };
    (0..count).map(|n| u64::from(byte(first + n) >> ((first + n) % 8) & 1) << n).sum()
}

fn write_bits<T>(to: &mut T, first: usize, count: usize, value: u64) {
    for (n, bit) in (first..first + count).enumerate() {
        let byte = unsafe { &mut *(to as *mut T).cast::<u8>().add(bit / 8) };
        *byte = *byte & !(1 << (bit % 8)) | ((value >> n & 1) as u8) << (bit % 8);
    }
}
"""
_POINTERS = """\
    pub fn at<T, W: Into<u64>>(&self, pointer: Ptr<T, W>) -> *mut T {
        unsafe { (self.locate)(pointer.0.into()).cast() }
    }
    pub fn pointer_to<T, W: core::convert::TryFrom<u64>>(&self, place: *const T) -> Ptr<T, W> {
        let address = unsafe { (self.address_of)(place.cast()) };
        Ptr(W::try_from(address).ok().expect("the address fits the pointer"), PhantomData)
    }"""
_BUILT_IN = {"char": "u8", "void": "c_void"} | {f"s{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}


def _type(shape: Shape) -> str:
    text = _BUILT_IN.get(shape.name, shape.name)
    text = f"Ptr<{_type(shape.to)}{', u64' * (text == 'u64')}>" if shape.to else text
    for length in reversed(shape.lengths):
        text = f"[{text}; {length}]"
    return text


def _passed(value: Value, given: bool = False) -> str:
    if value.way in ("number", "text"):
        return _type(value.shape) if value.way == "number" else "*const c_char"
    writable = value.way in ("out", "inout") or (given and value.way == "pointer")
    return f"*{'mut' if writable else 'const'} {_type(value.shape)}"


def _result(function: Function) -> str:
    return f" -> {_passed(function.result, given=True)}" if function.result else ""


def _record(record: Record) -> Iterator[str]:
    yield f"#[repr(C{', packed' * record.packed})]\n#[derive(Clone, Copy)]\npub struct {record.name} {{"
    yield from (f"    pub {member.name}: {_type(member.shape)}," for member in record.members)
    yield f"}}\nconst _: () = assert!(core::mem::size_of::<{record.name}>() == {record.size:#x});"
    if record.bit_fields:
        yield from (f"impl {record.name} {{", *map(_bit_field, record.bit_fields), "}")
    yield ""


def _bit_field(field: BitField) -> str:
    type, spare = "i64" if field.signed else "u64", 64 - field.count
    place = f"self, {8 * field.offset + field.first}, {field.count}"
    return (
        f"    pub fn get_{field.name}(&self) -> {type} {{ ((read_bits({place}) << {spare}) as {type}) >> {spare} }}\n"
        f"    pub fn set_{field.name}(&mut self, to: {type}) {{ write_bits({place}, to as u64) }}"
    )


def _calls(interface: Interface) -> Iterator[str]:
    floats = {name: [_type(Shape(each)) for each in types] for name, types in interface.floats.items()}
    yield "#[repr(C)]\npub struct Calls {"
    yield '    locate: unsafe extern "C" fn(u64) -> *mut c_void,'
    yield '    address_of: unsafe extern "C" fn(*const c_void) -> u64,'
    for name, (result, *operands) in floats.items():
        yield f'    ee_{name}: extern "C" fn({", ".join(operands)}) -> {result},'
    for hook in interface.hooks:
        types = ", ".join(["*const u8", "usize", "u32", *map(_passed, hook.parameters)])
        yield f'    {hook.name}: unsafe extern "C" fn({types}){_result(hook)},'
    yield "}\n\nimpl Calls {"
    yield _POINTERS
    for name, (result, *operands) in floats.items():
        declared, names = "".join(f", {n}: {type}" for n, type in zip("ab", operands, strict=False)), "ab"
        yield f"    pub fn ee_{name}(&self{declared}) -> {result} {{"
        yield f"        (self.ee_{name})({', '.join(names[: len(operands)])})\n    }}"
    for hook in interface.hooks:
        declared = "".join(f", {each.name}: {_passed(each)}" for each in hook.parameters)
        names = "".join(f", {each.name}" for each in hook.parameters)
        yield f"    #[track_caller]\n    pub unsafe fn {hook.name}(&self{declared}){_result(hook)} {{"
        yield "        let site = Location::caller();"
        yield f"        unsafe {{ (self.{hook.name})(site.file().as_ptr(), site.file().len(), site.line(){names}) }}"
        yield "    }"
    yield "}\n"


def _lines(interface: Interface) -> Iterator[str]:
    yield _TOP
    for record in interface.records:
        yield from _record(record)
    yield from _calls(interface)
    for entry in interface.entries:
        own = Namespace()(entry.name.removeprefix(ENTRY_PREFIX))
        yield f"/// Calls `{own}`, which the port defines in the module above this one."
        yield f'#[unsafe(no_mangle)]\nunsafe extern "C" fn {interface.symbol(entry)}(w: *mut World, calls: &Calls)'
        yield f"{_result(entry)} {{\n    unsafe {{ super::{own}(w, calls) }}\n}}\n"


def header(interface: Interface, notice: str) -> str:
    return "\n".join([f"// {notice}", *_lines(interface)])
