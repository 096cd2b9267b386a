/* Routines that take and return structs by value, with which the tests check each calling convention. */
#define ROUTINE __attribute__((noipa, used))

typedef struct { char a; } Byte;
typedef struct { char a[3]; } Three;
typedef struct { short a, b; } Halves;
typedef struct { short a[3]; } Six;
typedef struct { int a, b; } Pair;
typedef struct { int a[3]; } Triple;
typedef struct { long long a, b; } Longs;
typedef struct { int a[5]; } Five;
typedef struct { int a[100]; } Large;
typedef struct { float a; } Float;
typedef struct { float a, b; } Vec2;
typedef struct { float a[3]; } Vec3;
typedef struct { float a[5]; } Vec5;
typedef struct { double a[4]; } Doubles;
typedef struct { float a; int b; } Mixed;

long long bytes[50];
int last_int = -1; /* Without any initialised data, the GBA's linker script would put the rest in ROM. */
float last_float;

/* The compiler copies large structs with it. */
void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    for (__SIZE_TYPE__ n = 0; n < size; n++)
        ((volatile char *)to)[n] = ((const char *)from)[n];
    return to;
}

#define KEEP(T) { *(T *)bytes = value; last_int = i; last_float = f; }
#define UNUSED(type, name) type name __attribute__((unused))
#define THREE(type, name) UNUSED(type, name##0), UNUSED(type, name##1), UNUSED(type, name##2)
#define SEVEN(type, name) THREE(type, name##0), THREE(type, name##1), UNUSED(type, name)

/* The arguments before the struct use up one, three or seven registers of each kind. */
#define ROUTINES(T) \
    ROUTINE void first_##T(T value, int i, float f) KEEP(T) \
    ROUTINE void second_##T(UNUSED(int, a), T value, int i, float f) KEEP(T) \
    ROUTINE void fourth_##T(THREE(int, a), T value, int i, float f) KEEP(T) \
    ROUTINE void last_##T(SEVEN(int, a), SEVEN(float, b), T value, int i, float f) KEEP(T) \
    ROUTINE T give_##T(int i) { last_int = i; return *(T *)bytes; } \
    ROUTINE void relay_##T(void) { fourth_##T(1, 2, 3, give_##T(4), 5, 0); }

ROUTINES(Byte) ROUTINES(Three) ROUTINES(Halves) ROUTINES(Six) ROUTINES(Pair)
ROUTINES(Triple) ROUTINES(Longs) ROUTINES(Five) ROUTINES(Large) ROUTINES(Float)
ROUTINES(Vec2) ROUTINES(Vec3) ROUTINES(Vec5) ROUTINES(Doubles) ROUTINES(Mixed)

ROUTINE long long second_long(UNUSED(int, a), long long value) { return value + 1; }
ROUTINE long long last_long(SEVEN(int, a), UNUSED(int, b), UNUSED(int, c), long long value) { return value + 1; }
