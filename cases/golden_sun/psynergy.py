"""Field_UsePsynergy: using Psynergy, the game's magic, outside battle."""

from typing import TypeVar

from harness import (
    ZERO,
    Calls,
    Pick,
    Routine,
    Struct,
    World,
    array,
    at,
    case,
    given,
    ints,
    maybe,
    one_of,
    ptr,
    ref,
    s16,
    s32,
    skipped,
    u8,
    u16,
    unused,
)
from port import psynergy

from .callees import MessageCalls
from .game import GAME, ONLY_SLOTS, ONLY_THE_PARTY
from .ranges import ANY_S16, ANY_S32, MEMBER, MODE, game_flags, mostly

ACTOR = mostly(ints(-1, 2), ints(-1, 65), 3)
EFFECT_FLAGS = psynergy.RUN_EFFECT, psynergy.HAS_TARGET


class Ability(Struct, size=16):
    """A row of the table of abilities."""

    cost = at(0x9, u8)
    kind = at(0xC, u8)


class Event(Struct, size=12):
    """A scene's own answer to a kind of Psynergy."""

    options = at(4, u16)


class Unit(Struct, size=332):
    """A character in the party."""

    pp = at(0x3A, s16)


class GameState(Struct, size=0x250):
    """The part of the game's state that lasts from scene to scene."""

    scene = at(0x1C0, s16)
    entrance = at(0x1C2, s16)
    leader = at(0x1F4, s32, MEMBER)
    retreat_scene = at(0x240, s16)
    retreat_entrance = at(0x242, s16)
    paused_actor = at(0x24A, s16, ACTOR)


class FieldWork(Struct, size=0xCCC):
    """The state of the current scene."""

    exit = at(0x170, s16)
    mode = at(0x19E, s16, MODE)
    reveal_active = at(0xCB8, s16, one_of(0, 0x100, ANY_S16))
    casting = at(0xCC6, u8)


class Answers(Struct):
    """What the skipped callees return."""

    ask = given(s32, mostly(0, ANY_S32, 3))
    run_expiry = given(s32)
    find_target = given(s32, ACTOR)
    filter_target = given(s32, ACTOR)
    find_talk_event = given(s32, one_of(0, ANY_S32))


class Casting(World):
    """What all the cases of Psynergy have in their worlds."""

    answers = given(Answers)
    game = at(0x02000240, GameState)
    work = at(0x03001EBC, ptr(FieldWork))


W = TypeVar("W", bound=Casting)


class TargetCalls(Calls[W]):
    """Finding the actor that is ahead, and making it the target."""

    @skipped(0x0808DF1D, actor=s32, kind=s32, returns=s32)
    def find_target(self, actor: int, kind: int) -> int:
        return self.world.answers.find_target

    @skipped(0x080970F9, caster=s32, target=s32)
    def set_pair(self, caster: int, target: int) -> None: ...


class Using(Casting):
    """A member of the party uses an ability."""

    command = given(s32, ZERO)
    record = given(ptr(Ability))
    events = given(array(ptr(Event), 3), maybe(0.4))
    action_clears = given(u8[2], mostly(0, ints(0, 3), 1))
    """For each of the two actions, a bit for each of the EFFECT_FLAGS that it clears."""
    actions_run = given(u8, 0)
    flags = game_flags({320: 0.3, 321: 0.3, 324: 0.25, 325: 0.5, 382: 0.08})
    units = at(0x02000500, array(Unit, 8))

    def aim(self, pick: Pick) -> None:
        """Make a command, often for Retreat, and give its user about as much PP as it costs."""
        ability = pick.choice(
            (pick.integer(0, 0x3FF), psynergy.RETREAT, psynergy.NOT_ON_THE_WORLD_MAP), weights=(4, 4, 1)
        )
        user = MEMBER(pick)
        ignored_bits = pick.integer(-2, 1) << 14
        running_out = psynergy.RUNNING_OUT if pick.chance(0.25) else 0
        self.command = ignored_bits | running_out | user << 10 | ability
        if pick.chance(0.8):
            self.units[user].pp = self.record.cost + pick.integer(-1, 2)


def casting_state(w: Using, *_: object) -> tuple[int, ...]:
    """Return what is set only for the time of a call, so that every world compares it."""
    return w.work.casting, *(flag in w.flags for flag in EFFECT_FLAGS)


class UsingCalls(MessageCalls[Using], TargetCalls[Using]):
    """The callees of Field_UsePsynergy."""

    @skipped(0x08078B9D, ability=s32, returns=ptr(Ability))
    def ability_record(self, ability: int) -> Ability:
        return self.world.record

    @skipped(0x0808E4B5, key=s32, kind=s32, found=unused("it points at a local that is never read"), returns=ptr(Event))
    def find_event(self, key: int, kind: int) -> Event | None:
        events_by_key = dict(zip((0x10000005, 5, 0x50000005), self.world.events, strict=True))
        return events_by_key.get(key)

    @skipped(0x08096B29, event=ref(Event), user=s32, target=s32, sees=casting_state)
    def run_action(self, event: psynergy.Event | None, user: int, target: int) -> None:
        w = self.world
        cleared = w.action_clears[w.actions_run % 2]
        for bit, flag in enumerate(EFFECT_FLAGS):
            if cleared & (1 << bit):
                w.flags.discard(flag)
        w.actions_run += 1

    @skipped(0x08091D85, style=s32, returns=s32)
    def ask(self, style: int) -> int:
        return self.world.answers.ask

    @skipped(0x0808E5D9, command=s32, returns=s32)
    def run_expiry(self, command: int) -> int:
        return self.world.answers.run_expiry

    @skipped(0x080783DD, unit=s32, change=s32)
    def add_pp(self, unit: int, change: int) -> None: ...

    @skipped(0x08096FB1, ability=s32, option=s32)
    def open_scene(self, ability: int, option: int) -> None: ...

    @skipped(0x08019A55)
    def close_text(self) -> None: ...

    @skipped(0x0808B8E9)
    def world_begin(self) -> None: ...

    @skipped(0x0808B98D)
    def world_end(self) -> None: ...

    @skipped(0x08097195)
    def close_scene(self) -> None: ...

    @skipped(0x0809728D)
    def cast_pose(self) -> None: ...

    @skipped(0x08097175)
    def end_pose(self) -> None: ...

    @skipped(0x08096961)
    def targeted(self) -> None: ...

    @skipped(0x08096811)
    def untargeted(self) -> None: ...

    @skipped(0x08096AB1)
    def finish(self) -> None: ...


@case(
    GAME,
    Using,
    Routine("Field_UsePsynergy", "command", returns=s32),
    hooks=UsingCalls,
    exempt=[ONLY_SLOTS, ONLY_THE_PARTY],
    worlds=1000,
)
def use_psynergy(w: Using, calls: UsingCalls) -> int:
    """Using an ability in the field, from the checks and its cost to the end of its effect."""
    return psynergy.use_psynergy(w, w.command, calls)
