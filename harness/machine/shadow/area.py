"""The layout of the host area: memory that shadow code and Python share, and that no guest address reaches.

All values but START are offsets into it. The parts are staggered, so that their busiest pages do not share a slot of
Unicorn's TLB.
"""

START = 0x8009_0000
SIZE = 0x400_0000

# The first page is the state page. It begins with the guest's registers, laid out as their CPU chooses.
REGISTER_FILE = 0x800
"""The size of that part."""
BUDGET = 0x800
"""How many more instructions the call may run."""
LOWEST_STACK = 0x804
"""The lowest value that the stack pointer has had. It follows BUDGET, because the GBA moves the two as one."""
TARGET = 0x808
"""The guest's code pointer at which shadow code starts or goes on."""
REASON = 0x80C
"""The number of the reason why shadow code has left Unicorn."""
CALL_END = 0x810
"""Each call starts from a prepared copy of everything before this offset."""
EXIT = 0x810
"""The number of the callback that shadow code wants."""
RESUME = 0x814
"""The host address at which shadow code goes on after a callback."""
LEFT, RIGHT = 0x818, 0x81C
"""The two values that were last compared, on a CPU that has flags."""
TRACE_STEPS, TRACE_COMPARES = 0x820, 0x824
"""Each is 1 while the tracer wants to be told of these."""
RETURN_SITE = 0x828
"""The code pointer to a return that has gone to a place not yet known as a return address."""

# Each world starts with zeros from here to the last edge.
DEVICES = 0xA00
"""Room for the state of a machine's hardware registers."""
HOOKS_MET = 0xFFC
EDGES = 0x1000
"""A byte for each edge, which is 1 once the edge has been taken."""

SEEN_JUMPS = 0x10_8000
"""A hash table of computed jumps. An entry is four words: the site, the target, the edge's offset, and one unused."""
SEEN_BITS = 11
"""The number of bits in an index of that table."""

# Shadow code finds the translation of a code pointer in two steps.
DIRECTORY = 0x11_0000
"""A word for each 64 KiB of code pointers: the offset of their table from TABLES."""
DIRECTORY_SIZE = 0x4_0000
TABLES = 0x20_0000
"""A table has a word for each code pointer: the offset of its translation from CODE, or 0 if it has none."""
RETURNS = 0x4_0000
"""The offset of a table's second half, which only returns use. It lists return addresses alone, from RETURN_STUB."""
TABLE_SIZE = 0x8_0000

CODE = 0x204_0000
"""Shadow code. It starts with the stub that asks Python for a missing translation."""
RETURN_STUB = 8
"""The offset from CODE of the stub that asks Python about a return that the tables do not list."""
