"""The machine for 32-bit x86 user code, as Windows runs it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import ClassVar

import unicorn
from unicorn import x86_const

from ...numbers import extended, signed, u32
from ...platforms.base import Platform
from ...platforms.convention import AggregatePlace, Kind, Signature, Slot
from ...platforms.instruction import TEMPORARIES, Instruction
from ...platforms.returns import popped_by
from ...platforms.x86 import CONTROL_WORDS
from ...platforms.x86_code import LONGEST_INSTRUCTION
from ...support.errors import Halt, HaltKind
from ...support.junk import Junk
from ..base import RETURN, Setup, bad_access, bad_jump
from ..direct.machine import DirectMachine
from ..engine import open_cpu
from . import vectors, x87_instructions
from .decode import decode
from .operands import (
    ARITHMETIC_FLAGS,
    CHAIN,
    DIRECTION,
    GENERAL,
    MMX,
    STACK,
    VECTORS,
    Address,
    Constant,
    Operand,
    Register,
    X86Decoded,
    holds,
)
from .parts import WORD
from .x87 import X87
from .x87_forms import TRANSCENDENTAL

_LOW_HALF = (1 << 64) - 1
_BLANK = bytes(6)
_CALL, _INDIRECT = 0xE8, 0xFF
_INDIRECT_CALL_SIZES = (2, 3, 6, 4, 7)
_CALL_FIELD = 2
"""The middle field of the byte after _INDIRECT, in a call."""
_ONLY_COMPARE = ("cmp", "test")
_MAY_DECIDE = ("sub", "add", "inc", "dec", "and", "or", "xor", "neg")
_FLAG_REACH = 4
"""How many instructions later the flags that one has set may be tested. Compilers put moves in between."""
_THROWERS = ("_CxxThrowException", "RaiseException", "__cxa_throw", "_Unwind_RaiseException")
_OUT_OF_BALANCE = (
    "returns with its stack out of balance: a skipped import needs all its arguments, and `convention=STDCALL` "
    "if it pops them"
)
_STACK_NUMBERS = {name: number for number, name in enumerate(STACK)}


class X86(DirectMachine[X86Decoded]):
    """A CPU with SSE4.1. To `get` and `set`, a register of the x87's stack is the nearest double."""

    REGISTERS = (*GENERAL, "flags", *STACK, "fpcw", "fpsw", CHAIN, *VECTORS, "mxcsr", *MMX)
    REGISTER_NUMBERS: ClassVar[Mapping[str, int]] = {
        **{name: getattr(x86_const, f"UC_X86_REG_E{name.removeprefix('e').upper()}") for name in GENERAL},
        "flags": x86_const.UC_X86_REG_EFLAGS,
        "mxcsr": x86_const.UC_X86_REG_MXCSR,
        "pc": x86_const.UC_X86_REG_EIP,
    }
    CALL_SIZE = 5

    def _open_cpu(self) -> unicorn.Uc:
        cpu = open_cpu(unicorn.UC_ARCH_X86, unicorn.UC_MODE_32, x86_const.UC_CPU_X86_HASWELL)
        cpu.reg_write(x86_const.UC_X86_REG_MXCSR, vectors.AT_START)
        return cpu

    def __init__(self, platform: Platform, setup: Setup) -> None:
        super().__init__(platform, setup)
        self.x87 = X87()
        self._control_word = CONTROL_WORDS[platform.float_model(setup.floats)]
        self._chain = 0
        self._running: X86Decoded
        self.has_offered_junk = False
        """Whether the routine that was last skipped has left junk in st0, since its hook gave no float."""
        self._has_trusted_a_hook = False
        """Whether this call has skipped a routine that has no code, so that only its hook says what it pops."""
        self._losing_flags: set[int] = set()
        self._flags_to_restore: int | None = None
        self._popped_by: dict[int, int | None] = {}

    # Registers.

    def get(self, register: str) -> int:
        number = self.REGISTER_NUMBERS.get(register)
        if number is not None:
            return self.engine.get(number)
        if register in _STACK_NUMBERS:
            return extended.narrow(self.x87.peek(_STACK_NUMBERS[register]), extended.DOUBLE)[0]
        if register in VECTORS:
            return self.vector(register) & _LOW_HALF
        if register in MMX:
            return int(self.engine.uc.reg_read(x86_const.UC_X86_REG_FP0 + MMX.index(register))[0])
        if register in TEMPORARIES:
            return 0
        return {"fpcw": self.x87.control, "fpsw": self.x87.status, CHAIN: self._chain}[register]

    def set(self, register: str, value: int) -> None:
        number = self.REGISTER_NUMBERS.get(register)
        if number is not None:
            self.engine.set(number, value)
        elif register in _STACK_NUMBERS:
            pattern, _ = extended.widen(value & _LOW_HALF, extended.DOUBLE)
            self._set_on_stack(_STACK_NUMBERS[register], (extended.passed_nan(pattern) or (pattern,))[0])
        elif register in VECTORS:
            self._set_vector(register, self.vector(register) & ~_LOW_HALF | value & _LOW_HALF)
        elif register in MMX:
            self.engine.uc.reg_write(x86_const.UC_X86_REG_FP0 + MMX.index(register), (value & _LOW_HALF, 0))
        elif register == "fpcw":
            self.x87.set_control(value)
        elif register == "fpsw":
            self.x87.status = value & 0x477F
        else:
            assert register == CHAIN
            self._chain = u32(value)

    def _set_on_stack(self, number: int, pattern: int) -> None:
        if number:
            self.x87.set(number, pattern)
        else:
            self.x87.offer(pattern)

    def is_filled(self, register: str) -> bool:
        return register not in STACK or bool((self.x87.full | self.x87.offered) >> _STACK_NUMBERS[register] & 1)

    def vector(self, register: str) -> int:
        """Return all 128 bits of a vector register."""
        return int(self.engine.uc.reg_read(x86_const.UC_X86_REG_XMM0 + VECTORS.index(register)))

    def _set_vector(self, register: str, value: int) -> None:
        self.engine.uc.reg_write(x86_const.UC_X86_REG_XMM0 + VECTORS.index(register), value)

    def take(self, slot: Slot, kind: Kind) -> int:
        if slot != STACK[:1] or kind not in ("float", "extended"):
            return super().take(slot, kind)
        # By way of a double, a float would be rounded twice.
        return self.x87.peek(0) if kind == "extended" else extended.narrow(self.x87.peek(0), extended.SINGLE)[0]

    def put(self, slot: Slot, kind: Kind, value: int) -> None:
        if slot == STACK[:1] and kind == "extended":
            self.x87.offer(value)
        else:
            super().put(slot, kind, value)

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        return partial(self.take, slot, kind) if slot == STACK[:1] else super().slot_reader(slot, kind)

    def _fill_registers(self, junk: Junk) -> None:
        for name in GENERAL:
            self.set(name, junk.named(name, WORD))
        self.set("flags", junk.named("flags", WORD) & ARITHMETIC_FLAGS)
        for name in VECTORS:
            self._set_vector(name, junk.named(name, 16))
        for name in MMX:
            self.set(name, junk.named(name, 8))

    def _reset_registers(self) -> None:
        super()._reset_registers()
        self.x87.reset(self._control_word)
        self._flags_to_restore = None
        self._chain = self.memory.junk.named(CHAIN, WORD)

    # Operands.

    def address_of(self, place: Address) -> int:
        """Return the address that an operand in memory has now."""
        address = place.displacement
        if place.base:
            address += self.get(place.base)
        if place.index:
            address += self.get(place.index) * place.scale
        return u32(address)

    def _checked_address(self, place: Address, verb: str) -> int:
        address = self.address_of(place)
        if self.platform.region(address, place.size) is None:
            raise bad_access(f"{verb} {address:#010x}, where there is no memory", address, self.site)
        return address

    def _load(self, place: Address) -> int:
        address = self._checked_address(place, "reads")
        value = int.from_bytes(self.memory.read(address, place.size), "little")
        self.accessed(address, place.size, value, False)
        return value

    def _store(self, place: Address, value: int) -> None:
        address = self._checked_address(place, "writes to")
        value &= (1 << 8 * place.size) - 1
        self.memory.write(address, value.to_bytes(place.size, "little"))
        self.accessed(address, place.size, value, True)

    def _peek(self, operand: Operand) -> int | None:
        """Return the value of an operand with no effect on the run, or None if the instruction is about to fault."""
        if isinstance(operand, Constant):
            return operand.value
        if isinstance(operand, Register):
            whole = self.vector(operand.name) if operand.name in VECTORS else self.get(operand.name)
            return whole >> operand.shift & (1 << 8 * operand.size) - 1
        address = self.address_of(operand)
        return self.memory.read_number(address, operand.size) if self.platform.region(address, operand.size) else None

    # The instructions that Python sees to.

    def _attend(self, decoded: X86Decoded) -> bool:
        if decoded.data == _BLANK:
            raise bad_jump("runs into zeros, where there is no code", self.site)
        if decoded.form:
            self._running = decoded
            if decoded.form.action in TRANSCENDENTAL:
                self.inexact[self.site] = decoded.name
            x87_instructions.run(self, decoded.form)
        elif decoded.is_replaced:
            self._use_chain(decoded)
        elif decoded.name in vectors.VECTOR_ARITHMETIC:
            return self._pass_on_first_nan(decoded)
        elif decoded.name in vectors.ESTIMATES:
            self.inexact[self.site] = decoded.name
        else:
            control = self._peek(decoded.operands[0])
            if control is not None and control & ~(vectors.ROUNDING_BITS | vectors.FLAG_BITS) != vectors.AT_START:
                raise Halt(f"sets mxcsr to {control:#x}: to flush denormals or to unmask exceptions is not modelled")
        return decoded.is_replaced

    def load_operand(self) -> int:
        """Return the operand in memory of the x87's present instruction."""
        return self._load(self._running.operands[0])  # type: ignore[arg-type]

    def store_operand(self, bits: int) -> None:
        """Set the operand in memory of the x87's present instruction, or ax if it has none."""
        if self._running.operands:
            self._store(self._running.operands[0], bits)  # type: ignore[arg-type]
        else:
            self.engine.set(x86_const.UC_X86_REG_AX, bits)

    def set_arithmetic_flags(self, flags: int) -> None:
        """Set the six flags that a comparison sets."""
        self.set("flags", self.get("flags") & ~ARITHMETIC_FLAGS | flags)

    def _use_chain(self, decoded: X86Decoded) -> None:
        """Run a `mov`, a `push` or a `pop` of `fs:[0]`."""
        target, *others = decoded.operands
        place = next(each for each in decoded.operands if isinstance(each, Address))
        if self.address_of(place):
            raise Halt(self._refusal(decoded))
        if decoded.name == "push":
            self._store(Address(WORD, "sp", displacement=-WORD), self._chain)
            self.set("sp", self.get("sp") - WORD)
        elif decoded.name == "pop":
            self._chain = self._load(Address(WORD, "sp"))
            self.set("sp", self.get("sp") + WORD)
        elif isinstance(target, Register):
            self.set(target.name, self._chain)
        else:
            self._chain = u32(self._peek(others[0]) or 0)

    def _pass_on_first_nan(self, decoded: X86Decoded) -> bool:
        target, source = decoded.operands
        assert isinstance(target, Register)
        result = vectors.corrected(decoded.name, self.get("mxcsr"), self.vector(target.name), self._peek(source) or 0)
        if result is None:
            return False
        if isinstance(source, Address):
            self._load(source)
        self._set_vector(target.name, result)
        return True

    # Halts.

    def _refusal(self, decoded: X86Decoded) -> str:
        text = decoded.instruction.text
        if decoded.data[0] in (0x64, 0x65):  # These are the prefixes for fs and gs.
            return f"reaches `{text}`: of a thread's own data, only the chain of frames at fs:[0] is modelled"
        if decoded.name in ("rdtsc", "rdtscp", "rdrand", "cpuid"):
            return f"reaches `{text}`, whose result differs from one computer or run to the next"
        return super()._refusal(decoded)

    def _exception(self, pointer: int) -> str:
        decoded = self.decode(pointer)
        if decoded.name not in ("div", "idiv"):
            return super()._exception(pointer)
        return "divides, and the quotient does not fit" if self._peek(decoded.operands[0]) else "divides by zero"

    def _import_cause(self, name: str) -> str:
        if name in _THROWERS:
            return f"throws an exception through {name}, which is not modelled"
        return super()._import_cause(name)

    # Calls and returns.

    def return_address_reader(self) -> Callable[[], int]:
        """Past a routine's entry the stack pointer may be anywhere, and the function then gives 0."""
        return lambda: self._peek(Address(WORD, "sp")) or 0

    def _call_sizes(self, return_address: int) -> Sequence[int]:
        longest = max(_INDIRECT_CALL_SIZES)
        if self.platform.region(return_address - longest, longest) is None:
            return ()
        before = self.memory.read(return_address - longest, longest)
        indirect = [
            n for n in _INDIRECT_CALL_SIZES if before[-n] == _INDIRECT and before[1 - n] >> 3 & 7 == _CALL_FIELD
        ]
        return [self.CALL_SIZE, *indirect] if before[-self.CALL_SIZE] == _CALL else indirect

    def popped_by(self, entry: int) -> int | None:
        if entry not in self._popped_by:
            self._popped_by[entry] = popped_by(entry, self._instruction_of_image)
        return self._popped_by[entry]

    def _instruction_of_image(self, pointer: int) -> Instruction | None:
        """A stand-in has zeros for a routine that only its hooks stand for, and those are no code."""
        decoded = self.decode(pointer) if self.memory.has_in_image(pointer, 1) else None
        return decoded.instruction if decoded and any(decoded.data) else None

    def _return_from_routine(self) -> int:
        popped = self.popped_on_skip.get(self.site)
        self.popped = (self.popped_by(self.site) or 0) if popped is None else popped
        self._has_trusted_a_hook |= popped is not None
        self.has_offered_junk = not self.is_filled(STACK[0])
        if self.has_offered_junk:
            self.set(STACK[0], self.memory.junk.named(STACK[0], 8))
        return_address = self.return_address
        self.set("sp", self.get("sp") + WORD + self.popped)
        return return_address

    def _run(self, entry: int) -> None:
        self._has_trusted_a_hook = self.has_quieted_nan = False
        try:
            super()._run(entry)
        except Halt as halt:
            last = self._block.last
            if self._has_trusted_a_hook and halt.kind is HaltKind.BAD_JUMP and last and last.jump == "return":
                raise Halt(_OUT_OF_BALANCE, last.pointer, kind=halt.kind) from None
            raise

    def _edges_to(self, pointer: int) -> int:
        if pointer == RETURN and self._block.last:
            self.popped = self._block.last.popped
        return super()._edges_to(pointer)

    def _stack_released(self) -> int:
        return WORD + self.popped

    def disorder(self) -> str:
        if self.x87.full >> 1:
            return f"returns with {self.x87.full.bit_count()} numbers on the x87's stack"
        if self.get("flags") & DIRECTION:
            return "returns with the direction flag set, against the calling convention"
        return ""

    def check_return(self, signature: Signature, entry: int) -> None:
        has_float = signature.result == STACK[:1]
        if self.popped != signature.popped:
            cause = f"pops {self.popped} bytes of arguments as it returns, and its declaration says {signature.popped}"
            advice = "give the Routine all its arguments, and `convention=` CDECL, STDCALL, THISCALL or FASTCALL"
            if isinstance(signature.result, AggregatePlace):
                advice += ", or SYSTEM_V for an ELF"
            cause = f"{cause}: {advice}"
        elif disorder := self.disorder():
            cause = disorder
        elif self.x87.full and not has_float:
            cause = "returns a float in st0: give the Routine `returns=f32`, `f64` or `f80`"
        elif has_float and not self.x87.has(0):
            cause = "returns with the x87's stack empty, although its `returns=` is a float"
        else:
            return
        raise Halt(cause, entry, kind=HaltKind.CHANGED_REGISTER)

    # Code.

    def _pointer_to(self, address: int) -> int:
        return address

    def _is_aligned(self, pointer: int) -> bool:
        return True

    def _decode(self, pointer: int) -> Sequence[X86Decoded]:
        size = next((n for n in range(LONGEST_INSTRUCTION, 1, -1) if self.platform.region(pointer, n)), 1)
        data = self.memory.read(pointer, size)
        decoded = decode(pointer, data)
        if data.startswith(_BLANK):  # They are instructions, so the CPU would run on through all the empty memory.
            return [replace(decoded, is_replaced=True, data=_BLANK)]
        if decoded.repeat or decoded.name == "pushfd":
            self._losing_flags.add(pointer)
        return [decoded]

    def _on_step(self, handle: int, address: int, size: int, data: None) -> None:
        super()._on_step(handle, address, size, data)
        self._flags_to_restore = self.get("flags") if address in self._losing_flags else None

    def _resume_instruction(self) -> None:
        # After a hook on an instruction, Unicorn keeps the flags in another form. A callback from the middle of that
        # instruction makes it forget so, and only these few instructions do not put that right by themselves.
        if self._flags_to_restore is not None:
            self.set("flags", self._flags_to_restore)

    def _can_be_counted(self, decoded: X86Decoded) -> bool:
        return decoded.instruction.pointer not in self._losing_flags

    def _replace_tracing_hooks(self) -> None:
        self._flags_to_restore = None
        super()._replace_tracing_hooks()

    def _forget_code(self) -> None:
        self._popped_by = {}
        super()._forget_code()

    def _passes(self, decoded: X86Decoded) -> bool:
        return holds(decoded.condition, self.get("flags"))

    def _flag_user(self, decoded: X86Decoded) -> X86Decoded | None:
        """Return the instruction that tests the flags which this one sets, if one does so soon."""
        for later in islice(self.straight_run(decoded.next_pointer), _FLAG_REACH):
            if later.instruction.uses_flags:
                return later
            if later.instruction.sets_flags:
                break
        return None

    def _decides(self, decoded: X86Decoded) -> bool:
        return decoded.name in _ONLY_COMPARE or (decoded.name in _MAY_DECIDE and self._flag_user(decoded) is not None)

    def _compared(self, decoded: X86Decoded) -> tuple[int, int] | None:
        values = [self._peek(each) for each in decoded.operands]
        a, b = values[0], values[-1]
        if a is None or b is None:
            return None
        pairs = {"add": (a, -b), "inc": (a, -1), "dec": (a, 1), "neg": (a, 0), "or": (a | b, 0)}
        left, right = (a & b, 0) if decoded.name in ("test", "and") else pairs.get(decoded.name, (a, b))
        bits = 8 * decoded.operands[0].size
        return signed(left, bits), signed(right, bits)

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        decoded = self.decode(pointer)
        if decoded.name not in ("cmp", "sub", "and") or not isinstance(decoded.operands[1], Constant):
            return None
        value, limit = self._peek(decoded.operands[0]), decoded.operands[1].value
        if value is None or limit < 0:
            return None
        if decoded.name == "and":
            return (value & limit, limit + 1) if limit & limit + 1 == 0 else None
        user = self._flag_user(decoded)
        condition = user.condition if user else ""
        if condition in ("a", "be"):  # These let the limit itself in.
            return value, limit + 1
        return (value, limit) if condition in ("ae", "b") else None
