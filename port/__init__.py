"""Ports of game routines: ordinary typed Python, with no addresses and no emulator."""
