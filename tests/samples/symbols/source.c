/* The files beside this one are what GNU ld, lld, `nm -S` and `objdump -t` wrote for it, built as Thumb. */
int counter, table[4] = {1};
static int helper(int n) { return n * counter; }
int a_routine_whose_name_is_very_long_indeed(int n) { return helper(n) + 1; }
int draw(void) { return counter++; }
__attribute__((target("arm"))) int add(int a, int b) { return a + b; }
