"""The GameCube's and the Wii's CPU, which is a PowerPC 750 with a float unit of its own.

Unicorn gets that float unit wrong with no error, and games use it all the time. So this machine uses no Unicorn. Each
instruction has one *definition*, written against the abstract `cpu.Cpu`. Run on `source.Source`, the definitions of a
block write a Python function that the machine calls. Run on `semantics`, they give the solver its formulas.
"""
