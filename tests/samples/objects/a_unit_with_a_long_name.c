/* What main.c takes from another unit, and a static function of the same name as one there. */
#ifndef __OPTIMIZE__
int padding[5] = {1};
const char more_padding[] = "This moves everything that follows.";
#endif
int shared[4];
const short primes[4] = {2, 3, 5, 7};

static __attribute__((noinline, noclone)) int helper(int n) { return n + 50; }
int other_unit(int n) { return helper(n) + 1; }
