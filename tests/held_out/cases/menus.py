"""The cases of menus.c."""

from typing import Any

from harness import Calls, Routine, World, array, at, given, ints, lists, ptr, s32, u8, u32

from ..entry import Port, entry
from ..layouts import Clock, Menu, Slot
from ..ports import menus
from .system import DIVIDE, DIVIDE_UNSIGNED, REMAINDER, REMAINDER_UNSIGNED, SoundCalls


class ShopPriceWorld(World):
    price = given(s32, ints(1, 50_000))
    count = given(s32, ints(1, 99))
    charm = given(s32, ints(0, 50))


@entry(
    ShopPriceWorld, Routine("ShopPrice", "price", "count", "charm", returns=s32), menus.shop_price, gba_helpers=[DIVIDE]
)
def shop_price(port: Port, w: ShopPriceWorld, calls: Calls[ShopPriceWorld]) -> Any:
    return port(w.price, w.count, w.charm)


class AddItemWorld(World):
    bag = at("gBag", array(Slot, 6))
    item = given(s32, ints(1, 63))
    count = given(s32, ints(1, 99))


@entry(AddItemWorld, Routine("AddItem", "item", "count", returns=s32), menus.add_item)
def add_item(port: Port, w: AddItemWorld, calls: Calls[AddItemWorld]) -> Any:
    return port(w.bag, w.item, w.count)


class TickClockWorld(World):
    clock = at("gPlayTime", Clock)


@entry(TickClockWorld, Routine("TickClock", returns=None), menus.tick_clock)
def tick_clock(port: Port, w: TickClockWorld, calls: Calls[TickClockWorld]) -> Any:
    return port(w.clock)


class ChecksumWorld(World):
    words = given(ptr(u32[8]))


@entry(ChecksumWorld, Routine("Checksum", "words", returns=u32), menus.checksum)
def checksum(port: Port, w: ChecksumWorld, calls: Calls[ChecksumWorld]) -> Any:
    return port(w.words)


class FinishNameWorld(World):
    name = given(ptr(u8[8]), lists(ints(32, 126)))


@entry(FinishNameWorld, Routine("FinishName", "name", returns=s32), menus.finish_name)
def finish_name(port: Port, w: FinishNameWorld, calls: Calls[FinishNameWorld]) -> Any:
    return port(w.name)


class AddScoreWorld(World):
    digits = at("gScore", u8[6], ints(0, 9))
    points = given(u32, ints(0, 50_000))


@entry(
    AddScoreWorld,
    Routine("AddScore", "points", returns=s32),
    menus.add_score,
    gba_helpers=[DIVIDE_UNSIGNED, REMAINDER_UNSIGNED],
)
def add_score(port: Port, w: AddScoreWorld, calls: Calls[AddScoreWorld]) -> Any:
    return port(w.digits, w.points)


class InterestWorld(World):
    savings = given(u32, ints(0, 9_999_999))
    days = given(u32, ints(0, 365))


@entry(
    InterestWorld, Routine("Interest", "savings", "days", returns=u32), menus.interest, gba_helpers=[DIVIDE_UNSIGNED]
)
def interest(port: Port, w: InterestWorld, calls: Calls[InterestWorld]) -> Any:
    return port(w.savings, w.days)


class DayNumberWorld(World):
    year = given(s32, ints(2000, 2199))
    month = given(s32, ints(1, 12))
    day = given(s32, ints(1, 31))


@entry(
    DayNumberWorld,
    Routine("DayNumber", "year", "month", "day", returns=s32),
    menus.day_number,
    gba_helpers=[DIVIDE, REMAINDER],
)
def day_number(port: Port, w: DayNumberWorld, calls: Calls[DayNumberWorld]) -> Any:
    return port(w.year, w.month, w.day)


class MoveCursorWorld(World):
    menu = given(ptr(Menu))
    keys = given(u32, ints(0, 0x3FF))


@entry(
    MoveCursorWorld,
    Routine("MoveCursor", "menu", "keys", returns=None),
    menus.move_cursor,
    hooks=SoundCalls,
    assume={"the cursor is in the list": lambda w: w.menu.cursor < w.menu.count},
)
def move_cursor(port: Port, w: MoveCursorWorld, calls: SoundCalls) -> Any:
    return port(w.menu, w.keys, calls.play_sound)


class StageRankWorld(World):
    frames = given(s32, ints(0, 35_999))
    rings = given(s32, ints(0, 999))
    hits = given(s32, ints(0, 20))


@entry(
    StageRankWorld, Routine("StageRank", "frames", "rings", "hits", returns=s32), menus.stage_rank, gba_helpers=[DIVIDE]
)
def stage_rank(port: Port, w: StageRankWorld, calls: Calls[StageRankWorld]) -> Any:
    return port(w.frames, w.rings, w.hits)
