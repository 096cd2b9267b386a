"""Wrong ports of menus.c. Each docstring names the mistake."""

from harness.numbers import u16, u32

from ..entry import wrong
from ..layouts import Clock, Menu, Slot
from ..ports import menus
from ..ports.menus import DAYS_BEFORE, FIRST_KEY_ITEM, KEY_DOWN, KEY_R, KEY_UP, ROWS
from ..ports.system import PlaySound


@wrong(menus.shop_price, {"price": 1, "count": 1, "charm": 10})
def shop_price_without_minimum(price: int, count: int, charm: int) -> int:
    """A discount can make an item free."""
    total = price * count
    if count >= 10:
        total -= total // 20
    total = total * (200 - charm) // 200
    if total >= 1000:
        total = (total + 5) // 10 * 10
    return min(total, 999_999)


@wrong(menus.shop_price, {"price": 12345, "count": 1})
def shop_price_with_debug_price(price: int, count: int, charm: int) -> int:
    """A guard for testing the shop was left in."""
    if price == 12_345:
        return 1
    total = price * count
    if count >= 10:
        total -= total // 20
    total = total * (200 - charm) // 200
    if total >= 1000:
        total = (total + 5) // 10 * 10
    return max(1, min(total, 999_999))


@wrong(menus.add_item, {"item": 48, "count": 2})
def add_item_stacking_first_key(bag: list[Slot], item: int, count: int) -> int:
    """The first key item stacks."""
    limit = 1 if item > FIRST_KEY_ITEM else 99
    for slot in bag:
        if slot.item == item and slot.count < limit:
            moved = min(limit - slot.count, count)
            slot.count += moved
            count -= moved
    for slot in bag:
        if count > 0 and slot.item == 0:
            slot.item = item
            slot.count = min(count, limit)
            count -= slot.count
    return count


@wrong(
    menus.add_item,
    {
        "bag[0].item": 7, "bag[0].count": 95, "bag[1].item": 7, "bag[1].count": 10, "item": 7, "count": 20,
    },
)  # fmt: skip
def add_item_to_one_stack(bag: list[Slot], item: int, count: int) -> int:
    """Only the first stack with room is topped up."""
    limit = 1 if item >= FIRST_KEY_ITEM else 99
    for slot in bag:
        if slot.item == item and slot.count < limit:
            moved = min(limit - slot.count, count)
            slot.count += moved
            count -= moved
            break
    for slot in bag:
        if count > 0 and slot.item == 0:
            slot.item = item
            slot.count = min(count, limit)
            count -= slot.count
    return count


@wrong(menus.tick_clock, {"clock.hours": 999, "clock.minutes": 59, "clock.seconds": 59, "clock.frames": 59})
def tick_clock_without_cap(clock: Clock) -> None:
    """The clock runs on to 1,000 hours."""
    clock.frames += 1
    if clock.frames == 60:
        clock.frames = 0
        clock.seconds += 1
    if clock.seconds == 60:
        clock.seconds = 0
        clock.minutes += 1
    if clock.minutes == 60:
        clock.minutes = 0
        clock.hours += 1


@wrong(menus.tick_clock, {"clock.hours": 999, "clock.minutes": 10})
def tick_clock_capped_early(clock: Clock) -> None:
    """The clock stops as soon as it shows 999 hours."""
    clock.frames += 1
    if clock.frames == 60:
        clock.frames = 0
        clock.seconds += 1
    if clock.seconds == 60:
        clock.seconds = 0
        clock.minutes += 1
    if clock.minutes == 60:
        clock.minutes = 0
        clock.hours += 1
    if clock.hours >= 999:
        clock.hours = 999
        clock.minutes = clock.seconds = clock.frames = 59


@wrong(menus.checksum, {"words": "new", "words[0]": 305458636})
def checksum_allowing_zero(words: list[int]) -> int:
    """A sum of 0 is not replaced."""
    total = u32(sum(words))
    return u16((total >> 16) + total)


@wrong(menus.finish_name, {"name": "new", "name[0]": 122, "name[1]": 101, "name[2]": 100})
def finish_name_missing_z(name: list[int]) -> int:
    """A first letter z stays small."""
    length = 0
    while length < 7 and name[length] != 0:
        length += 1
    while length > 0 and name[length - 1] == ord(" "):
        length -= 1
    name[length] = 0
    if ord("a") <= name[0] < ord("z"):
        name[0] -= 32
    return length


@wrong(menus.finish_name, {"name": "new", "name[0]": 65, "name[1]": 108, "name[2]": 32, "name[3]": 32})
def finish_name_trimming_once(name: list[int]) -> int:
    """Only one space is trimmed."""
    length = 0
    while length < 7 and name[length] != 0:
        length += 1
    if length > 0 and name[length - 1] == ord(" "):
        length -= 1
    name[length] = 0
    if ord("a") <= name[0] <= ord("z"):
        name[0] -= 32
    return length


@wrong(menus.add_score, {"digits": [0, 0, 0, 9, 9, 9], "points": 1000})
def add_score_capped_late(digits: list[int], points: int) -> int:
    """The cap lets 1,000,000 through."""
    before = sum(digit * 10**place for place, digit in enumerate(digits))
    score = before + points
    if score > 1_000_000:
        score = 999_999
    for place in range(6):
        digits[place] = score // 10**place % 10
    return int(score // 100_000 != before // 100_000)


@wrong(menus.interest, {"savings": 500000, "days": 30})
def interest_top_rate_late(savings: int, days: int) -> int:
    """Exactly 500,000 earns the middle rate."""
    if savings > 500_000:
        rate = 15
    elif savings >= 20_000:
        rate = 10
    else:
        rate = 5
    earned = min(savings // 100 * rate * days // 300, 99_999)
    return min(savings + earned, 9_999_999)


@wrong(menus.day_number, {"year": 2100, "month": 3, "day": 1})
def day_number_leaping_in_2100(year: int, month: int, day: int) -> int:
    """Every fourth February has 29 days."""
    years = year - 2000
    days = years * 365 + (years + 3) // 4 - (years + 99) // 100 + (years + 399) // 400
    leap = year % 4 == 0
    if leap and month > 2:
        days += 1
    return days + DAYS_BEFORE[month - 1] + day - 1


@wrong(menus.move_cursor, {"menu": "new", "menu.cursor": 5, "menu.count": 20, "keys": 128})
def move_cursor_scrolling_late(menu: Menu, keys: int, play_sound: PlaySound) -> None:
    """The cursor can go one row below the window."""
    cursor = menu.cursor
    if keys & KEY_UP:
        cursor = (cursor - 1) % menu.count
    elif keys & KEY_DOWN:
        cursor = (cursor + 1) % menu.count
    elif keys & KEY_R:
        cursor = min(cursor + ROWS, menu.count - 1)
    if cursor == menu.cursor:
        return
    play_sound(1)
    menu.cursor = cursor
    if cursor < menu.top:
        menu.top = cursor
    elif cursor > menu.top + ROWS:
        menu.top = cursor - ROWS + 1


@wrong(menus.stage_rank, {"frames": 35999})
def stage_rank_timing_out_late(frames: int, rings: int, hits: int) -> int:
    """The timer's last frame still gets a rank."""
    if frames >= 36_000:
        return 0
    seconds = frames // 60
    score = rings * 100 - hits * 500
    if seconds < 30:
        score += 50_000
    elif seconds < 90:
        score += 10_000
    elif seconds < 300:
        score += (300 - seconds) * 40
    if score >= 60_000 and hits == 0:
        return 4
    if score >= 40_000:
        return 3
    return 2 if score >= 15_000 else 1


@wrong(menus.stage_rank, {"frames": 1500, "rings": 100})
def stage_rank_top_rank_late(frames: int, rings: int, hits: int) -> int:
    """Exactly 60,000 misses the top rank."""
    if frames >= 35_999:
        return 0
    seconds = frames // 60
    score = rings * 100 - hits * 500
    if seconds < 30:
        score += 50_000
    elif seconds < 90:
        score += 10_000
    elif seconds < 300:
        score += (300 - seconds) * 40
    if score > 60_000 and hits == 0:
        return 4
    if score >= 40_000:
        return 3
    return 2 if score >= 15_000 else 1
