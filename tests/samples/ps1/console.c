/* Routines that use what only the PS1 has: the GTE, the scratchpad and the BIOS. -DCHANGED plants faults. */
#ifdef CHANGED
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif

typedef struct { short x, y, z, pad; } Vector;
typedef struct { short x, y; } Point;

#define TO_GTE(instruction, number, value) __asm__ volatile(instruction " %0, $" #number : : "r"(value))
#define FROM_GTE(instruction, number, value) __asm__ volatile(instruction " %0, $" #number "; nop" : "=r"(value))
#define COMMAND(word) __asm__ volatile("nop; nop; cop2 " #word)

/* It only leaves something in the GTE. */
__attribute__((noipa)) void set_screen(int x, int y) {
    TO_GTE("ctc2", 24, (unsigned)x << 16);
    TO_GTE("ctc2", 25, (unsigned)EITHER(y, ~y) << 16);
}

/* It only reads what its caller has left there. */
__attribute__((noipa)) int distance(void) {
    int h;
#ifdef CHANGED
    FROM_GTE("cfc2", 27, h);
#else
    FROM_GTE("cfc2", 26, h);
#endif
    return h;
}

/* The callees use nothing but the GTE, and that only meanwhile. */
int lend_distance(int h) {
    TO_GTE("ctc2", 26, EITHER(h, h + 1));
    int seen = distance();
    TO_GTE("ctc2", 26, 0);
    return seen;
}

void set_height(int y) { set_screen(0, EITHER(y, y + 1)); }

int project(const Vector *vector, Point *point) {
    int depth;
    __asm__ volatile("lwc2 $0, 0(%0); lwc2 $1, 4(%0)" : : "r"(vector), "m"(*vector));
    COMMAND(0x180001);
    __asm__ volatile("swc2 $14, 0(%1)" : "=m"(*point) : "r"(point));
    FROM_GTE("mfc2", 19, depth);
    return depth >> 2;
}

Vector corners[4];
int project_corner(unsigned index, Point *point) { return project(&corners[index & 3], point); }

int leading_bits(int word) {
    int count;
    TO_GTE("mtc2", 30, word);
    __asm__ volatile("nop; nop");
    FROM_GTE("mfc2", 31, count);
    return count;
}

int count_in_scratchpad(void) { return ++*(int *)0x1F800010; }

#define BIOS(name, vector, number) \
    __asm__(".pushsection .text; .set push; .set noreorder; .globl " #name "; .type " #name ", @function\n" #name \
            ": li $10, " #vector "; jr $10; li $9, " #number "; .size " #name ", 12; .set pop; .popsection")

int rand(void);
int strcmp(const char *, const char *);
void *memcpy(void *, const void *, unsigned);
void *malloc(unsigned);
int printf(const char *, ...);
int TestEvent(int);
BIOS(rand, 0xA0, 0x2F);
BIOS(strcmp, 0xA0, 0x17);
BIOS(memcpy, 0xA0, 0x2A);
BIOS(malloc, 0xA0, 0x33);
BIOS(printf, 0xA0, 0x3F);
BIOS(TestEvent, 0xB0, 0x0B);

int roll(void) {
    int first = rand() % 6;
    return first + rand() % 6 + 2;
}

int is_snake(const char *name) { return strcmp(name, "snake") == 0; }

Point *copy_of(const Point *point) {
    printf("copying %d\n", point->x);
    return memcpy(malloc(sizeof *point), point, sizeof *point);
}

int is_ready(int event) { return TestEvent(event) == 1; }
