/* Routines of our own for the tests of `twinrun new`. Each produces or uses something that a draft could overlook. */
typedef unsigned int u32;
typedef unsigned long long u64;

#define ROUTINE __attribute__((noipa, used))

const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

u32 counter;

ROUTINE u32 twice(u32 a) { return a + a; }

/* Results of 64 bits. */
u64 state;
ROUTINE u64 long_sum(u64 a, u64 b) { return a + b; }
ROUTINE u64 long_stored(void) { return state = state * 5 + 0x14057B7EF767814FULL; }
ROUTINE u64 long_counted(void) { return state++; }
ROUTINE u64 long_larger(u64 a, u64 b) { return a > b ? a : b; }
ROUTINE u64 long_of_words(u32 a, u32 b) { return (u64)a + b; }
ROUTINE u64 long_folded(u64 a) {
    a *= 3;
    return a ^ a >> 32;
}
ROUTINE u64 long_if_magic(u32 a) { return (u64)(a == 0x5EED1234) << 40; }
ROUTINE u32 high_word(u64 a) { return (a + 1) >> 32; }

/* Structs by value. */
typedef struct { u32 x, y, z; } Cell;
typedef struct { u32 a, b, c, d, e, f; } Six;
typedef struct { int x, y; } Point;
typedef struct { u64 next, value; } Step;
ROUTINE Cell cell(u32 a) { return (Cell){a, a + 1, a + 2}; }
ROUTINE Six six(u32 a, u32 b) { return (Six){a, b, a + b, a - b, a ^ b, 7}; }
ROUTINE Cell cell_sum(const Cell *a, const Cell *b) { return (Cell){a->x + b->x, a->y + b->y, a->z + b->z}; }
ROUTINE u32 point_difference(Point p) { return (u32)p.x - (u32)p.y * 3; }
ROUTINE Step step(u64 a) { return (Step){(a ^ 9) + 1, a ^ 9}; }

#if defined __aarch64__ || defined __mips__
ROUTINE float scaled(float a) {
    counter++;
    return a + a;
}
#endif

#ifdef __aarch64__
typedef struct { float x, y, z; } Vec;
typedef struct { double x, y; } Wide;
typedef float Quad __attribute__((vector_size(16)));
ROUTINE Vec vec(float k, float j) { return (Vec){k + k, k * j, j + j}; }
ROUTINE Vec vec_raised(Vec v) { return (Vec){v.x, v.y, v.z + v.z}; }
ROUTINE Wide wide(double a) { return (Wide){a + a, -a}; }
ROUTINE Quad quad(const Quad *a) { return *a + *a; }
#endif

/* Initialised data. */
struct { u32 exp_rate, bonus, unused[3]; } options = {1, 0, {2}};
u32 (*handler)(u32) = twice;
const short prices[4] = {10, -20, 30, 40};
u32 *current = &counter;
ROUTINE u32 read_current(void) { return *current; }
ROUTINE u32 reward(u32 base) { return base * options.exp_rate + options.bonus; }
ROUTINE u32 handle(u32 a) { return handler(a) + 1; }
ROUTINE int price(u32 n) { return prices[n & 3]; }

/* Two pointers that may point at one object. */
typedef struct { u32 hp, mp; } Unit;
ROUTINE void drain(Unit *target, Unit *attacker) {
    u32 amount = target->hp / 4;
    target->hp -= amount;
    attacker->hp += amount / 2;
    attacker->mp = 0;
}
ROUTINE void copy_first_byte(u32 *to, const unsigned char *from) { *to = *from; }

/* Shapes whose Python types are not plain. */
typedef struct Link { struct Link *next; Unit *units[4]; } Link;
struct { u32 power; unsigned short bonus; Unit *unit; } party[4];
ROUTINE const char *find(const char *text) {
    while (*text)
        text++;
    return text;
}
ROUTINE Unit *relink(Link *link, Unit *unit) {
    for (; link->next; link = link->next)
        for (int n = 0; n < 4; n++)
            link->units[n]->hp += unit->mp;
    link->units[0] = unit;
    return unit;
}
ROUTINE u32 strongest(u32 n) { return party[n & 3].power + party[n & 3].bonus + party[n & 3].unit->hp; }

#if defined __arm__ && !defined __ARMEB__
/* The compiler's helpers, which call further routines. */
ROUTINE u32 remainder_of(u32 a, u32 b) { return (a & 0xFFFF) % ((b & 0xFF) + 1) + 1; }
#endif

/* Callees, and pointers that are not plain. */
ROUTINE u32 measure(const Unit *unit, u32 *width) { *width = unit->mp; return unit->hp; }
ROUTINE Unit *find_unit(u32 n) { return party[n & 3].unit; }
ROUTINE u32 is_busy(void) { return counter--; }
ROUTINE u32 measured(u32 n) {
    u32 width;
    Unit *unit = find_unit(n);
    return unit ? measure(unit, &width) + width + unit->hp : 0;
}
ROUTINE void wait_for_it(Unit *unit) {
    while (is_busy())
        unit->hp++;
}
typedef struct Task { u32 (*run)(u32, u32); unsigned short data; char far[0x7820]; u32 last; } Task;
ROUTINE u32 far_field(const Task *task) { return task->last; }
ROUTINE u32 run_task(const Task *task) { return task->run ? task->run(5, 6) + 1 : 0; }
#if defined __thumb__ && !defined __ARMEB__
ROUTINE u32 task_hp(const Task *task) { return ((Unit *)(0x03000000 + task->data))->mp; }
#endif

#if defined __thumb__ && !defined __ARMEB__
/* Pointers that only a device or the BIOS follows. */
ROUTINE void clear_by_dma(void *target) {
    volatile u32 zero = 0, *channel = (volatile u32 *)0x040000D4;
    channel[0] = (u32)&zero;
    channel[1] = (u32)target;
    channel[2] = 0x85000000 | 6;
}
ROUTINE void copy_by_bios(const void *from, void *to) {
    register const void *r0 __asm__("r0") = from;
    register void *r1 __asm__("r1") = to;
    register u32 r2 __asm__("r2") = 0x04000003;
    __asm__ volatile("swi 0x0B" : "+r"(r0), "+r"(r1), "+r"(r2) : : "r3", "memory");
}

/* Arrays that no range or symbol gives a length. */
ROUTINE u32 checked(const u32 *row, u32 n) { return n < 500 ? row[n] : 0; }
ROUTINE int total(const short *list) {
    int sum = 0;
    for (; *list != -1; list++)
        sum += *list;
    return sum;
}
ROUTINE u32 element(const Link *link, u32 n) { return link->units[n]->mp; }

/* Callees that the code does not name, or that change what it looks at. */
static u32 (*const steps[2])(u32) = {twice, (u32 (*)(u32))price};
ROUTINE u32 by_table(u32 n) { return steps[n & 1](7) + 1; }
ROUTINE void turn(Point *point) { point->x = -point->y; }
ROUTINE int turned(int x, int y) {
    Point point = {x, y};
    turn(&point);
    return point.x ^ point.y;
}
ROUTINE u32 wider(const Unit *a, const Unit *b) {
    u32 first, second;
    measure(a, &first);
    measure(b, &second);
    return first - second;
}
ROUTINE void next_frame(void) { counter /= 2; }
ROUTINE u32 wait_for_frames(void) {
    u32 frames = 0;
    for (; counter; frames++)
        next_frame();
    return frames;
}
#endif
