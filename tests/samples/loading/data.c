/* Routines that read initialised data. Those named reads_* read a variable, and the others only constants. */
#define ROUTINE __attribute__((noipa, used))

struct { int rate, bonus; } options = {1, 0};
int level = 42;
static int hidden = 5;
float gravity = 9.5f;
char hero[8] = "Kite";
unsigned char stats[4] = {100, 50, 0, 0};
short prices[8] = {10, 20, 30, 40, 50, 60, 70, 80};
int spare[2];
static int *current = &level;

ROUTINE void choose(int n) { current = &spare[n]; }
ROUTINE int reads_pointer(void) { return current != spare; }
ROUTINE int twice(int n) { return 2 * n; }
int (*handler)(int) = twice;

ROUTINE void change(int n) { hidden = n; gravity = n; hero[n & 3] = n; }
ROUTINE int length(const char *text) { int n = 0; while (text[n]) { __asm__(""); n++; } return n; }

ROUTINE int reads_options(int base) { return base * options.rate + options.bonus; }
ROUTINE int reads_level(void) { return level; }
ROUTINE int reads_static(void) { return hidden; }
ROUTINE int reads_float(int n) { return n * gravity; }
ROUTINE int reads_name(void) { return length(hero); }
ROUTINE int reads_stats(int n) { return stats[n & 1]; }
ROUTINE int reads_prices(int n) { return prices[n & 7]; }
ROUTINE int reads_handler(int n) { return handler(n); }

ROUTINE int string(void) { return length("Hello, world"); }
ROUTINE int digit(int n) { return "0123456789ABCDEF"[n & 15]; }
ROUTINE int big_number(int n) { return n ^ 0x12345679; }
ROUTINE int fraction(int n) { return n * 1.2345f; }
ROUTINE int ways(int n) {
    switch (n) {
    case 0: return twice(3) + 1;
    case 1: return twice(5) ^ 9;
    case 2: return twice(n) - 7;
    case 3: return twice(8) * 3;
    case 4: return twice(2) | 64;
    case 5: return twice(1) << 3;
    case 6: return twice(9) >> 1;
    }
    return 0;
}
