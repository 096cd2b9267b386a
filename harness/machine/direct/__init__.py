"""The direct engine: Unicorn runs the original's code as it is. It suits a CPU that Unicorn already emulates exactly.

A CPU joins it with a subclass of `machine.DirectMachine`.
"""
