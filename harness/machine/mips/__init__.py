"""What the MIPS CPUs share on the shadow engine: the integer unit, its jumps, and a little-endian MIPS64 as the host.

A CPU joins with an `InstructionSet` (see `decode`), and with a subclass each of `describe.Describer`,
`translate.MipsTranslator`, `machine.MipsMachine` and `semantics.MipsSemantics`. The byte order is its platform's, and
the width of its registers is what its `LAYOUT` gives them.
"""
