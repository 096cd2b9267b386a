// C++ names, and a division, for which the compiler calls a helper.
struct Town {
    int size;
    int Grow(int by);
    int Grow(const char *by);
};
int Town::Grow(int by) { return size += by; }
int Town::Grow(const char *by) { return size += *by; }
int Share(int total, int parts) { return total / parts; }
