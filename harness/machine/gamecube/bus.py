"""The loads and stores of compiled code. They go straight to a page that has been opened, and else the slow way."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable

from ...numbers import gekko_bits, s32, signed
from ...numbers.gekko import dequantise, quantise
from ...numbers.gekko_operations import bits_of, float_of
from ...platforms.gamecube import CONTROL, FIXED_CONTROLS, SMALL_DATA_BASES
from ...support.errors import Halt
from ..base import Machine, bad_access
from ..memory import PAGE
from .cpu import WORD
from .quantisers import quantiser

_PAGE_BITS = PAGE.bit_length() - 1
_IN_PAGE = PAGE - 1
_CODES = {1: ">B", 2: ">H", 4: ">I"}
_MISSED = (KeyError, struct.error)
"""What the quick way raises for a page that is not open, and for an access that reaches into the next page."""
_NULL_REACH = 0x10000
_SMALL_DATA_REACH = 0x8000
_LOOK_BACK = 8 * 4
"""How far before an access its address may have been worked out from a base of the small data."""
_HARDWARE = range(0xC800_0000, 0xCE00_0000)


class Bus:
    """The memory of one machine as its code reaches it. Each function first takes the code pointer that it serves."""

    def __init__(self, machine: Machine, rewrites_ahead: Callable[[int, int, int], bool]) -> None:
        """`rewrites_ahead` says whether a store by a site, to an address and of a size, hits code that is under way."""
        self._machine = machine
        self._memory = machine.memory
        self._rewrites_ahead = rewrites_ahead
        self._readable: dict[int, memoryview] = {}
        self._writable: dict[int, memoryview] = {}
        self._controls = machine.memory.span(CONTROL.start, len(CONTROL)).live
        self._loads = {size: self._loader(size) for size in _CODES}
        self._stores = {size: self._storer(size) for size in _CODES}

    def functions(self) -> dict[str, object]:
        """Return what compiled code calls, by the names that the definitions use."""
        own = (self.load_double, self.store_double, self.store_low_word, self.load_pair, self.store_pair)
        return {
            **{f"load{size}": each for size, each in self._loads.items()},
            **{f"store{size}": each for size, each in self._stores.items()},
            **{each.__name__: each for each in (*own, self.read_control, self.write_control, self.require_alignment)},
            "load_single": self._single_loader(),
            "store_single": self._single_storer(),
        }

    def close_pages(self) -> None:
        """Send the next access to each page the slow way."""
        self._readable.clear()
        self._writable.clear()

    # The slow way.

    def read(self, site: int, address: int, size: int) -> int:
        """Load an unsigned number, or raise Halt."""
        self._check(site, address, size, "reads")
        value = self._memory.read_number(address, size)
        self._open(address, is_store=False)
        self._machine.accessed(address, size, value, False)
        return value

    def write(self, site: int, address: int, size: int, value: int) -> None:
        """Store an unsigned number, or raise Halt."""
        self._check(site, address, size, "writes to")
        if self._rewrites_ahead(site, address, size):
            raise Halt("rewrites the instructions just ahead of it, which is not modelled")
        self._memory.write(address, value.to_bytes(size, "big"))
        self._open(address, is_store=True)
        self._machine.accessed(address, size, value, True)

    def _open(self, address: int, is_store: bool) -> None:
        """Let code reach a page by itself from now on, unless someone has to be told of each access."""
        machine, memory = self._machine, self._memory
        tracer, page = machine.tracer, machine.platform.fold(address) & -PAGE
        if tracer.access and (not tracer.image_only or memory.in_image(page, PAGE)):
            return
        region = machine.platform.region(page, PAGE)
        if region is None or region.direct != "rw":
            return
        view = self._readable[address >> _PAGE_BITS] = memory.span(page, PAGE).live
        if is_store and page not in memory.code_pages and not machine.is_watched(page, PAGE):
            self._writable[address >> _PAGE_BITS] = view

    def _check(self, site: int, address: int, size: int, verb: str) -> None:
        machine = self._machine
        machine.site = site
        if machine.platform.region(machine.platform.fold(address), size) and address not in CONTROL:
            return
        if unknown := self._unknown_base(site, address):
            advice = f"add `{SMALL_DATA_BASES[unknown]} = 0x...;` to a symbol file"
            why = f", through {unknown}, and no value of {unknown} is known: {advice}"
        elif address < _NULL_REACH:
            why = ", through a null pointer"
        elif address in _HARDWARE:
            verb, why = f"{verb} the hardware register at", ", which is not modelled"
        else:
            why = ", where the game has no memory"
        raise bad_access(f"{verb} {address:#010x}{why}", address)

    def _unknown_base(self, site: int, address: int) -> str:
        """Return the base register of the small data that an address was made from, if nothing has given it a value."""
        machine = self._machine
        earlier = [each for each in range(site, site - _LOOK_BACK, -4) if self._memory.in_image(each)]
        for register in SMALL_DATA_BASES.keys() - machine.setup.registers.keys():
            is_near = -_SMALL_DATA_REACH <= s32(address - machine.get(register)) < _SMALL_DATA_REACH
            if is_near and any(register in machine.instruction(each).reads for each in earlier):
                return register
        return ""

    def require_alignment(self, site: int, address: int) -> None:
        """Halt unless an address is that of a word. Only floats and the transfers of several registers need that."""
        if address & 3:
            self._check(site, address, 1, "reaches")
            raise bad_access(f"makes a misaligned access at {address:#010x}, which raises an exception", address)

    # Integers.

    def _loader(self, size: int) -> Callable[[int, int], int]:
        unpack, readable, read = struct.Struct(_CODES[size]).unpack_from, self._readable, self.read

        def load(site: int, address: int) -> int:
            try:
                value: int = unpack(readable[address >> _PAGE_BITS], address & _IN_PAGE)[0]
                return value
            except _MISSED:
                pass
            return read(site, address, size)

        return load

    def _storer(self, size: int) -> Callable[[int, int, int], None]:
        pack, writable, write = struct.Struct(_CODES[size]).pack_into, self._writable, self.write

        def store(site: int, address: int, value: int) -> None:
            try:
                pack(writable[address >> _PAGE_BITS], address & _IN_PAGE, value)
                return
            except _MISSED:
                pass
            write(site, address, size, value)

        return store

    # Floats.

    def _single_loader(self) -> Callable[[int, int], float]:
        unpack, readable = struct.Struct(">f").unpack_from, self._readable

        def load(site: int, address: int) -> float:
            page = readable.get(address >> _PAGE_BITS)
            if page is not None and not address & 3:
                value: float = unpack(page, address & _IN_PAGE)[0]
                if value == value:  # Python's conversion would make a signalling NaN quiet.
                    return value
            self.require_alignment(site, address)
            return float_of(gekko_bits.widen(self._loads[4](site, address)))

        return load

    def _single_storer(self) -> Callable[[int, int, float], None]:
        pack, writable, single = struct.Struct(">f").pack_into, self._writable, array("f", [0])

        def store(site: int, address: int, real: float) -> None:
            page = writable.get(address >> _PAGE_BITS)
            single[0] = real
            if page is not None and single[0] == real and not address & 3:  # Python would round any other double.
                pack(page, address & _IN_PAGE, real)
                return
            self.require_alignment(site, address)
            self._stores[4](site, address, gekko_bits.narrow(bits_of(real)))

        return store

    def load_double(self, site: int, address: int) -> float:
        """Load a double."""
        page = self._readable.get(address >> _PAGE_BITS)
        if page is not None and not address & 7:
            value: float = struct.unpack_from(">d", page, address & _IN_PAGE)[0]
            return value
        self.require_alignment(site, address)
        return float_of(self.read(site, address, 8))

    def store_double(self, site: int, address: int, real: float) -> None:
        """Store a double."""
        page = self._writable.get(address >> _PAGE_BITS)
        if page is not None and not address & 7:
            struct.pack_into(">d", page, address & _IN_PAGE, real)
            return
        self.require_alignment(site, address)
        self.write(site, address, 8, bits_of(real))

    def store_low_word(self, site: int, address: int, real: float) -> None:
        """Store the low 32 bits of a double."""
        self.require_alignment(site, address)
        self._stores[4](site, address, bits_of(real) & WORD)

    # Pairs, and the control registers that describe them.

    def read_control(self, site: int, address: int) -> int:
        """Return a control register. Reading one that the SDK has set makes no input of it, so nobody is told."""
        self._machine.site = site
        if address in FIXED_CONTROLS:
            value: int = struct.unpack_from(">I", self._controls, address - CONTROL.start)[0]
            return value
        value = self._memory.read_number(address, 4)
        self._machine.accessed(address, 4, value, False)
        return value

    def write_control(self, site: int, address: int, value: int) -> None:
        """Set a control register."""
        self._machine.site = site
        self._memory.write(address, value.to_bytes(4, "big"))
        self._machine.accessed(address, 4, value, True)

    def load_pair(self, site: int, address: int, control: int, count: int) -> list[float]:
        """Return the two halves that a paired load gives. If it loads only one, the second is 1."""
        type, scale, size, is_signed = quantiser(self.read_control(site, control), False)
        halves = [1.0, 1.0]
        for half in range(count):
            value = self._loads[size](site, address + half * size & WORD)
            if type == "float":
                halves[half] = float_of(gekko_bits.widen(value))
            else:
                halves[half] = dequantise(signed(value, 8 * size) if is_signed else value, scale)
        return halves

    def store_pair(self, site: int, address: int, control: int, *halves: float) -> None:
        """Make a paired store of one half or of two."""
        type, scale, size, _ = quantiser(self.read_control(site, control), True)
        for half, real in enumerate(halves):
            value = gekko_bits.narrow_flushing(bits_of(real)) if type == "float" else quantise(real, type, scale)
            self._stores[size](site, address + half * size & WORD, value & (1 << 8 * size) - 1)
