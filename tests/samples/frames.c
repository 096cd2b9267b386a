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
