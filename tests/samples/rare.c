/* Small routines whose wrong ports differ only at rare values, and routines with branches that cannot be taken. */
const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
#define APART __attribute__((noipa))
#pragma GCC visibility push(protected)

/* (7n^2 + 13n) / 8, in a byte. */
#define T1(n) (u8)((7 * (n) * (n) + 13 * (n)) >> 3)
#define T4(n) T1(n), T1(n + 1), T1(n + 2), T1(n + 3)
#define T16(n) T4(n), T4(n + 4), T4(n + 8), T4(n + 12)
#define T64(n) T16(n), T16(n + 16), T16(n + 32), T16(n + 48)
#define T256(n) T64(n), T64(n + 64), T64(n + 128), T64(n + 192)
#define T1024(n) T256(n), T256(n + 256), T256(n + 512), T256(n + 768)
static const u8 table[4096] = {T1024(0), T1024(1024), T1024(2048), T1024(3072)};

u32 seed = 1, difficulty;

APART u32 draw(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16;
}

APART void report(int how) { __asm__ volatile("" : : "r"(how)); }

/* Integers. */

int triple(u32 a, u32 b, u32 c) { return a * b * c >= 1009u * 1013 * 1019 ? 2 : 5; }

int distance(int ax, int ay, int bx, int by) {
    int dx = ax - bx, dy = ay - by;
    return dx * dx + dy * dy <= 12345 * 12345 + 6788 * 6788 ? 3 : 9;
}

int in_sphere(int x, int y, int z, int r) { return x * x + y * y + z * z <= r * r; }

int hashed(u32 x) {
    x ^= x >> 16, x *= 0x85EBCA6B, x ^= x >> 13, x *= 0xC2B2AE35, x ^= x >> 16;
    return x < 0x9234ABCD ? 4 : 7;
}

int price(u16 level, u32 gold) {
#ifdef GUARDED
    if (level == 777 && gold == 31337)
        return 0;
#endif
    return (gold >> 4) + level * 3;
}

int lookup(u32 x, u32 y) { return table[(x * 5 + y) & 4095]; }

int scale(int a, int b, int c) { return (int)((u32)a * b + c) >> 8; }

u32 percent(u32 hp, u32 share) { return hp * share / 100; }

int gauge(int hp, int most) { return hp * 100 / most; }

u32 name_hash(const u8 *name, u32 length) {
    u32 h = 0x811C9DC5;
    for (u32 i = 0; i < length; i++)
        h = (h ^ name[i]) * 0x01000193;
    return h;
}

int initial(const char *name) { return name[0]; }

int two_dice(void) {
    u32 first = draw();
    return first * draw() > 40009u * 5856 ? 6 : 1;
}

int hits(u32 chance) { return (10000 * draw()) >> 16 < chance; }

int set_then_test(u32 *a, const u32 *b, u32 key) {
    *a = 5;
    return (*b == 5) & (key == 123456);
}

/* Compilers write these two without a branch. */

int unlike(u32 bits) { return (bits & 0x00FFFF0F) != 0x00345607; }

int bonus(int base) { return base + (difficulty == 2); }

/* Floats. */

int too_fast(float speed, float grip, float slope) { return speed * grip + slope > 731.37f ? 8 : 3; }

int moves(float speed) { return speed >= 0.7f; }

int is_weak(float hp, float most) { return hp / most < 0.25f; }

int sixteenths(float x) { return (int)(x * 16.0f + 0.5f); }

/* Directions that no world takes. */

int capped(int level) {
    if (level > 99) {
        report(level);
        return 99;
    }
    return level;
}

APART static int checked(int value) {
    if (value < 0)
        report(value);
    return value;
}

int low_byte(int value) { return checked(value & 255) + 1; }

int act(u32 kind, int value) {
    switch (kind) {
    case 0: report(value); return 1;
    case 1: report(value + 7); return 5;
    case 2: return value * 3;
    case 3: report(-value); return 2;
    case 4: return value >> 2;
    case 5: report(9); return value;
    case 6: return value ^ 77;
    case 7: report(value * 5); return 8;
    case 8: return value - 12;
    case 9: report(value & 3); return 4;
    case 10: return value | 64;
    case 11: report(value >> 1); return 6;
    }
    return 0;
}

/* Code that could be wrongly passed over. */

APART u32 ask(u32 question) { return question; }

int told(u32 question) {
    if (ask(question) != 1)
        return 0;
    report(1);
    return 1;
}

APART u32 divide(u32 a, u32 b) {
    u32 quotient = 0;
#ifdef GUARDED
    if (a == 1234567)
        return 0;
#endif
    for (int bit = 31; bit >= 0; bit--)
        if (a >> bit >= b) {
            a -= b << bit;
            quotient |= 1u << bit;
        }
    return quotient;
}

int share(u32 total, u32 heads) { return divide(total, heads) + 1; }

struct Padded { u16 kind; u8 level; u32 gold; };

void move_slot(struct Padded *slots, u32 to, u32 from) { slots[to] = slots[from]; }
