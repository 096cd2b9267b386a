/* Small routines of our own for the tests. Each has a way to be wrong that comparing one run's results cannot show. */
typedef unsigned char u8;
typedef unsigned int u32;

#define ROUTINE __attribute__((noipa, used))

const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

/* A callee that is skipped could read the fields. */
int scene, busy;

ROUTINE void load_scene(void) { __asm__ volatile("" : : : "memory"); }
ROUTINE void report(int how) { __asm__ volatile("" : : "r"(how) : "memory"); }
ROUTINE void enter_scene(int id) {
    scene = id;
    busy = 1;
    report(0);
    load_scene();
    busy = 0;
}

/* Two pointers may lead to one object. */
typedef struct Unit {
    int hp;
    struct Unit *target;
} __attribute__((aligned(16))) Unit;

Unit leader;

ROUTINE void drain(Unit *attacker, Unit *target) {
    int taken = target->hp / 4;
    target->hp -= taken;
    attacker->hp += taken / 2;
}
ROUTINE void drain_leader(Unit *attacker) { drain(attacker, &leader); }
ROUTINE void drain_own_target(Unit *attacker) { drain(attacker, attacker->target); }
ROUTINE void drain_chosen(Unit **units, int first) { drain(units[first & 31], units[(first + 9) & 31]); }

/* Initialised data may be changed by the game. */
struct {
    int rate, bonus;
} options = {1, 0};
int mode = 3;
const short cubes[8] = {0, 1, 8, 27, 64, 125, 216, 343};

ROUTINE void set_options(int rate, int bonus) {
    options.rate = rate;
    options.bonus = bonus;
}
ROUTINE int reward(int base) { return base * options.rate + options.bonus; }
ROUTINE int reset_mode(void) {
    mode = 3;
    return 1;
}
ROUTINE int cube(int n) { return cubes[n & 7]; }

/* Computed jumps. */
ROUTINE int unchecked_switch(int kind, int n) {
    switch (kind) {
    case 0: report(3); return n + 1;
    case 1: report(5); return n * 2;
    case 2: report(7); return n - 3;
    case 3: report(11); return n ^ 4;
    case 4: report(13); return n | 64;
    case 5: report(17); return -n;
    }
    __builtin_unreachable();
}

ROUTINE int first_handler(int n) { return n + 1; }
ROUTINE int second_handler(int n) { return n * 2; }
ROUTINE int third_handler(int n) { return n - 3; }

int (*const handlers[3])(int) = {first_handler, second_handler, third_handler};
const struct {
    int cost;
    int (*run)(int);
    int power;
} commands[3] = {{1, first_handler, 2}, {3, second_handler, 4}, {5, third_handler, 6}};

ROUTINE int by_handler(int kind, int n) { return handlers[kind](n) + 1; }
ROUTINE int by_command(int kind, int n) { return commands[kind].run(n) + 1; }
ROUTINE int by_callback(int (*run)(int), int n) { return run(n) + 1; }
ROUTINE int by_arithmetic(int kind, int n) {
    char *first = (char *)first_handler, *second = (char *)second_handler;
    return ((int (*)(int))(first + kind * (second - first)))(n) + 1;
}

/* A library routine whose work is done elsewhere. */
ROUTINE __attribute__((visibility("hidden"))) int root_of_positive(int n) {
    if (n == 0x12345678)
        report(1);
    int root = 0;
    while ((root + 1) * (root + 1) <= n)
        root++;
    return root;
}
ROUTINE int root(int n) { return root_of_positive(n) + 0 * n; }
int root_alias(int) __attribute__((alias("root")));
ROUTINE int twice_the_root(int n) { return 2 * root(n); }
ROUTINE int both_roots(int n) { return root(n) + root_of_positive(n); }

ROUTINE int picky(int n) {
    if (n == 0x12345678)
        report(2);
    return n;
}
ROUTINE int apply(int (*run)(int), int n) { return run(n) + 1; }
ROUTINE int apply_picky(int n) { return 2 * apply(picky, n); }

/* Code that is copied into RAM as it is needed. */
#ifndef LIMIT
#define LIMIT 100
#endif

ROUTINE __attribute__((aligned(4))) int clamp(volatile int *n) {
    if (*n > LIMIT)
        *n = 0;
    return *n;
}
ROUTINE int run_a_copy(u32 *room, int n) {
    unsigned long from = (unsigned long)clamp;
    volatile int value = n;
    for (int word = 0; word < 16; word++)
        ((volatile u32 *)room)[word] = ((const u32 *)(from & ~1ul))[word];
    return ((int (*)(volatile int *))((unsigned long)room | (from & 1)))(&value) + 1;
}

ROUTINE int quarter(int n) {
    if (LIMIT != 100 && n == 4711)
        report(0);
    return n / 4;
}
ROUTINE int eighth(int n) { return n / 8; }
