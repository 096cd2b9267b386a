/* The tutorial's game: our own C, built for the GBA. */
const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

typedef struct {
    short hp;
    unsigned char attack, defense;
} Fighter;

unsigned seed, hits;

__attribute__((noipa)) unsigned draw(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16;
}

int strike(const Fighter *attacker, Fighter *target) {
    int damage = (attacker->attack - target->defense) / 2 + (int)(draw() & 3);
    if (damage < 1)
        return 0;
    target->hp = target->hp > damage ? target->hp - damage : 0;
    hits++;
    return damage;
}
