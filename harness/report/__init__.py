"""Reporters. Each draws the same `Results`, and decides nothing."""
