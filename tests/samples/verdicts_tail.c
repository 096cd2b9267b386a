/* Tail calls whose arguments are on the stack, for the sweep's verdicts without debug information. */
#ifdef REBUILT
#define PICK(original, rebuilt) rebuilt
#else
#define PICK(original, rebuilt) original
#endif

struct point { short x, y; };
void put(int x);
void draw(struct point p);

/* The original is only a jump. */
void wrong_handed_on(int a, int b) { put(PICK(a, b)); }

/* Each side replaces half of its own argument. */
void wrong_patched(int a) { draw((struct point){a, PICK(7, 8)}); }
