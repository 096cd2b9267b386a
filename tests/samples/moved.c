/* Routines of our own that deal in the addresses of routines and globals, for comparing one build with another. */
#define ROUTINE __attribute__((noipa, used))

const char mark[] __attribute__((used)) = "TWINRUN STAND-IN";

#ifndef BONUS
#define BONUS 7
#endif
#define CHANGED (BONUS != 7)

#ifdef SHIFTED
int filler[6] = {1};
#else
int filler[1] = {1};
#endif
char left, right;
int declared[2], undeclared[2];
void *chosen;
int (*handler)(void);

ROUTINE int draw(void) { return 1; }
ROUTINE int other(void) { return 2; }
ROUTINE void notify(void *what) { __asm__ volatile("" : : "r"(what)); }

ROUTINE void choose_routine(void) { chosen = CHANGED ? other : draw; }
ROUTINE void *choose_declared(void) { return &declared[CHANGED]; }
ROUTINE void *choose_undeclared(void) { return &undeclared[CHANGED]; }
ROUTINE void pass_byte(void) { notify(CHANGED ? &left : &right); }
ROUTINE int call_handler(void) { return handler() + CHANGED; }
ROUTINE void write_undeclared(int value) { undeclared[CHANGED] = value; }
ROUTINE int wander(int n) { return CHANGED && n & 1 ? ((int (*)(void))0x60000000)() : n; }
ROUTINE int spin(int n) {
    while (CHANGED && n & 1)
        __asm__ volatile("");
    return n;
}
/* The changed build has the original's address of `declared` written into it. */
ROUTINE void *hard_coded(void) { return CHANGED ? (void *)0x02000014 : declared; }
#ifndef SHIFTED
ROUTINE int only_in_original(void) { return 3; }
#endif
