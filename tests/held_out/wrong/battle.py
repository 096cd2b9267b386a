"""Wrong ports of battle.c. Each docstring names the mistake."""

from harness.numbers import u8, u16

from ..entry import wrong
from ..layouts import Unit
from ..ports import battle
from ..ports.battle import BURN, CONFUSE, DOWN, FREEZE, HASTE, POISON, SHIELD, SLEEP, SLOW, STONE
from ..ports.system import PlaySound, Random

MISTYPED_RATIOS = [(33, 100), (36, 100), (43, 100), (50, 100), (60, 100), (75, 100), (1, 1),
                (133, 100), (167, 100), (2, 1), (233, 100), (133, 50), (3, 1)]  # fmt: skip
TIDIED_RATIOS = [(1, 3), (36, 100), (43, 100), (50, 100), (60, 100), (75, 100), (1, 1),
                (133, 100), (166, 100), (2, 1), (233, 100), (133, 50), (3, 1)]  # fmt: skip
DROPS_WITH_MISTYPED_WEIGHT = [(2, 90), (30, 41), (224, 17), (768, 12), (1024, 3), (2047, 1)]
DROPS_WITH_MISTYPED_ITEM = [(2, 80), (30, 41), (224, 17), (768, 12), (1024, 3), (2048, 1)]


@wrong(
    battle.damage,
    {
        "attacker": "new", "attacker.max_hp": 100, "attacker.attack": 10, "attacker.defense": 10,
        "attacker.speed": 10, "attacker.level": 1, "target": "new", "target.max_hp": 100, "target.attack": 10,
        "target.defense": 10, "target.speed": 10, "target.level": 1, "target.status": 512, "power": 10,
        "seed": 4120535457,
    },
)  # fmt: skip
def damage_without_minimum(attacker: Unit, target: Unit, power: int, random: Random) -> int:
    """A hit that rounds down to nothing does no damage."""
    amount = (2 * attacker.level // 5 + 2) * power * attacker.attack // target.defense // 50
    if attacker.status & BURN:
        amount //= 2
    amount += 2
    if target.status & SHIELD:
        amount = amount * 2 // 3
    amount = amount * (100 - random() % 16) // 100
    return min(amount, 9999)


@wrong(
    battle.damage,
    {
        "attacker": "new", "attacker.max_hp": 100, "attacker.attack": 137, "attacker.defense": 10,
        "attacker.speed": 10, "attacker.level": 99, "target": "new", "target.max_hp": 100, "target.attack": 10,
        "target.defense": 1, "target.speed": 10, "target.level": 1, "power": 89, "seed": 171270561,
    },
)  # fmt: skip
def damage_capped_late(attacker: Unit, target: Unit, power: int, random: Random) -> int:
    """The cap lets 10,000 through."""
    amount = (2 * attacker.level // 5 + 2) * power * attacker.attack // target.defense // 50
    if attacker.status & BURN:
        amount //= 2
    amount += 2
    if target.status & SHIELD:
        amount = amount * 2 // 3
    amount = amount * (100 - random() % 16) // 100
    if amount > 10_000:
        return 9999
    return max(amount, 1)


@wrong(battle.exp_reward, {"base": 4800, "enemy_level": 98, "members": 2})
def exp_reward_unwrapped_base(base: int, enemy_level: int, members: int, boosted: int) -> int:
    """The first product is not cut to 16 bits."""
    exp = max(base * enemy_level // 7 // members, 1)
    if boosted:
        exp = u16(exp * 150 // 100)
    return exp


@wrong(battle.exp_reward, {"base": 4000, "enemy_level": 80, "members": 1, "boosted": 1})
def exp_reward_unwrapped_boost(base: int, enemy_level: int, members: int, boosted: int) -> int:
    """The boosted share is not cut to 16 bits."""
    exp = max(u16(base * enemy_level // 7) // members, 1)
    if boosted:
        exp = exp * 150 // 100
    return exp


@wrong(battle.hits, {"accuracy": 3, "focus": 2, "seed": 3083428257})
def hits_with_mistyped_ratio(accuracy: int, focus: int, evasion: int, random: Random) -> int:
    """The table has 167 for 166."""
    if accuracy == 0:
        return 1
    stage = min(max(focus - evasion + 6, 0), 12)
    numerator, denominator = MISTYPED_RATIOS[stage]
    return int(random() % 100 + 1 <= accuracy * numerator // denominator)


@wrong(battle.hits, {"accuracy": 90, "evasion": 6, "seed": 3030802849})
def hits_with_exact_third(accuracy: int, focus: int, evasion: int, random: Random) -> int:
    """The table has a third for 33 / 100."""
    if accuracy == 0:
        return 1
    stage = min(max(focus - evasion + 6, 0), 12)
    numerator, denominator = TIDIED_RATIOS[stage]
    return int(random() % 100 + 1 <= accuracy * numerator // denominator)


@wrong(
    battle.gain_exp,
    {
        "unit": "new", "unit.max_hp": 100, "unit.attack": 10, "unit.defense": 10, "unit.speed": 10, "unit.level": 49,
        "unit.exp": 99000, "amount": 1000,
    },
)  # fmt: skip
def gain_exp_past_threshold(unit: Unit, amount: int, play_sound: PlaySound) -> int:
    """Exactly enough experience gives no level."""
    unit.exp = min(unit.exp + amount, 999_999)
    gained = 0
    while unit.level < 99 and gained < 3 and unit.exp > (unit.level + 1) ** 3 * 4 // 5:
        unit.level += 1
        gained += 1
    if gained:
        play_sound(21)
    return gained


@wrong(
    battle.gain_exp,
    {
        "unit": "new", "unit.max_hp": 100, "unit.attack": 10, "unit.defense": 10, "unit.speed": 10, "unit.level": 99,
        "unit.exp": 999000, "amount": 1000,
    },
)  # fmt: skip
def gain_exp_capped_late(unit: Unit, amount: int, play_sound: PlaySound) -> int:
    """The cap lets 1,000,000 through."""
    unit.exp += amount
    if unit.exp > 1_000_000:
        unit.exp = 999_999
    gained = 0
    while unit.level < 99 and gained < 3 and unit.exp >= (unit.level + 1) ** 3 * 4 // 5:
        unit.level += 1
        gained += 1
    if gained:
        play_sound(21)
    return gained


@wrong(
    battle.inflict,
    {
        "unit": "new", "unit.max_hp": 100, "unit.attack": 10, "unit.defense": 10, "unit.speed": 10, "unit.level": 1,
        "unit.status": 4, "status": 2,
    },
)  # fmt: skip
def inflict_counting_thaw(unit: Unit, status: int) -> int:
    """Thawing counts as an effect."""
    if unit.status & (STONE | DOWN):
        return 0
    before = unit.status
    if unit.status & SHIELD:
        status &= ~(POISON | SLEEP | CONFUSE)
    if status & BURN and unit.status & FREEZE:
        unit.status &= ~FREEZE
        status &= ~BURN
    now = unit.status | status
    if now & HASTE and now & SLOW:
        now &= ~(HASTE | SLOW)
    if now & STONE:
        now &= STONE | POISON
    unit.status = now
    return int(now != before)


@wrong(battle.health_bar, {"hp": 29, "max_hp": 100})
def health_bar_through_float(hp: int, max_hp: int) -> int:
    """The width goes through a float."""
    width = int(hp / max_hp * 100)
    if width == 0 and hp > 0:
        width = 1
    if hp * 5 <= max_hp:
        colour = 2
    elif hp * 2 <= max_hp:
        colour = 1
    else:
        colour = 0
    return colour << 8 | width


@wrong(battle.health_bar, {"hp": 40, "max_hp": 200})
def health_bar_red_late(hp: int, max_hp: int) -> int:
    """Exactly a fifth is not red."""
    width = hp * 100 // max_hp
    if width == 0 and hp > 0:
        width = 1
    if hp * 5 < max_hp:
        colour = 2
    elif hp * 2 <= max_hp:
        colour = 1
    else:
        colour = 0
    return colour << 8 | width


@wrong(battle.flees, {"speed": 77, "enemy_speed": 77})
def flees_only_if_faster(speed: int, enemy_speed: int, tries: int, random: Random) -> int:
    """Equal speeds need a roll."""
    if speed > enemy_speed:
        return 1
    odds = u8(speed * 128 // enemy_speed + tries * 30)
    return int(odds > random() % 256)


@wrong(battle.flees, {"speed": 50, "enemy_speed": 100, "seed": 3816120737})
def flees_on_equal_roll(speed: int, enemy_speed: int, tries: int, random: Random) -> int:
    """A roll that equals the odds succeeds."""
    if speed >= enemy_speed:
        return 1
    odds = u8(speed * 128 // enemy_speed + tries * 30)
    return int(odds >= random() % 256)


@wrong(battle.roll_drop, {"seed": 1859150241})
def roll_drop_with_mistyped_weight(luck: int, random: Random) -> int:
    """The last weight is one short."""
    roll = random() & 0x1FFF
    roll -= roll * luck // 512
    for weight, item in DROPS_WITH_MISTYPED_WEIGHT:
        if roll < weight:
            return item
        roll -= weight
    return 0


@wrong(battle.roll_drop, {"seed": 4120535457})
def roll_drop_with_mistyped_item(luck: int, random: Random) -> int:
    """The rarest item has the wrong number."""
    roll = random() & 0x1FFF
    roll -= roll * luck // 512
    for weight, item in DROPS_WITH_MISTYPED_ITEM:
        if roll < weight:
            return item
        roll -= weight
    return 0


@wrong(
    battle.end_turn,
    {
        "unit": "new", "unit.max_hp": 800, "unit.attack": 10, "unit.defense": 10, "unit.speed": 10, "unit.level": 1,
        "unit.hp": 50, "unit.status": 1,
    },
)  # fmt: skip
def end_turn_standing_at_zero(unit: Unit, play_sound: PlaySound) -> None:
    """A loss of exactly the remaining health does not knock out."""
    if unit.status & (STONE | DOWN):
        return
    loss = 0
    if unit.status & POISON:
        loss += max(unit.max_hp // 16, 1)
    if unit.status & BURN:
        loss += unit.max_hp // 8
    if loss == 0:
        return
    if unit.hp < loss:
        unit.hp = 0
        unit.status = DOWN
        play_sound(9)
    else:
        unit.hp -= loss


@wrong(
    battle.end_turn,
    {
        "unit": "new", "unit.max_hp": 12, "unit.attack": 10, "unit.defense": 10, "unit.speed": 10, "unit.level": 1,
        "unit.hp": 9, "unit.status": 1,
    },
)  # fmt: skip
def end_turn_without_minimum(unit: Unit, play_sound: PlaySound) -> None:
    """Poison can do no damage."""
    if unit.status & (STONE | DOWN):
        return
    loss = 0
    if unit.status & POISON:
        loss += unit.max_hp // 16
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


@wrong(
    battle.first_to_act,
    {
        "party[0].max_hp": 100, "party[0].attack": 10, "party[0].defense": 10, "party[0].speed": 70,
        "party[0].level": 1, "party[0].hp": 5, "party[1].max_hp": 100, "party[1].attack": 10, "party[1].defense": 10,
        "party[1].speed": 70, "party[1].level": 1, "party[1].hp": 5, "party[2].max_hp": 100, "party[2].attack": 10,
        "party[2].defense": 10, "party[2].speed": 10, "party[2].level": 1, "party[3].max_hp": 100,
        "party[3].attack": 10, "party[3].defense": 10, "party[3].speed": 10, "party[3].level": 1,
    },
)  # fmt: skip
def first_to_act_with_last_of_tie(party: list[Unit]) -> int:
    """The later member wins a tie."""
    first, best = -1, -1
    for index, unit in enumerate(party):
        if unit.hp == 0 or unit.status & SLEEP:
            continue
        speed = unit.speed
        if unit.status & HASTE:
            speed += speed // 2
        if speed >= best:
            first, best = index, speed
    return first


@wrong(
    battle.first_to_act,
    {
        "party[0].max_hp": 100, "party[0].attack": 10, "party[0].defense": 10, "party[0].speed": 76,
        "party[0].level": 1, "party[0].hp": 5, "party[1].max_hp": 100, "party[1].attack": 10, "party[1].defense": 10,
        "party[1].speed": 51, "party[1].level": 1, "party[1].hp": 5, "party[1].status": 32, "party[2].max_hp": 100,
        "party[2].attack": 10, "party[2].defense": 10, "party[2].speed": 10, "party[2].level": 1,
        "party[3].max_hp": 100, "party[3].attack": 10, "party[3].defense": 10, "party[3].speed": 10,
        "party[3].level": 1,
    },
)  # fmt: skip
def first_to_act_with_exact_haste(party: list[Unit]) -> int:
    """Haste keeps its half point."""
    first, best = -1, -1.0
    for index, unit in enumerate(party):
        if unit.hp == 0 or unit.status & SLEEP:
            continue
        speed: float = unit.speed
        if unit.status & HASTE:
            speed *= 1.5
        if speed > best:
            first, best = index, speed
    return first
