"""The four routines of heroform.reld."""

from harness import Calls, Pick, Routine, Struct, World, array, at, case, given, numbers, ptr, s32
from port.ohrrpgce import heroform

from .documents import COORDINATE, FORM
from .engine import SPARE_STRINGS, EngineCalls, InAGame
from .exemptions import LAST_ID, LOAD, SAVE
from .game import GAME


def position(pick: Pick) -> int:
    """Draw a coordinate that fits a slot."""
    return numbers.s32(COORDINATE(pick))


class Slot(Struct, size=12):
    """Where one hero stands."""

    id = at(0, s32)
    x = at(4, s32, position)
    y = at(8, s32, position)


class Record(World):
    """A formation in memory, with no file."""

    slots = given(ptr(array(Slot, heroform.SLOTS)))


class Formation(InAGame):
    """A formation in memory, and the number that it has in the file."""

    slots = given(ptr(array(Slot, heroform.SLOTS)))
    form = given(s32, FORM)


@case(GAME, Record, Routine("DEFAULT_HERO_FORMATION", "slots", returns=None), worlds=200)
def default_hero_formation(w: Record, calls: Calls[Record]) -> None:
    """Where the heroes stand in a game that does not say."""
    heroform.default(w.slots)


@case(
    GAME,
    Formation,
    Routine("LOAD_HERO_FORMATION", "slots", "form", returns=None),
    hooks=EngineCalls,
    exempt=[SPARE_STRINGS, *LOAD],
    worlds=500,
)
def load_hero_formation(w: Formation, calls: EngineCalls) -> None:
    """One formation, read lazily from whatever the file holds."""
    heroform.load(w.slots, w.file, w.form, calls.warn)


@case(
    GAME,
    Formation,
    Routine("SAVE_HERO_FORMATION", "slots", "form", returns=None),
    hooks=EngineCalls,
    exempt=[SPARE_STRINGS, *SAVE],
    worlds=300,
)
def save_hero_formation(w: Formation, calls: EngineCalls) -> None:
    """The whole file, rewritten with one formation replaced."""
    w.file = heroform.save(w.slots, w.file, w.form)


@case(
    GAME,
    InAGame,
    Routine("LAST_HERO_FORMATION_ID", returns=s32),
    hooks=EngineCalls,
    exempt=[SPARE_STRINGS, *LAST_ID],
    worlds=500,
)
def last_hero_formation_id(w: InAGame, calls: EngineCalls) -> int:
    """The largest number that a formation has."""
    return heroform.last_id(w.file)
