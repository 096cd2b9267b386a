/* What MinGW's GCC does by itself: static functions take registers, and templates of local arrays lie among variables. */

int level = 1;

__attribute__((noinline)) static int mix(int a, int b) { return a * level - b; }

__attribute__((noinline)) static int scale(int a, int b)
{
#ifdef WRONG
    return b * level + a;
#else
    return a * level + b;
#endif
}

int mix_twice(int a, int b) { return mix(a, b) + mix(b, a + 1); }
int scale_twice(int a, int b) { return scale(a, b) + scale(b, a + 1); }

struct slot { int kind, count, rest[3]; } first_slots[8] = {{1}}, slots[8] = {{1}}, last_slots[8] = {{1}};

/* The pointer with which this loop stops lies in another array, and nothing but the code tells so. */
int count_all(void)
{
    int sum = 0;
    for (int i = 0; i < 8; i++)
        sum += slots[i].count;
    return sum;
}

int frame_of(unsigned char step)
{
    int frames[32] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4, 3, 3, 8, 3, 2, 7, 9, 5};
    frames[level & 31] = 0;
    return frames[step & 31];
}
