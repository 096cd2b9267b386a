/* Functions of our own whose signatures the tests learn, both from the code and from its DWARF. */
typedef unsigned long long u64;
#define ROUTINE __attribute__((noipa, used))

enum Mood { CALM, ANGRY = 4 };
typedef struct { short hp; unsigned char flags[3]; enum Mood mood; } Unit;
typedef struct { int a, b, c, d, e, f; } Six;
Unit party[4];
volatile int sink;

ROUTINE void store(int a) { sink = a; }
ROUTINE void store_byte(Unit *unit, unsigned char flag) { unit->flags[1] = flag; }
ROUTINE int second_only(int a, int b) { return b * 3; }
ROUTINE void passes_on(int a, int b) { store(second_only(0, b)); sink = 0; }
ROUTINE void fills(int *out) { *out = sink; }
ROUTINE int with_local(void) { int local; fills(&local); return local + 1; }
ROUTINE int tenth(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) { return a + j; }
ROUTINE u64 wide(u64 a) { return a * 5 + (a >> 40); }
ROUTINE Six six(int a) { return (Six){a, 1, 2, 3, 4, a}; }
ROUTINE void choose(unsigned a, int b) {
    switch (a) {
    case 0: sink = 3; break;
    case 1: store(4); break;
    case 2: sink = b; break;
    case 3: sink = 9; store(1); break;
    case 4: sink += 2; break;
    case 5: sink ^= 7; break;
    }
}
ROUTINE int sum(int count, ...) {
    __builtin_va_list list;
    int total = 0;
    __builtin_va_start(list, count);
    while (count--)
        total += __builtin_va_arg(list, int);
    __builtin_va_end(list);
    return total;
}
ROUTINE __attribute__((noreturn)) void hang(void) { for (;;) sink = 1; }
ROUTINE void user(void (*callback)(int, int)) {
    sink = wide(sink) >> 20;
    sink = sum(2, 5, 6) + with_local();
    callback(1, 2);
    sink = 0;
}
