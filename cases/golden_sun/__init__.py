"""Golden Sun (GBA, USA)."""
