"""Small tools that every other package may use. Nothing here knows a machine, a world or a case."""
