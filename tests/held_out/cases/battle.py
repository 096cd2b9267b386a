"""The cases of battle.c."""

from typing import Any

from harness import Calls, Routine, World, array, at, chance, given, ints, ptr, s32, u32

from ..entry import Port, entry
from ..layouts import Unit
from ..ports import battle
from .system import DIVIDE, DIVIDE_UNSIGNED, REMAINDER_UNSIGNED, RandomCalls, Seeded, SoundCalls


class DamageWorld(Seeded):
    attacker = given(ptr(Unit))
    target = given(ptr(Unit))
    power = given(s32, ints(10, 250))


@entry(
    DamageWorld,
    Routine("Damage", "attacker", "target", "power", returns=s32),
    battle.damage,
    gba_helpers=[DIVIDE],
    hooks=RandomCalls,
)
def damage(port: Port, w: DamageWorld, calls: RandomCalls) -> Any:
    return port(w.attacker, w.target, w.power, calls.random)


class ExpRewardWorld(World):
    base = given(s32, ints(1, 5000))
    enemy_level = given(s32, ints(1, 99))
    members = given(s32, ints(1, 4))
    boosted = given(s32, chance(0.5))


@entry(
    ExpRewardWorld,
    Routine("ExpReward", "base", "enemy_level", "members", "boosted", returns=s32),
    battle.exp_reward,
    gba_helpers=[DIVIDE],
)
def exp_reward(port: Port, w: ExpRewardWorld, calls: Calls[ExpRewardWorld]) -> Any:
    return port(w.base, w.enemy_level, w.members, w.boosted)


class HitsWorld(Seeded):
    accuracy = given(s32, ints(0, 100))
    focus = given(s32, ints(-6, 6))
    evasion = given(s32, ints(-6, 6))


@entry(
    HitsWorld,
    Routine("Hits", "accuracy", "focus", "evasion", returns=s32),
    battle.hits,
    gba_helpers=[DIVIDE, REMAINDER_UNSIGNED],
    hooks=RandomCalls,
)
def hits(port: Port, w: HitsWorld, calls: RandomCalls) -> Any:
    return port(w.accuracy, w.focus, w.evasion, calls.random)


class GainExpWorld(World):
    unit = given(ptr(Unit))
    amount = given(u32, ints(0, 65535))


@entry(
    GainExpWorld,
    Routine("GainExp", "unit", "amount", returns=s32),
    battle.gain_exp,
    gba_helpers=[DIVIDE_UNSIGNED],
    hooks=SoundCalls,
)
def gain_exp(port: Port, w: GainExpWorld, calls: SoundCalls) -> Any:
    return port(w.unit, w.amount, calls.play_sound)


class InflictWorld(World):
    unit = given(ptr(Unit))
    status = given(u32, ints(0, 0x3FF))


@entry(InflictWorld, Routine("Inflict", "unit", "status", returns=s32), battle.inflict)
def inflict(port: Port, w: InflictWorld, calls: Calls[InflictWorld]) -> Any:
    return port(w.unit, w.status)


class HealthBarWorld(World):
    hp = given(s32, ints(0, 9999))
    max_hp = given(s32, ints(1, 9999))


@entry(
    HealthBarWorld,
    Routine("HealthBar", "hp", "max_hp", returns=s32),
    battle.health_bar,
    gba_helpers=[DIVIDE],
    assume={"health is within its maximum": lambda w: w.hp <= w.max_hp},
)
def health_bar(port: Port, w: HealthBarWorld, calls: Calls[HealthBarWorld]) -> Any:
    return port(w.hp, w.max_hp)


class FleesWorld(Seeded):
    speed = given(s32, ints(1, 999))
    enemy_speed = given(s32, ints(1, 999))
    tries = given(s32, ints(0, 9))


@entry(
    FleesWorld,
    Routine("Flees", "speed", "enemy_speed", "tries", returns=s32),
    battle.flees,
    gba_helpers=[DIVIDE],
    hooks=RandomCalls,
)
def flees(port: Port, w: FleesWorld, calls: RandomCalls) -> Any:
    return port(w.speed, w.enemy_speed, w.tries, calls.random)


class RollDropWorld(Seeded):
    luck = given(s32, ints(0, 255))


@entry(RollDropWorld, Routine("RollDrop", "luck", returns=s32), battle.roll_drop, hooks=RandomCalls)
def roll_drop(port: Port, w: RollDropWorld, calls: RandomCalls) -> Any:
    return port(w.luck, calls.random)


class EndTurnWorld(World):
    unit = given(ptr(Unit))


@entry(EndTurnWorld, Routine("EndTurn", "unit", returns=None), battle.end_turn, hooks=SoundCalls)
def end_turn(port: Port, w: EndTurnWorld, calls: SoundCalls) -> Any:
    return port(w.unit, calls.play_sound)


class FirstToActWorld(World):
    party = at("gParty", array(Unit, 4))


@entry(FirstToActWorld, Routine("FirstToAct", returns=s32), battle.first_to_act)
def first_to_act(port: Port, w: FirstToActWorld, calls: Calls[FirstToActWorld]) -> Any:
    return port(w.party)
