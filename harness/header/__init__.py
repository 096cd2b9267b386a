"""Layouts from C headers, with the sizes and alignment of the machine that the game is for."""
