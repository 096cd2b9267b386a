/* What only the samples of the arm and aarch64 machines have: imports, wide values and a guarded stack. */
#define ROUTINE __attribute__((noipa, used))

ROUTINE double scale(int pad, double by, long long value) { return by * (int)(value >> 32) + pad; }
ROUTINE int recurse(int depth) {
    volatile int local[64];
    local[0] = depth;
    return depth ? recurse(depth - 1) + local[0] : 0;
}

#if __PIC__
extern int elsewhere(int), foreign_table[];
int *pointer_into_table = &foreign_table[2];

ROUTINE int use_imports(void) { return elsewhere(*pointer_into_table) + foreign_table[0]; }
#endif
