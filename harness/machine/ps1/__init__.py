"""The PS1: its CPU, which is an R3000, its geometry coprocessor and the C library of its BIOS."""
