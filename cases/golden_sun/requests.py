"""Field_CountRequests, and the twelve requests by which the game interrupts walking."""

from harness import ZERO, Calls, Pick, Routine, Struct, World, at, case, ptr, s16, s32
from port import scene

from .game import GAME
from .ranges import ANY_S16


class Requests(Struct, size=24):
    """Each request holds one value, and 0 for none."""

    action = at(0x00, s16)
    input = at(0x02, s16)
    exit = at(0x04, s16)
    menu = at(0x06, s16)
    examine = at(0x08, s16)
    start = at(0x0A, s16)
    descriptor = at(0x0C, s16)
    tile = at(0x0E, s16)
    battle = at(0x10, s16)
    command = at(0x12, s16)
    item = at(0x14, s16)
    event = at(0x16, s16)


def raise_some(requests: Requests, most: int, pick: Pick) -> None:
    """Raise up to `most` requests. Sometimes choose the event so that they all add up to 0."""
    for _ in pick.repeat(0, most):
        kind = pick.choice(scene.PRIORITY)
        wide = kind != "exit" and pick.chance(0.2)
        setattr(requests, kind, ANY_S16(pick) if wide else pick.integer(-9, 999))
    if pick.chance(0.2):
        rest = sum(getattr(requests, kind) for kind in scene.PRIORITY if kind != "event") + requests.descriptor
        requests.event = max(-0x8000, min(-rest, 0x7FFF))


class RequestWork(Struct, size=0x184):
    """The state of the current scene, as far as its requests."""

    requests = at(0x16C, Requests, ZERO)


class Pending(World):
    """Some requests are pending."""

    work = at(0x03001EBC, ptr(RequestWork))

    def aim(self, pick: Pick) -> None:
        """Raise a few requests, or all of them."""
        if pick.chance(0.3):
            self.work.requests.randomize(pick)
        raise_some(self.work.requests, 4, pick)


@case(GAME, Pending, Routine("Field_CountRequests", returns=s32), worlds=1000)
def count_requests(w: Pending, calls: Calls[Pending]) -> int:
    """The sum by which the field loop tells whether anything is pending."""
    return scene.count_requests(w.work.requests)
