/* Functions that refer to each kind of thing that a linker must place. Each takes a number below 4.
   CHANGED plants faults in data and in a static callee, and leaves the code of most functions as it is. */
#ifdef CHANGED
#define PICK(right, wrong) wrong
#else
#define PICK(right, wrong) right
#endif
#define APART __attribute__((noinline, noclone))

extern int shared[4], other_unit(int), nowhere(int), unknown[], unknown_too[];
extern const short primes[4];
int common_count;
static int first = 5, second = 7, third = 11;
static const int squares[4] = {0, 1, 4, PICK(9, 8)};
static const int cubes[4] = {0, 1, 8, 27};

static APART int helper(int n) { return n * 3 + PICK(1, 2); }
static int inlined(int n) { return other_unit(n) + 2; }
APART int twice(int n) { return 2 * n; }
APART int negate(int n) { return -n; }
static int (*const operations[4])(int) = {twice, negate, twice, negate};

int plain(int n) { return n + 100; }
int *global_address(int n) { return &shared[n]; }
int *common_address(void) { return &common_count; }
int *static_address(void) { return &second; }
int *undefined_address(int n) { return n ? unknown : unknown_too; }
const char *literal(int n) { return n ? PICK("north", "nerth") : "south"; }
const char *short_literal(void) { return "r"; }
int (*function_address(int n))(int) { return n ? twice : other_unit; }
const int *table_address(void) { return cubes; }

int statics(int n) { first += n, second += first, third += second; return third; }
int counter(int n) { static int count = 3; return count += n; }
int other_counter(int n) { static int count = 40; return count -= n; }
int own_table(int n) { return squares[n] + cubes[n]; }
int foreign_table(int n) { return primes[n]; }
int letter(int n) { return "abcdefg"[n]; }
int static_callee(int n) { return helper(n) + 1; }
int foreign_callee(int n) { return other_unit(n) + 1; }
int inlining(int n) { return inlined(n) * 2; }
int undefined_callee(int n) { return nowhere(n) + 1; }
int through_table(int n) { return operations[n](n) + 1; }
int far_field(int n) { unknown[0x1e0a] = n; unknown_too[0] = 1; return unknown[0x1e0a]; }
int wrong_global(int n) { return PICK(shared[0], common_count) + n; }

int cases(int n) {
    switch (n + shared[0]) {
    case 0: return twice(n + 9);
    case 1: return negate(n) + 4;
    case 2: shared[1] = 6; return 21;
    case 3: return other_unit(7);
    case 4: shared[2] = n; return 3;
    case 5: return twice(8) + 1;
    case 6: shared[3]++; return 14;
    case 7: return negate(2) * n;
    default: return -1;
    }
}

#ifdef CHANGED
int only_rebuilt(void) { return 1; }
#else
int only_original(void) { return 1; }
#endif
