"""ccGimSymbol: its constructor, and then up to 300 frames."""

from typing import cast

from harness import Frames, Ignore, Routine, Unreached, case, ptr, s32
from port import symbol

from .game import ALWAYS_EXEMPT, GAME, READ
from .symbol_engine import SymbolCalls
from .symbol_layouts import Symbol
from .symbol_world import Living, between_frames

CONSTRUCTOR = "Confidence D for the constructor's skill, draws, body, animation, act and count."

INLINE_STORES = [
    Ignore(path, "the game's inline code keeps the engine's own data there, such as a table of virtual methods")
    for path in (
        "Light#*.rest_*",
        "AddGrp.light.rest_*",
        "DelGrp.light.rest_*",
        "Effect#*.rest_*",
        "ccEff_Draw.effect.rest_*",
        "Anm#*.rest_*",
    )
]

# What is not known about the retail code, and the fields and calls that are therefore not compared with it.
NOT_KNOWN = {
    "the order of the constructor's calls": [
        "ccLight",
        "ccSetColor",
        "GetChunkAdrsF",
        "InitClump",
        "ccAnm",
        "SetAnm",
        "ccEff_Init",
        "SetHitSW",
    ],
    "the size and contents of a clump": ["Clump#*"],
    "where a fire keeps its effect": ["Symbol#*.fires[*].unknown", "Symbol#*.fires[*].effect"],
    "whether lighting a fire clears its scale": ["Effect#*.scale"],
    "the w of a fire or spark": [
        "Effect#*.pos.w",
        "ccEff_Draw.effect.pos.w",
        "ccParticleExplode.pos.w",
        "effSmoke.pos.w",
    ],
    "the light's colour, range and rotation": ["Light#*.colour", "Light#*.fall_off_*", "Light#*.rotation"],
    "whether a light that is on is added again; `lit` is compared": ["AddGrp", "DelGrp"],
    "the layer and matrix calls around the fires": ["SetActiveLayer", "SetMatrix"],
}
NOT_KNOWN_ON_RETAIL = [
    Ignore(path, f"not known: {what}", against="original") for what, paths in NOT_KNOWN.items() for path in paths
]


def construct(w: Living, calls: SymbolCalls) -> Symbol:
    """Does what `new ccGimSymbol(entry)` does in the game."""
    made = calls.new(Symbol)
    # A port has no pointers to the game's code, so they are filled in here.
    made.affect = GAME.addresses["gimmickAffect"].address
    made.destructor = GAME.addresses["ccDestGimSymbol"].address
    made.vtable = GAME.addresses["symbolVtable"].address
    # The port is written for its own dataclasses. These views have the same fields.
    entry = cast(symbol.Entry, w.entry.param)
    rows = cast(list[symbol.Row], w.rows)
    symbol.construct(cast(symbol.Symbol, made), entry, rows, calls)
    return made


@case(
    GAME,
    Living,
    Routine("ccGimSymbol_main", "symbol", returns=s32),
    hooks=SymbolCalls,
    frames=Frames(
        "ticks",
        first=(Routine("ccEntryGimSymbol", "entry", returns=ptr(Symbol), into="symbol"), construct),
        before=between_frames,
        until=bool,
    ),
    exempt=[
        *ALWAYS_EXEMPT,
        *INLINE_STORES,
        *NOT_KNOWN_ON_RETAIL,
        Unreached("symDelLight+0x8", "not taken", code="43bff060d38f", why="the light has glowed in the same frame"),
        Unreached("symMain+0x1fc", "taken", code="42a98577b417", why="the camera's hook does not clear the flag"),
    ],
    worlds=160,
    notes=[CONSTRUCTOR, READ],
)
def gim_symbol(w: Living, calls: SymbolCalls) -> int:
    """A shrine: made, then left to burn, cast its skill and go out."""
    return symbol.main(cast(symbol.Symbol, w.symbol), calls)
