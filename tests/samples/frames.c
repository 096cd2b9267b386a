/* Pairs for the sweep whose stack pointer moves by more than an immediate, before a call with arguments on the stack. */
#ifdef REBUILT
#define FAULT 1
#else
#define FAULT 0
#endif

void take(char *bytes, int a, int b, int c, int d, int e, int f, int g, int h, int last);

void large_frame(int x)
{
    char bytes[40000];
    take(bytes, 1, 2, 3, 4, 5, 6, 7, 8, x + FAULT);
}

void growing_frame(int x, unsigned size) { take(__builtin_alloca(size & 63), 1, 2, 3, 4, 5, 6, 7, 8, x + FAULT); }

/* These return an argument that reading the code does not find. Neither has debug information. */
int far_argument(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j)
{
    char bytes[40000];
    take(bytes, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    return FAULT ? i : j;
}

static inline __attribute__((always_inline)) int sum(int count, __builtin_va_list numbers, int left_out)
{
    int total = 0;
    for (int i = 0; i < count && i < 20; i++) {
        int number = __builtin_va_arg(numbers, int);
        total += i == left_out ? 0 : number;
    }
    return total;
}

int late_vararg(int count, ...)
{
    __builtin_va_list numbers;
    __builtin_va_start(numbers, count);
    return sum(count, numbers, FAULT ? 19 : -1);
}

int same_varargs(int count, ...)
{
    __builtin_va_list numbers;
    __builtin_va_start(numbers, count);
    return sum(count, numbers, FAULT ? 20 : -1);
}
