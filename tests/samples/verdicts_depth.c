/* More pairs for the sweep, built as verdicts.c is. They need no second machine: each tries one of the sweep's rules. */
#ifdef REBUILT
#define PICK(original, rebuilt) rebuilt
#else
#define PICK(original, rebuilt) original
#endif
#define APART __attribute__((noinline, noipa))

typedef unsigned long long u64;
u64 state;
int sink;
struct task { unsigned short data; } *current;
struct actor { int flags, speed; };

APART void put(int x) { sink += x; }
APART void say(const char *text) { sink += text[0]; }
APART int encode(char *bytes) { bytes[0] = sink; return sink; }
APART int count(void) { return sink++; }

/* The result is the only effect, and no caller shows how wide it is. */
u64 wrong_high_word(const int *numbers, const int *end)
{
    u64 total = 0;
    do
        total += PICK((long long), (unsigned))*numbers++;
    while (numbers != end);
    return total;
}

PICK(u64, unsigned) wrong_narrowed(void) { return state = state * 5 + 0x700000001; }

/* Its only caller in the object ignores the result, but it is a global that others may call. */
APART int wrong_ignored_result(int x) { sink = x * 3; state = x + 7; return PICK(x * 3, x + 7); }
void ignores(void) { wrong_ignored_result(1); put(0); }

/* Only a made-up answer leads past the array. */
void right_local_array(char *to)
{
    char bytes[8];
    PICK(, volatile int neighbour = 5; (void)neighbour;)
    int length = encode(bytes);
    for (int i = 0; i < length; i++)
        to[i] = bytes[i] + 1;
}

/* One side has room for a whole word at the local's address, and the other for a byte. */
int right_one_byte(void)
{
    char bytes[PICK(1, 4)];
    encode(bytes);
    return bytes[0];
}

/* The fault lies behind more tests than the solver's budget can follow. */
int wrong_behind_a_long_loop(const unsigned char *text)
{
    for (volatile int i = 0; i < 250; i++) {}
    if (text[0] != '%' || text[1] != 'q' || text[2] != '7' || text[3] != '!')
        return 0;
    return text[4] - 97u > PICK(25u, 26u) ? count() : 1;
}

/* A size is added to a pointer, and the study takes it for a pointer, since another path follows it. */
int wrong_behind_a_size(char *block, int is_odd)
{
    if (!block)
        return 0;
    unsigned size = ((unsigned *)block)[-1];
    if (is_odd)
        return *(int *)size;
    return *(int *)(block + (size & ~3u)) == PICK(77777, 77778);
}

/* The sides agree only if the short pointer is aligned. */
void right_short_pointer(void)
{
    volatile struct actor *actor = (struct actor *)(0x03000000 + current->data);
    PICK((actor->flags = 0x100, actor->flags |= 4), actor->flags = 0x104);
}

void wrong_short_pointer(void) { ((struct actor *)(0x03000000 + current->data))->speed += PICK(1, 2); }

/* A spare register holds something else on each side. Only the pointer's prototype says that it is no argument. */
int right_typed_callback(int (*callback)(int), int a, int b)
{
    register int spare __asm__("r1") = PICK(a + b, a ^ b);
    __asm__ volatile("cmp %0, #0" : : "r"(spare) : "cc");
    return callback(a) + 1;
}

extern __thread int error_number __attribute__((tls_model("local-exec")));
void right_thread_local(int x) { error_number = PICK(x * 2, x + x); }
void wrong_thread_local(int x) { error_number = PICK(x, x | 1); }

/* The operands of the sum are swapped, which only two NaNs show. */
float __aeabi_fadd(float, float);
void right_swapped_sum(float *p) { p[0] = PICK(__aeabi_fadd(p[1], p[2]), __aeabi_fadd(p[2], p[1])); }

/* The result of a helper is all that shows that there is one. */
float wrong_helpers_result(float x) { return x + PICK(1.0f, 1.0001f); }

/* One side narrows the argument, and the other trusts its caller. */
int doubtful_narrowing(int x) { return PICK(x, (short)x) + 1; }

/* The sides use these alike under other names, but they start differently. */
static volatile int PICK(limit, bound) = PICK(5, 6);
int doubtful_data(void) { return PICK(limit, bound) + 1; }

/* The rule for this file names it as Metrowerks does a pool of strings. */
static const char pool[] = PICK("one\0two\0three", "two\0one");
void right_pooled_string(void) { say(pool + PICK(4, 0)); put(0); }
void wrong_pooled_string(void) { say(pool + 4); put(0); }

/* The original reads its second argument only behind a table of bytes. */
void byte_table(unsigned kind, int amount)
{
    switch (kind) {
    case 0: sink = 3; break;
    case 1: put(4); break;
    case 2: sink = amount; break;
    case 3: sink = 9; put(1); break;
    case 4: sink += 2; break;
    case 5: sink ^= 7; break;
    }
    put(0);
}

/* The original's code never mentions its argument or its result. */
int wrong_identity(int a, int b) { return PICK(a, b) + 0 * PICK(b, a); }
