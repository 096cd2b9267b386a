"""Code is followed in one world, and its terms must then foretell what the machine does in others."""

from dataclasses import dataclass

from harness.machine.base import Setup, Tracer
from harness.machine.create import create_machine
from harness.machine.lift.follower import Follower
from harness.machine.lift.lifter import Lifter
from harness.machine.lift.meaning import forced
from harness.support.errors import Halt
from harness.support.junk import ZEROS
from harness.symbolic import Evaluation, Path, join_bytes, signed, term_of, variable

DATA_SIZE = 256
EDGES = (0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF)
FLOATS = (0x3F80_0000, 0x3F00_0000, 0x3FC0_0000, 0x4020_0000, 0x4F00_0000, 0x7F80_0000, 0x7FC0_0000, 0x7F80_0001)
DOUBLES = tuple(top << 48 for top in (0x3FF0, 0x3FE0, 0x4004, 0x41E0, 0x43E0, 0x7FF0, 0x7FF8, 0x7FF4))


def awkward(random, bits):
    """Return a number of this width, most often one at which something changes."""
    kind = random.randrange(8)
    if bits == 1 or kind < 2:
        return random.getrandbits(bits)
    if kind < 4:
        return random.choice((1, 1, -1)) * random.choice(EDGES) % (1 << bits)
    if kind == 4:
        return (1 << random.choice((bits, 32)) - 1) + random.choice((-1, 0, 1)) & (1 << bits) - 1
    if kind == 5 and bits > 32:
        return awkward(random, 32) << 32 | awkward(random, 32)
    size = random.choice((32, max(bits, 32)))
    near = random.choice(FLOATS if size == 32 else DOUBLES) + random.choice((0, 0, -1, random.getrandbits(size - 6)))
    return (near | random.getrandbits(1) << size - 1) % (1 << bits)


@dataclass
class Followed:
    """What a follower has found in one world."""

    path: Path
    follower: Follower
    cells: dict
    stored: dict
    halted: bool


class Rig:
    """A machine whose registers and a little of whose memory are variables, with new code for each run."""

    def __init__(self, platform, code_address, write_cells, **options):
        """`write_cells(machine, values)` puts the values of cells in the machine."""
        self.code_address, self.data = code_address, range(platform.arena.start, platform.arena.start + DATA_SIZE)
        setup = Setup([], platform.convention, platform.stack, budget=300, traceable=True, **options)
        self.machine = create_machine(platform, setup)
        self.lifter = Lifter(self.machine)
        self.cells = self.lifter.semantics.cells
        self._write_cells = write_cells
        self._start = None
        self._tracer = Tracer()
        self.machine.hook(code_address, self._on_entry)
        self.machine.trace(Tracer(step=self._on_step, access=self._on_access))

    def _on_entry(self):
        start, self._start = self._start, None
        if start:
            start()
        return False

    def _on_step(self):
        if self._tracer.step:
            self._tracer.step()

    def _on_access(self, *access):
        if self._tracer.access:
            self._tracer.access(*access)

    def world(self, random, pointers=()):
        """Return a value for each cell and byte. The cells in `pointers` lead into the data, or are small offsets."""
        kept = ("sp", self.machine.setup.convention.link)
        values = {name: awkward(random, cell.bits) for name, cell in self.cells.items() if name not in kept}
        values |= {name: random.choice(choices) for name, choices in dict(pointers).items() if name in values}
        return values | {f"byte {n}": byte for n, byte in enumerate(random.randbytes(DATA_SIZE))}

    def run(self, code, mode, values, on_entry=None):
        """Run code in a world. Return whether it halted."""
        machine = self.machine
        machine.begin(ZEROS)
        machine.place(self.code_address, code)
        machine.place(self.data.start, bytes(values[f"byte {n}"] for n in range(DATA_SIZE)))

        def start():
            self._write_cells(machine, {name: value for name, value in values.items() if name in self.cells})

        self._start = (lambda: on_entry(start)) if on_entry else start
        try:
            machine.call(self.code_address | mode)
        except Halt:
            return True
        finally:
            self._tracer = Tracer()
        return False

    def follow(self, code, mode, values, ranges=()):
        """Follow code in a world. `ranges` has the least and the greatest value of any cell that cannot have all."""
        ranges = dict(ranges)
        order = self.machine.platform.byte_order

        def load(address, size):
            if address in self.data and address + size - 1 in self.data:
                names = [f"byte {each - self.data.start}" for each in range(address, address + size)]
                return join_bytes([variable(name, values[name], 0, 255) for name in names], order)
            if 0 <= address - self.code_address < len(code):
                return self.machine.memory.read_number(address, size)
            return None

        def on_entry(start):
            with follower.paused():
                start()
                for name, cell in self.cells.items():
                    if name in values:
                        number = variable(name, values[name], *ranges.get(name, (0, (1 << cell.bits) - 1)))
                        state.set(name, signed(number, cell.bits) if cell.is_signed else number)

        self.lifter.forget()
        with Path() as path:
            follower = Follower(self.lifter, load, lambda address: self.data if address in self.data else None)
            state = follower._state
            follower.expect_call([], [])
            self._tracer = follower.tracer
            halted = self.run(code, mode, values, on_entry)
            follower.finish(not halted)
            cells = {name: forced(held) for name, held in state.cells.items()}
            return Followed(path, follower, cells, follower.stored(), halted)

    def errors(self, followed, code, mode, values):
        """List what the terms foretell wrongly of a world. Return None if that world takes another path."""
        evaluate = Evaluation(self._with_junk(followed, values))
        if not all(evaluate(decision.condition) for decision in followed.path.decisions):
            return None
        if self.run(code, mode, values):
            return ["it halts"]
        memory, semantics = self.machine.memory, self.lifter.semantics
        found = [
            f"{name} is {semantics.read(name):#x}, not {evaluate(term_of(number)):#x}"
            for name, number in followed.cells.items()
            if (evaluate(term_of(number)) - semantics.read(name)) % (1 << self.cells[name].bits)
        ]
        expected = {address: values[f"byte {n}"] for n, address in enumerate(self.data)}
        expected |= {address: evaluate(term_of(number)) for address, number in followed.stored.items()}
        found += [f"the byte at {at:#x}" for at, byte in expected.items() if memory.read(at, 1)[0] != byte]
        taken = set(self.machine.edges(self.machine.reached()))
        directions = followed.follower.directions
        foretold = {each.edge for each in directions if evaluate(each.condition)}
        return found + [f"the edge {edge}" for edge in foretold - taken]

    def _with_junk(self, followed, values):
        return dict.fromkeys(followed.follower.junk, 0) | values
