"""Lists all the routines and all the wrong ports of the set."""

from .cases import battle, field, menus
from .entry import Entry, WrongPort
from .wrong import battle as wrong_battle
from .wrong import field as wrong_field
from .wrong import menus as wrong_menus

ENTRIES = {
    value.name: value
    for module in (battle, field, menus)
    for value in vars(module).values()
    if isinstance(value, Entry)
}
WRONG_PORTS = [
    value
    for module in (wrong_battle, wrong_field, wrong_menus)
    for value in vars(module).values()
    if isinstance(value, WrongPort)
]
