/* The rules of battle. */
#include "game.h"

s32 Damage(const Unit *attacker, const Unit *target, s32 power) {
    s32 damage = (2 * attacker->level / 5 + 2) * power * attacker->attack / target->defense / 50;
    if (attacker->status & BURN)
        damage /= 2;
    damage += 2;
    if (target->status & SHIELD)
        damage = damage * 2 / 3;
    damage = damage * (100 - (s32)(Random() % 16)) / 100;
    if (damage == 0)
        damage = 1;
    if (damage > 9999)
        damage = 9999;
    return damage;
}

s32 ExpReward(s32 base, s32 enemyLevel, s32 members, s32 boosted) {
    u16 exp = base * enemyLevel / 7;
    exp /= members;
    if (exp == 0)
        exp = 1;
    if (boosted)
        exp = exp * 150 / 100;
    return exp;
}

static const u8 sStageRatios[13][2] = {
    {33, 100}, {36, 100}, {43, 100}, {50, 100}, {60, 100}, {75, 100}, {1, 1},
    {133, 100}, {166, 100}, {2, 1}, {233, 100}, {133, 50}, {3, 1},
};

s32 Hits(s32 accuracy, s32 focus, s32 evasion) {
    s32 stage = focus - evasion + 6;
    if (accuracy == 0)
        return 1;
    if (stage < 0)
        stage = 0;
    if (stage > 12)
        stage = 12;
    u32 chance = accuracy * sStageRatios[stage][0] / sStageRatios[stage][1];
    return Random() % 100 + 1 <= chance;
}

s32 GainExp(Unit *unit, u32 amount) {
    s32 gained = 0;
    unit->exp += amount;
    if (unit->exp > 999999)
        unit->exp = 999999;
    while (unit->level < 99 && gained < 3) {
        u32 next = unit->level + 1;
        if (unit->exp < next * next * next * 4 / 5)
            break;
        unit->level++;
        gained++;
    }
    if (gained)
        PlaySound(21);
    return gained;
}

s32 Inflict(Unit *unit, u32 status) {
    if (unit->status & (STONE | DOWN))
        return 0;
    if (unit->status & SHIELD)
        status &= ~(POISON | SLEEP | CONFUSE);
    if ((status & BURN) && (unit->status & FREEZE)) {
        unit->status &= ~FREEZE;
        status &= ~BURN;
    }
    u32 now = unit->status | status;
    if ((now & (HASTE | SLOW)) == (HASTE | SLOW))
        now &= ~(HASTE | SLOW);
    if (now & STONE)
        now &= STONE | POISON;
    s32 changed = now != unit->status;
    unit->status = now;
    return changed;
}

/* The width in pixels is in the low byte, and the colour is above it. */
s32 HealthBar(s32 hp, s32 maxHp) {
    s32 width = hp * 100 / maxHp;
    s32 colour = 0;
    if (width == 0 && hp > 0)
        width = 1;
    if (hp * 5 <= maxHp)
        colour = 2;
    else if (hp * 2 <= maxHp)
        colour = 1;
    return colour << 8 | width;
}

s32 Flees(s32 speed, s32 enemySpeed, s32 tries) {
    if (speed >= enemySpeed)
        return 1;
    u8 odds = speed * 128 / enemySpeed + tries * 30;
    return odds > (Random() & 0xFF);
}

static const struct { u16 weight, item; } sDrops[6] = {{2, 90}, {30, 41}, {224, 17}, {768, 12}, {1024, 3}, {2048, 1}};

s32 RollDrop(s32 luck) {
    s32 roll = Random() & 0x1FFF;
    roll -= roll * luck / 512;
    for (s32 i = 0; i < 6; i++) {
        if (roll < sDrops[i].weight)
            return sDrops[i].item;
        roll -= sDrops[i].weight;
    }
    return 0;
}

void EndTurn(Unit *unit) {
    s32 loss = 0;
    if (unit->status & (STONE | DOWN))
        return;
    if (unit->status & POISON)
        loss += unit->maxHp >= 16 ? unit->maxHp / 16 : 1;
    if (unit->status & BURN)
        loss += unit->maxHp / 8;
    if (loss == 0)
        return;
    if (unit->hp <= loss) {
        unit->hp = 0;
        unit->status = DOWN;
        PlaySound(9);
    } else {
        unit->hp -= loss;
    }
}

Unit gParty[4];

s32 FirstToAct(void) {
    s32 first = -1, best = -1;
    for (s32 i = 0; i < 4; i++) {
        s32 speed = gParty[i].speed;
        if (gParty[i].hp == 0 || (gParty[i].status & SLEEP))
            continue;
        if (gParty[i].status & HASTE)
            speed += speed / 2;
        if (speed > best) {
            best = speed;
            first = i;
        }
    }
    return first;
}
