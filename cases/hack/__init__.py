""".hack//Infection (PS2, USA)."""
