/* Stands for a decompilation of original.c that is under way. `brake` is wrong on purpose, and `level_up` is missing. */
#include "player.h"

int is_alive(struct player *p) { return p->hp > 0; }

void heal(struct player *p, short amount)
{
    if (amount >= p->max_hp - p->hp)
        p->hp = p->max_hp;
    else
        p->hp += amount;
}

int buy(int price)
{
    int can_pay = price <= coins;
    if (can_pay) {
        coins = ~(price + ~coins);
        play_sound(7);
    }
    return can_pay;
}

void brake(struct player *p)
{
    p->speed >>= 1;
}
