"""The host area, which shadow code and Python share and guest addresses cannot reach, as offsets.

The parts are staggered so that their busiest pages do not share a slot of Unicorn's TLB.
"""

START = 0x8009_0000
SIZE = 0x400_0000

# The state page. Each call starts from a prepared copy of its first part: the registers, and these words.
REGISTER_FILE = 0x800
BUDGET, LOWEST_STACK, TARGET, REASON = range(REGISTER_FILE, 0x810, 4)  # the GBA moves the first two as one
CALL_END = 0x810
EXIT, RESUME, LEFT, RIGHT, TRACE_STEPS, TRACE_COMPARES = range(CALL_END, 0x828, 4)

# Each world starts with zeros from here to the last edge.
DEVICES = 0xA00  # for a machine's hardware registers
HOOKS_MET = 0xFFC
EDGES = 0x1000  # a byte for each edge

SEEN_JUMPS = 0x10_8000  # a hash table of computed jumps, four words to an entry: site, target, edge, unused
SEEN_BITS = 11
DIRECTORY = 0x11_0000  # a word for each 64 KiB of guest addresses: the offset of its table from TABLES
TABLES = 0x20_0000  # a word for each guest address: the offset of its translation from CODE, or 0
TABLE_SIZE = 0x4_0000
CODE = 0x204_0000  # starts with the stub that asks for a translation
