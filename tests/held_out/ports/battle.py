"""Ports of battle.c."""

from harness.numbers import u8, u16

from ..layouts import Unit
from .system import PlaySound, Random

POISON, BURN, FREEZE, SLEEP, CONFUSE, HASTE = 0x001, 0x002, 0x004, 0x008, 0x010, 0x020
SLOW, STONE, BERSERK, SHIELD, DOWN = 0x040, 0x080, 0x100, 0x200, 0x400

STAGE_RATIOS = [(33, 100), (36, 100), (43, 100), (50, 100), (60, 100), (75, 100), (1, 1),
                (133, 100), (166, 100), (2, 1), (233, 100), (133, 50), (3, 1)]  # fmt: skip
DROPS = [(2, 90), (30, 41), (224, 17), (768, 12), (1024, 3), (2048, 1)]


def damage(attacker: Unit, target: Unit, power: int, random: Random) -> int:
    """Return the damage of one attack."""
    amount = (2 * attacker.level // 5 + 2) * power * attacker.attack // target.defense // 50
    if attacker.status & BURN:
        amount //= 2
    amount += 2
    if target.status & SHIELD:
        amount = amount * 2 // 3
    amount = amount * (100 - random() % 16) // 100
    return min(max(amount, 1), 9999)


def exp_reward(base: int, enemy_level: int, members: int, boosted: int) -> int:
    """Return each member's share of an enemy's experience."""
    exp = max(u16(base * enemy_level // 7) // members, 1)
    if boosted:
        exp = u16(exp * 150 // 100)
    return exp


def hits(accuracy: int, focus: int, evasion: int, random: Random) -> int:
    """Say whether a move hits. One with an accuracy of 0 always does."""
    if accuracy == 0:
        return 1
    stage = min(max(focus - evasion + 6, 0), 12)
    numerator, denominator = STAGE_RATIOS[stage]
    return int(random() % 100 + 1 <= accuracy * numerator // denominator)


def gain_exp(unit: Unit, amount: int, play_sound: PlaySound) -> int:
    """Give experience, and return the number of levels gained."""
    unit.exp = min(unit.exp + amount, 999_999)
    gained = 0
    while unit.level < 99 and gained < 3 and unit.exp >= (unit.level + 1) ** 3 * 4 // 5:
        unit.level += 1
        gained += 1
    if gained:
        play_sound(21)
    return gained


def inflict(unit: Unit, status: int) -> int:
    """Add ailments, and say whether any of them had an effect beyond thawing."""
    if unit.status & (STONE | DOWN):
        return 0
    if unit.status & SHIELD:
        status &= ~(POISON | SLEEP | CONFUSE)
    if status & BURN and unit.status & FREEZE:
        unit.status &= ~FREEZE
        status &= ~BURN
    before = unit.status
    now = unit.status | status
    if now & HASTE and now & SLOW:
        now &= ~(HASTE | SLOW)
    if now & STONE:
        now &= STONE | POISON
    unit.status = now
    return int(now != before)


def health_bar(hp: int, max_hp: int) -> int:
    """Return the bar's colour and width, packed in one number."""
    width = hp * 100 // max_hp
    if width == 0 and hp > 0:
        width = 1
    if hp * 5 <= max_hp:
        colour = 2
    elif hp * 2 <= max_hp:
        colour = 1
    else:
        colour = 0
    return colour << 8 | width


def flees(speed: int, enemy_speed: int, tries: int, random: Random) -> int:
    """Say whether the party gets away."""
    if speed >= enemy_speed:
        return 1
    odds = u8(speed * 128 // enemy_speed + tries * 30)
    return int(odds > random() % 256)


def roll_drop(luck: int, random: Random) -> int:
    """Return the item that an enemy drops, or 0."""
    roll = random() & 0x1FFF
    roll -= roll * luck // 512
    for weight, item in DROPS:
        if roll < weight:
            return item
        roll -= weight
    return 0


def end_turn(unit: Unit, play_sound: PlaySound) -> None:
    """Take the damage of poison and burns."""
    if unit.status & (STONE | DOWN):
        return
    loss = 0
    if unit.status & POISON:
        loss += max(unit.max_hp // 16, 1)
    if unit.status & BURN:
        loss += unit.max_hp // 8
    if loss == 0:
        return
    if unit.hp <= loss:
        unit.hp = 0
        unit.status = DOWN
        play_sound(9)
    else:
        unit.hp -= loss


def first_to_act(party: list[Unit]) -> int:
    """Return the index of the fastest member who can act, or -1."""
    first, best = -1, -1
    for index, unit in enumerate(party):
        if unit.hp == 0 or unit.status & SLEEP:
            continue
        speed = unit.speed
        if unit.status & HASTE:
            speed += speed // 2
        if speed > best:
            first, best = index, speed
    return first
