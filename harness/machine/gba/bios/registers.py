"""What a BIOS call leaves in the registers.

A call can change only r0, r1 and r3. Each function of this package returns the ones that its call changes.
"""

Changes = dict[str, int | None]
"""New values by register name. None marks a leftover of the BIOS's work, which the machine replaces with junk."""

THUMB_RETURN = 0x170
"""The BIOS's Thumb routines return through r3, so they leave this address of its dispatcher there."""
