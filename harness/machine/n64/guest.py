"""The guest tier: shadow code for the frequent instructions of the VR4300 that also have a definition in Python."""

from collections.abc import Callable
from functools import partial

from ..mips import guest as shared
from ..mips.decode import MipsInstruction
from ..mips.state import HI, LO
from ..mips.translate import MipsTranslator
from .forms import TRANSFER_SIZES, Form, transferred
from .guest_floats import ROUTINES
from .state import VrCpu

_LOADS, _STORES = {4: "lw", 8: "ld"}, {4: "sw", 8: "sd"}


def _float_register(host: MipsTranslator, number: int) -> str:
    assert isinstance(host.cpu, VrCpu)
    return f"{host.cpu.float_offset(number)}(state)"


def _transfer(size: int, host: MipsTranslator, op: MipsInstruction) -> None:
    load, store, register = _LOADS[size], _STORES[size], _float_register(host, transferred(op))
    if op.name in ("lwc1", "ldc1"):
        host.address(op)
        host.access(load)
        host.emit(f"{store} v0, {register}")
    elif op.name in ("swc1", "sdc1"):
        host.address(op)
        host.emit(f"{load} v0, {register}")
        host.access(store)
    elif op.name in ("mfc1", "dmfc1"):
        host.emit(f"{load} v0, {register}")
        host.write(op.rt, "v0")
    else:
        host.read("v0", op.rt)
        host.emit(f"{store} v0, {register}")


def _move(host: MipsTranslator, op: MipsInstruction) -> None:
    host.emit(f"ld v0, {_float_register(host, op.fs)}; sd v0, {_float_register(host, op.fd)}")


def _operate(form: Form, host: MipsTranslator, op: MipsInstruction) -> None:
    for register, number in zip(("a0", "a1"), form.operands(op), strict=False):
        host.emit(f"ld {register}, {_float_register(host, number)}")
    host.emit(f"jal {op.name}")
    with host.skipped_if("bne v1, zero"):
        host.by_definition(op)
        if form.target:
            host.emit(f"ld v0, {_float_register(host, op.fd)}")
    if form.target:
        host.emit(f"sd v0, {_float_register(host, op.fd)}")


def _on_words(host: MipsTranslator, op: MipsInstruction) -> None:
    host.read("a0", op.rs)
    host.read("a1", op.rt)
    host.emit("sll t0, a0, 0; xor t0, t0, a0; sll t1, a1, 0; xor t1, t1, a1; or t0, t0, t1")
    with host.skipped_if("beq t0, zero"):
        host.by_definition(op)  # It stops the world.
    shared.EMITTERS[op.name](host, op)


def _multiply_doubles(host: MipsTranslator, op: MipsInstruction) -> None:
    host.read("a0", op.rs)
    host.read("a1", op.rt)
    host.emit(f"{op.name} a0, a1; mfhi v0; sd v0, {HI}(state); mflo v0; sd v0, {LO}(state)")


def _shift_right_signed(host: MipsTranslator, op: MipsInstruction) -> None:
    host.read("a1", op.rt)
    if op.name == "sra":
        host.emit(f"dsra v0, a1, {op.sa}; sll v0, v0, 0")
    else:
        host.read("a0", op.rs)
        host.emit("andi a0, a0, 31; dsrav v0, a1, a0; sll v0, v0, 0")
    host.write(op.rd, "v0")


EMITTERS: dict[str, Callable[[MipsTranslator, MipsInstruction], None]] = {
    **shared.EMITTERS,
    **dict.fromkeys(("mult", "div"), _on_words),
    **dict.fromkeys(("dmult", "dmultu"), _multiply_doubles),
    **dict.fromkeys(("sra", "srav"), _shift_right_signed),
    **dict.fromkeys(("mov.s", "mov.d"), _move),
    **{name: partial(_transfer, size) for name, size in TRANSFER_SIZES.items()},
    **{name: partial(_operate, form) for name, form in ROUTINES.items()},
}
