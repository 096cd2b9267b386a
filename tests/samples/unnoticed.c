/* Pairs for the sweep whose faults leave no trace in a result or in a plain store. Both builds have the same flags. */
#ifdef REBUILT
#define PICK(original, rebuilt) rebuilt
#else
#define PICK(original, rebuilt) original
#endif
#define APART __attribute__((noinline, noipa))
#define TIMER (*(volatile unsigned *)0xA4400010)

int sink, *published;

APART void take(const int *numbers) { sink = numbers[sink]; }
APART void say(const unsigned short *text) { sink = text[sink]; }
APART void look(void) { sink = *published; }

unsigned second_read(void)
{
    unsigned first = TIMER;
    return PICK(TIMER, first) - first;
}

unsigned same_reads(void)
{
    unsigned first = TIMER;
    return PICK(TIMER - first, ~first + TIMER + 1) + PICK(0, *(volatile int *)&sink * 0);
}

void dropped_read(void) { PICK((void)TIMER;, ) sink = 1; }

void published_local(void)
{
    int local = PICK(1, 2);
    published = &local;
    look();
    published = 0;
}

void wide_string(void) { say(PICK(u"hello", u"hellp")); }

void same_wide_string(void) { say(u"alike"); }

/* On a big-endian machine, this starts as an empty string does. */
void table(void)
{
    static const int numbers[] = {1, 2, PICK(3, 4)};
    take(numbers);
}

int one_object(int *to, const int *from)
{
    PICK(, int before = *from;)
    *to = 0;
    return PICK(*from, before);
}

void same_on_one_object(int *to, const int *from) { *to = PICK(*from * 2, *from + *(const volatile int *)from); }

APART void fill(int *numbers) { numbers[sink] = 1; }

int far_output(void)
{
    int numbers[40];
    fill(numbers);
    return numbers[PICK(30, 31)];
}

APART void put(const char *text) { sink = text[sink]; }

void short_text_with_zero(void) { put(PICK("ab\0cd", "ab\0ce")); }

void long_text_with_zero(void) { put(PICK("first\0second", "first\0secant")); }

/* The first string fills its words, so the second, which is wrong, follows its zero directly. */
void text_before_a_fault(void) { put("seven c"); }

void wrong_text(void) { put(PICK("error 1", "error 2")); }
