"""Writes a case's Interface out for Rust, as a module with no dependencies."""

from __future__ import annotations

from collections.abc import Iterator

from .interface import ENTRY_PREFIX, REORDERED_PREFIX, BitField, Function, Interface, Namespace, Record, Shape, Value

_TOP = """\
#![allow(dead_code, non_camel_case_types, non_snake_case, unused_imports, clippy::all)]

use core::ffi::{c_char, c_void};
use core::marker::PhantomData;
use core::panic::Location;

/// The bits of a PS2 float. Compute with `calls.ee_add` and its kin.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ee32(pub u32);

/// The PS2's accumulator: the bits of a float, and above them whether it has overflowed.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ee_acc(pub u64);

/// A pointer as the game's memory holds it.
#[repr(transparent)]
pub struct Ptr<T, W = u32>(pub W, PhantomData<*mut T>);

impl<T, W: Copy> Copy for Ptr<T, W> {}
impl<T, W: Copy> Clone for Ptr<T, W> {
    fn clone(&self) -> Self { *self }
}
"""
_BITS_LOW_FIRST = """\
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
_BITS_HIGH_FIRST = """\
fn read_bits<T>(from: &T, first: usize, count: usize) -> u64 {
    let byte = |bit: usize| unsafe { *(from as *const T).cast::<u8>().add(bit / 8) };
    (first..first + count).fold(0, |value, bit| value << 1 | u64::from(byte(bit) >> (7 - bit % 8) & 1))
}

fn write_bits<T>(to: &mut T, first: usize, count: usize, value: u64) {
    for (n, bit) in (first..first + count).rev().enumerate() {
        let byte = unsafe { &mut *(to as *mut T).cast::<u8>().add(bit / 8) };
        *byte = *byte & !(0x80 >> (bit % 8)) | ((value >> n & 1) as u8) << (7 - bit % 8);
    }
}
"""
_REORDERED_NUMBER = """\
/// A number whose bytes the game keeps in another order.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct {stored}([u8; {size}]);

impl {stored} {{
    pub fn get(self) -> {plain} {{ {plain}::from_le_bytes({places}.map(|n: usize| self.0[n])) }}
    pub fn of(value: {plain}) -> Self {{ Self({sources}.map(|n: usize| value.to_le_bytes()[n])) }}
}}
"""
_REORDERED_ADDRESS = """\
impl From<{stored}> for u64 {{
    fn from(stored: {stored}) -> u64 {{ stored.get().into() }}
}}
impl core::convert::TryFrom<u64> for {stored} {{
    type Error = ();
    fn try_from(address: u64) -> Result<Self, ()> {{
        <{plain} as core::convert::TryFrom<u64>>::try_from(address).map(Self::of).map_err(|_| ())
    }}
}}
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


def header(interface: Interface, notice: str) -> str:
    """Return the text of the module, with the notice as its first comment."""
    return "\n".join([f"// {notice}", *_lines(interface)])


def _lines(interface: Interface) -> Iterator[str]:
    yield _TOP
    yield _BITS_HIGH_FIRST if interface.high_bits_first else _BITS_LOW_FIRST
    for name, order in interface.reordered.items():
        yield from _reordered_number(name, order)
    for record in interface.records:
        yield from _record(record)
    yield from _calls_struct(interface)
    yield from _calls_methods(interface)
    for entry in interface.entries:
        ports_name = Namespace()(entry.name.removeprefix(ENTRY_PREFIX))
        parameters = f"w: *mut World, calls: &Calls{_parameters(entry)}"
        yield f"/// Calls `{ports_name}`, which the port defines in the module above this one."
        yield f'#[unsafe(no_mangle)]\nunsafe extern "C" fn {interface.symbol(entry)}({parameters}){_result(entry)} {{'
        yield f"    unsafe {{ super::{ports_name}(w, calls{_arguments(entry)}) }}\n}}\n"


def _type(shape: Shape) -> str:
    text = _BUILT_IN.get(shape.name, shape.name)
    if shape.to and text == "u32":
        text = f"Ptr<{_type(shape.to)}>"
    elif shape.to:
        text = f"Ptr<{_type(shape.to)}, {text}>"
    for length in reversed(shape.lengths):
        text = f"[{text}; {length}]"
    return text


def _value_type(value: Value, is_result: bool = False) -> str:
    if value.way == "number":
        return _type(value.shape)
    if value.way == "text":
        return "*const c_char"
    if value.way in ("out", "inout") or (is_result and value.way == "pointer"):
        return f"*mut {_type(value.shape)}"
    return f"*const {_type(value.shape)}"


def _parameters(function: Function) -> str:
    """Return the declarations of a function's own parameters, each after a comma."""
    return "".join(f", {parameter.name}: {_value_type(parameter)}" for parameter in function.parameters)


def _arguments(function: Function) -> str:
    """Return the names of a function's own parameters, each after a comma."""
    return "".join(f", {parameter.name}" for parameter in function.parameters)


def _result(function: Function) -> str:
    if function.result is None:
        return ""
    return f" -> {_value_type(function.result, is_result=True)}"


def _reordered_number(name: str, order: tuple[int, ...]) -> Iterator[str]:
    names = {"stored": REORDERED_PREFIX + name, "plain": _type(Shape(name))}
    sources = [order.index(place) for place in range(len(order))]
    yield _REORDERED_NUMBER.format(**names, size=len(order), places=list(order), sources=sources)
    if name in ("u32", "u64"):
        yield _REORDERED_ADDRESS.format(**names)


def _record(record: Record) -> Iterator[str]:
    yield "#[repr(C, packed)]" if record.packed else "#[repr(C)]"
    yield f"#[derive(Clone, Copy)]\npub struct {record.name} {{"
    for member in record.members:
        yield f"    pub {member.name}: {_type(member.shape)},"
    yield f"}}\nconst _: () = assert!(core::mem::size_of::<{record.name}>() == {record.size:#x});"
    if record.bit_fields:
        yield f"impl {record.name} {{"
        yield from map(_bit_field_methods, record.bit_fields)
        yield "}"
    yield ""


def _bit_field_methods(field: BitField) -> str:
    type = "i64" if field.signed else "u64"
    spare = 64 - field.count  # Shifting up and down by this much extends the sign.
    place = f"self, {8 * field.offset + field.first}, {field.count}"
    return (
        f"    pub fn get_{field.name}(&self) -> {type} {{ ((read_bits({place}) << {spare}) as {type}) >> {spare} }}\n"
        f"    pub fn set_{field.name}(&mut self, to: {type}) {{ write_bits({place}, to as u64) }}"
    )


def _calls_struct(interface: Interface) -> Iterator[str]:
    """Yield the table of the functions that the host lends to the port."""
    yield "#[repr(C)]\npub struct Calls {"
    yield '    locate: unsafe extern "C" fn(u64) -> *mut c_void,'
    yield '    address_of: unsafe extern "C" fn(*const c_void) -> u64,'
    for name, types in interface.floats.items():
        result, *operands = (_type(Shape(type)) for type in types)
        yield f'    ee_{name}: extern "C" fn({", ".join(operands)}) -> {result},'
    for hook in interface.hooks:
        parameters = ", ".join(["*const u8", "usize", "u32", *map(_value_type, hook.parameters)])
        yield f'    {hook.name}: unsafe extern "C" fn({parameters}){_result(hook)},'
    yield "}\n"


def _calls_methods(interface: Interface) -> Iterator[str]:
    yield "impl Calls {"
    yield _POINTERS
    for name, types in interface.floats.items():
        result, *operands = (_type(Shape(type)) for type in types)
        letters = "abc"[: len(operands)]
        parameters = "".join(f", {letter}: {type}" for letter, type in zip(letters, operands, strict=True))
        yield f"    pub fn ee_{name}(&self{parameters}) -> {result} {{"
        yield f"        (self.ee_{name})({', '.join(letters)})\n    }}"
    for hook in interface.hooks:
        site = "site.file().as_ptr(), site.file().len(), site.line()"
        yield f"    #[track_caller]\n    pub unsafe fn {hook.name}(&self{_parameters(hook)}){_result(hook)} {{"
        yield "        let site = Location::caller();"
        yield f"        unsafe {{ (self.{hook.name})({site}{_arguments(hook)}) }}"
        yield "    }"
    yield "}\n"
