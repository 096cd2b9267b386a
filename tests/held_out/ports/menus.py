"""Ports of menus.c."""

from harness.numbers import u16, u32

from ..layouts import Clock, Menu, Slot
from .system import PlaySound

FIRST_KEY_ITEM = 48
DAYS_BEFORE = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334]
KEY_UP, KEY_DOWN, KEY_R = 0x40, 0x80, 0x100
ROWS = 6


def shop_price(price: int, count: int, charm: int) -> int:
    """Return what a purchase costs."""
    total = price * count
    if count >= 10:
        total -= total // 20
    total = total * (200 - charm) // 200
    if total >= 1000:
        total = (total + 5) // 10 * 10
    return max(1, min(total, 999_999))


def add_item(bag: list[Slot], item: int, count: int) -> int:
    """Put items in the bag, and return how many did not fit."""
    limit = 1 if item >= FIRST_KEY_ITEM else 99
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


def tick_clock(clock: Clock) -> None:
    """Count one frame of play."""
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
    if clock.hours > 999:
        clock.hours = 999
        clock.minutes = clock.seconds = clock.frames = 59


def checksum(words: list[int]) -> int:
    """Return the checksum of a save file, which is never 0."""
    total = u32(sum(words))
    return u16((total >> 16) + total) or 0xFFFF


def finish_name(name: list[int]) -> int:
    """Trim a name, capitalise it, and return its length."""
    length = 0
    while length < 7 and name[length] != 0:
        length += 1
    while length > 0 and name[length - 1] == ord(" "):
        length -= 1
    name[length] = 0
    if ord("a") <= name[0] <= ord("z"):
        name[0] -= 32
    return length


def add_score(digits: list[int], points: int) -> int:
    """Add to the decimal score, and say whether that earns a life."""
    before = sum(digit * 10**place for place, digit in enumerate(digits))
    score = min(before + points, 999_999)
    for place in range(6):
        digits[place] = score // 10**place % 10
    return int(score // 100_000 != before // 100_000)


def interest(savings: int, days: int) -> int:
    """Return the savings after some days in the bank."""
    if savings >= 500_000:
        rate = 15
    elif savings >= 20_000:
        rate = 10
    else:
        rate = 5
    earned = min(savings // 100 * rate * days // 300, 99_999)
    return min(savings + earned, 9_999_999)


def day_number(year: int, month: int, day: int) -> int:
    """Return the number of days since the start of 2000."""
    years = year - 2000
    days = years * 365 + (years + 3) // 4 - (years + 99) // 100 + (years + 399) // 400
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if leap and month > 2:
        days += 1
    return days + DAYS_BEFORE[month - 1] + day - 1


def move_cursor(menu: Menu, keys: int, play_sound: PlaySound) -> None:
    """Move the cursor of a list, and scroll to keep it in sight."""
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
    elif cursor >= menu.top + ROWS:
        menu.top = cursor - ROWS + 1


def stage_rank(frames: int, rings: int, hits: int) -> int:
    """Return the rank for a stage, from 0 to 4."""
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
    if score >= 60_000 and hits == 0:
        return 4
    if score >= 40_000:
        return 3
    return 2 if score >= 15_000 else 1
