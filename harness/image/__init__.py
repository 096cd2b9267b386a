"""Executables, cartridges, discs and their symbols."""
