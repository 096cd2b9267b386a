/* Small routines of our own for the tests, built for each machine. Each has one way to go wrong. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#define ROUTINE __attribute__((noipa, used))

const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

#ifndef BONUS
#define BONUS 7
#endif

typedef struct {
    u16 kind;
    u8 small; /* a byte of padding follows */
    int a, b, c;
} Thing;

typedef struct Node {
    struct Node *next;
    int value;
} Node;

u32 seed, other_seed;
int counter, never_declared, position[2];
Node *list;
const short squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};

ROUTINE u32 draw(void) { return (seed = seed * 1103515245 + 12345) >> 16; }
ROUTINE u32 other_draw(void) { return (other_seed = other_seed * 69069 + 1) >> 24; }
ROUTINE int notify(const void *what, int how) { return how + (what == 0); }
ROUTINE void measure(const char *text, int *width) { *width = text[0]; }
ROUTINE void *allocate(u32 size) { return (char *)0 + size; }
ROUTINE void release(void *block) { __asm__ volatile("" : : "r"(block)); }

/* Guards that random worlds do not pass. */
ROUTINE int guard16(Thing *t) { return t->kind == 3 ? notify(0, 1) : 0; }
ROUTINE int guard16_odd(Thing *t) { return t->kind == 0x9E37 ? notify(0, 1) : 0; }
ROUTINE int guard32(Thing *t) { return t->a == 0x5EED1234 ? notify(0, 1) : 0; }
ROUTINE int guard_sum(volatile Thing *t) {
    return (u32)t->a + t->b == (u32)t->c && t->a > 1000 && t->b == 77777 ? notify(0, 1) : 0;
}
ROUTINE int guard_branchless(Thing *t) { return t->a == 0x5EED1234; }
ROUTINE int guard_by_draw(void) { return draw() == 0x1234 ? notify(0, 1) : 0; }
ROUTINE int guard_in_tail_call(Thing *t) { return guard32(t); }
int (*volatile chosen)(Thing *) = guard32;
ROUTINE int guard_by_pointer(Thing *t) { return chosen(t) + 1; }

ROUTINE int dispatch(int kind) {
    switch (kind) {
    case 1000: return notify(0, 3) + 1;
    case 1001: return notify(0, 5) * 2;
    case 1002: return notify(0, 7) - 3;
    case 1003: return notify(0, 11) ^ 4;
    case 1004: return notify(0, 13) << 1;
    case 1005: return notify(0, 17) | 64;
    case 1006: return -notify(0, 19);
    }
    return 0;
}

ROUTINE int greater(int a, int b) { return a > b; }
ROUTINE int halve(int a) { return a / 2; }
ROUTINE int widen(Thing *t) { return (signed char)t->small; }
ROUTINE void add_up(Thing *t) { t->c = (u32)t->a + t->b; }
ROUTINE int square(int n) { return squares[n & 7]; }
ROUTINE int many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
    return (u32)a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}
ROUTINE int score(Thing *t, int level) {
    int total = t->kind & 1 ? t->small + BONUS : 0;
    for (int n = 0; n < (level & 3); n++)
        total += draw() & 15;
    if (total > 200)
        notify(t, total);
    counter++;
    return t->c = total;
}

/* Draws. */
ROUTINE void place(void) {
    position[1] = draw();
    position[0] = draw();
}
ROUTINE u32 two_streams(void) {
    u32 first = draw();
    return first + other_draw();
}
ROUTINE u32 inlined_draws(void) {
    u32 first = (seed = seed * 1103515245 + 12345) >> 16;
    return first + ((seed = seed * 1103515245 + 12345) >> 16);
}

/* Calls. */
ROUTINE void notify_between(Thing *t) {
    t->a = 1;
    notify(t, 0);
    t->a = 2;
}
ROUTINE int measure_name(void) {
    int width;
    measure("<script>]]> [bold]\033[31m\346\227\245\346\234\254", &width);
    return width + 1;
}
ROUTINE int use_result(void) { return notify(0, 0) + 1; }

/* What the world may have left out. */
ROUTINE int read_global(void) { return never_declared & 1; }
ROUTINE int read_padding(Thing *t) { return ((u8 *)t)[3]; }
ROUTINE int read_past(Thing *t) { return t[1].a; }
ROUTINE int read_stack(void) {
    int unset[4];
    __asm__ volatile("" : : "r"(unset) : "memory");
    return unset[2];
}
ROUTINE int compare_undeclared(void) { return position[0] - position[1]; }
ROUTINE void copy(Thing *to, Thing *from) {
    for (u32 n = 0; n < sizeof *to / 4; n++)
        ((volatile u32 *)to)[n] = ((u32 *)from)[n];
}
ROUTINE int write_global(int value) {
    never_declared = value;
    return 1;
}
ROUTINE int set_a_bit(void) {
    never_declared |= 1;
    return 1;
}
ROUTINE int write_padding(Thing *t) {
    ((u8 *)t)[3] = 0xA5;
    return 1;
}
ROUTINE int spin(int n) {
    while (n & 1)
        __asm__ volatile("");
    return n;
}
ROUTINE int count(void) { return ++counter; }

/* Object graphs. */
ROUTINE int sum_list(void) {
    u32 total = 0;
    for (Node *node = list; node; node = node->next)
        total += node->value;
    return total;
}
ROUTINE int aliased(int *a, int *b) {
    *a = 1;
    *b = 2;
    return *a;
}
ROUTINE void push_two(int value) {
    Node *first = allocate(sizeof(Node)), *scratch = allocate(64), *second = allocate(sizeof(Node));
    scratch->value = value;
    release(scratch);
    *second = (Node){list, value};
    *first = (Node){second, 1};
    list = first;
}
