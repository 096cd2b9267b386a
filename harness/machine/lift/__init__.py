"""Runs the original's instructions on symbolic numbers, in step with the real machine.

To *lift* an instruction is to give it a `meaning.Meaning`: Python functions that do what it does, on `int | Symbolic`.
A `follower.Follower` runs each meaning just before the machine runs the instruction, and then checks its concrete
values against the machine's. So the machine stays the authority. What cannot be lifted is left to the machine, with
its inputs pinned, and any disagreement is a flaw of the path.

A CPU joins with a subclass of `meaning.Semantics`, which its `Platform` names. Most get their meanings from Ghidra's
SLEIGH descriptions, through `sleigh` and `pcode`.
"""
