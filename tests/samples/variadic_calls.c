/* Pairs for the sweep on PowerPC, where a caller sets a bit to tell a variadic function of floats in registers. */
int print(const char *format, ...);
#ifdef REBUILT
int show(const char *format, double number);
#define TWICE(x) ((x) + (x))
#else
int show(const char *format, ...);
#define TWICE(x) (*(volatile int *)&(x) * 2)
#endif

void wrong_prototype(const char *format, double number) { show(format, number); }

void right_prototype(const char *format, int number)
{
    print(format, TWICE(number));
    print(format, 1.5);
}
