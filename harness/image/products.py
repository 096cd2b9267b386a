"""The serials under which discs were sold, by which a save state is matched with its game."""

import re

_SERIAL = re.compile(r"([A-Z]{4})[-_](\d{3})\.?(\d{2})(?!\d)")


def product_of_name(name: str) -> str:
    """Return the serial that an executable's name starts with, such as SLUS-20267 for SLUS_202.67, or else ""."""
    match = _SERIAL.match(re.split(r"[\\/:]", name)[-1].upper())
    if match is None:
        return ""
    return f"{match[1]}-{match[2]}{match[3]}"
