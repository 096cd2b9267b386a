// Routines that use what is special to 32-bit Windows: its conventions, imports, exception frames and x87 floats.

#define APART __declspec(noinline) __declspec(dllexport)

struct Counter {
    int count, step;
    APART int Add(int times);
    APART int Add(int times, int more);
};

int Counter::Add(int times) { return count += step * times; }
int Counter::Add(int times, int more) { return Add(times) - more; }

extern "C" {

__declspec(dllimport) int __stdcall Beep(int pitch, int length);
__declspec(dllimport) int __stdcall OpenSound(int device); // It is imported by its ordinal.
__declspec(dllimport) int rand(void);
__declspec(dllimport) void srand(unsigned seed);

int _fltused;
__declspec(dllexport) int score = 5;
int prices[4] = {10, 20, 30, 40};
int *cursor = &prices[2];

APART int by_cdecl(int a, int b, int c) { return a - 2 * b + 3 * c; }
APART int __stdcall by_stdcall(int a, int b, int c) { return a - 2 * b + 3 * c; }
APART int __fastcall by_fastcall(int a, int b, int c) { return a - 2 * b + 3 * c; }

APART int use_all(Counter *counter, int x)
{
    score = by_cdecl(x, score, 2);
    score = by_stdcall(x, score, 4);
    score = by_fastcall(x, score, 6);
    return counter->Add(score) + x;
}

APART int chime(int pitch)
{
    int device = OpenSound(pitch & 3);
    return Beep(pitch, device) + pitch;
}

APART int roll(int sides) { return sides > 0 ? rand() % sides : 0; }

APART int roll_from(unsigned seed)
{
    srand(seed);
    return rand();
}

APART int price(void) { return *cursor; }

APART int guarded(int pitch)
{
    __try {
        return Beep(pitch, 1);
    } __except (1) {
        return -1;
    }
}

APART int checked(int x)
{
    if (x < 0)
        throw x;
    return x;
}

APART float blend(float a, float b) { return a * b + a; }
APART int is_blend_above(float a, float b, float limit) { return blend(a, b) > limit; }

APART double sine(double angle)
{
    __asm__("fsin" : "+t"(angle));
    return angle;
}

// This stands for the table of `type_info`, which a thrown type refers to.
void *type_table __asm__("??_7type_info@@6B@");
}
