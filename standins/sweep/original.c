/* Stands for a game's code, which `twinrun sweep` compares with rebuilt.c. */
#include "player.h"

int is_alive(struct player *p) { return p->hp > 0; }

void heal(struct player *p, short amount)
{
    int hp = p->hp + amount;
    p->hp = hp < p->max_hp ? hp : p->max_hp;
}

int buy(int price)
{
    if (coins < price)
        return 0;
    coins -= price;
    play_sound(7);
    return 1;
}

void brake(struct player *p) { p->speed /= 2; }

void level_up(struct player *p)
{
    p->level++;
    p->max_hp += 5;
}
