/* What only the linked programs have. */
int unknown[0x2000], unknown_too[4];
int nowhere(int n) { return n + 1000; }
