"""ObjectTable_Snapshot and ObjectTable_Restore."""

from harness import (
    NOISE,
    ZERO,
    Calls,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    bits,
    case,
    ints,
    one_of,
    ptr,
    s16,
    s32,
    skipped,
    u8,
)
from port import actors

from .game import GAME, ONLY_SLOTS
from .ranges import MEMBER, MODE


class Sprite(Struct, size=0x40):
    """How an actor is drawn."""

    priority = at(0x09, bits(2, 2))
    shadow_priority = at(0x15, bits(2, 2))
    animation = at(0x24, u8)
    flags = at(0x26, u8)


class ActorFields(Struct, size=0x70):
    """The fields of an actor that the routines use by name."""

    y = at(0x0C, s32)
    ground = at(0x14, s32)
    sprite = at(0x50, ptr(Sprite))
    kind = at(0x54, u8, one_of(1, ints(0, 2), 0x11, ints(0, 255), weights=(4, 2, 1, 1)))


class Actor(ActorFields, size=0x70, rest=NOISE):
    """A whole actor. Its other bytes are noise, because it is copied whole."""


class Snapshot(Struct, size=0xE80):
    """The saved actors. Each array has one entry for each of them."""

    slots = at(0x000, u8[32], NOISE)
    actors = at(0x020, array(Actor, 32), ZERO)
    animations = at(0xE20, u8[32], NOISE)
    sprite_flags = at(0xE40, u8[32], NOISE)
    priorities = at(0xE60, u8[32], NOISE)


class FieldWork(Struct, size=0x1E4):
    """The state of the current scene."""

    actors = at(0x014, array(ptr(Actor), 68), ZERO)  # two more than there are, which must be ignored
    mode = at(0x19E, s16, MODE)
    camera = at(0x1E0, ptr(Actor))


SLOT = one_of(ints(0, 9), ints(63, 67), ints(0, 67))


class Leaving(World):
    """The party leaves a scene for a battle."""

    saved = at(0x02001104, Snapshot)
    work = at(0x03001EBC, ptr(FieldWork))

    def aim(self, pick: Pick) -> None:
        """Put a few actors in the scene, and sometimes a crowd."""
        for _ in pick.repeat(0, 6):
            self.work.actors[SLOT(pick)] = self.new(Actor, pick)
        for _ in pick.optional(0.15):  # a crowd, of about as many as fit
            first = pick.integer(0, 34)
            extra = self.new(Actor, pick)
            for n in pick.repeat(28, 33):
                self.work.actors[first + n] = extra
        for n in range(8):  # what an earlier snapshot left
            self.saved.actors[n].y = n + 1


@case(
    GAME,
    Leaving,
    Routine("ObjectTable_Snapshot", returns=None),
    exempt=[
        ONLY_SLOTS,
        Unreached("ObjectTable_Snapshot+0x52", "taken", code="0110686e792b", why="there are 8 slots or 66, never none"),
    ],
    worlds=500,
)
def snapshot_actors(w: Leaving, calls: Calls[Leaving]) -> None:
    """Saving a scene's actors before a battle."""
    actors.snapshot(w.work, w.saved)


class Point(Struct, size=12):
    """The place that the camera looks at."""

    y = at(4, s32)


class View(Struct, size=4):
    """The camera's own state."""

    focus = at(0, ptr(Point))


class Returning(World):
    """The party comes back from a battle."""

    leader = at(0x02000434, s32, MEMBER)
    saved = at(0x02001104, Snapshot)
    view = at(0x03001E70, ptr(View))
    work = at(0x03001EBC, ptr(FieldWork))

    def aim(self, pick: Pick) -> None:
        """Save a few actors, of which most are still in the scene."""
        saved = self.saved
        slots = [pick.choice((self.leader, SLOT(pick) % 66), (1, 3)) for _ in pick.repeat(0, 5)]
        # A full list is mostly of slots that are now empty, or past the last id.
        padding = 32 - len(slots) if pick.chance(0.15) else 0
        saved.slots[:padding] = [pick.choice((40, 192, 254)) for _ in range(padding)]
        for n, slot in enumerate(slots, padding):
            saved.slots[n] = slot
            saved.actors[n].randomize(pick)
            if pick.chance(0.3):
                saved.animations[n] = 0
            if slot != 40 and pick.chance(0.8):
                self.work.actors[slot] = self.new(Actor, pick)
        if not padding:
            saved.slots[len(slots) : len(slots) + 2] = actors.END, self.leader


class RestoreCalls(Calls[Returning]):
    """The callees of Restore. Each logs the actor's named fields, and so which sprite it holds at the call."""

    @skipped(0x0800C301, actor=ptr(ActorFields), animation=s32)
    def animate(self, actor: actors.AnyActor, animation: int) -> None: ...

    @skipped(0x0800C529, actor=ptr(ActorFields), flags=s32)
    def set_sprite_flags(self, actor: actors.AnyActor, flags: int) -> None: ...

    @skipped(0x0800C4AD, actor=ptr(ActorFields))
    def idle(self, actor: actors.AnyActor) -> None: ...


@case(GAME, Returning, Routine("ObjectTable_Restore", returns=None), hooks=RestoreCalls, worlds=500)
def restore_actors(w: Returning, calls: RestoreCalls) -> None:
    """Putting the saved actors back."""
    actors.restore(w.work, w.saved, w.leader, w.view.focus, calls)
