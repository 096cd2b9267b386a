/* Pairs of functions for the sweep's verdicts. The original is built from this file, and the rebuilt program from the
 * same file with REBUILT defined and other options. Each `right_` function behaves alike in both, in a way that invites
 * a false mismatch. Each `wrong_` function differs, in a way that invites a false pass.
 */
#include <stdarg.h>
#include <stdbool.h>

#ifdef REBUILT
#define PICK(original, rebuilt) rebuilt
#else
#define PICK(original, rebuilt) original
#endif
#define APART __attribute__((noinline, noipa))

struct point { int x, y, z; };
struct unit {
    short hp;
    unsigned char level;
    bool is_awake;
    struct unit *next;
    int (*on_hit)(struct unit *, int);
    int (*on_heal)(struct unit *, int);
    char far_away[0x7800];
    int luck;
};
struct request { struct point *where; int kind; };

void *memcpy(void *, const void *, __SIZE_TYPE__);
void *memset(void *, int, __SIZE_TYPE__);

int frame_count, score, busy;
struct unit *leader;
int slots[8];
const short prices[16] = {5, 9, 14, 20, 27, 35, 44, 54, 65, 77, 90, 104, 119, 135, 152, 170};
const short taxes[16] = {1, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47};

/* The callees. */

APART void notify(int what) { score += what + frame_count++ + busy; }
APART void warn(int what) { score -= what; }
APART int roll(void) { return frame_count = frame_count * 5 + 1; }
APART int twice(int x) { return 2 * x; }
APART void draw(const struct point *p) { score = p->x + p->y + p->z; }
APART void locate(struct point *p) { p->x = score; p->y = busy; p->z = frame_count; }
APART void send(struct request *r) { score = r->kind + r->where->x + r->where->y + r->where->z; }
APART struct unit *find(int id) { return id == score ? leader : 0; }
APART struct point middle(int id) { return (struct point){id, score, busy}; }
APART __attribute__((noreturn)) void fail(int code) { for (;;) *(volatile int *)&score = code; }
APART int sum(int count, ...)
{
    va_list list;
    va_start(list, count);
    while (count-- > 0)
        score += va_arg(list, int);
    va_end(list);
    return score;
}

/* Right. */

int right_fields(struct unit *u) { return u->next->luck > 3 ? u->hp + u->next->level : leader->luck; }

int right_list(struct unit *u)
{
    int total = 0;
    for (; u; u = u->next)
        total += u->hp;
    return total;
}

int right_magic(int x, int y) { return x == 0x1234567 && y - x == 99 ? roll() : x; }

void right_spare_registers(int a, int b, int c) { notify(PICK(a * b + c, c + b * a)); }

int right_stack_object(int x)
{
    PICK(, volatile int padding[5]; padding[1] = x;)
    struct point p = {x, 2, 3}, q;
    draw(&p);
    locate(&q);
    return q.z > 7 ? q.x : q.y PICK(, + 0 * padding[1]);
}

void right_nested_object(int x)
{
    struct point p = {x, x + 1, 7};
    struct request r = {&p, 4};
    send(&r);
}

void right_copy(struct point *to, const struct point *from)
{
    PICK(memcpy(to, from, sizeof *to), (to->x = from->x, to->y = from->y, to->z = from->z));
}

int right_division(int a, int b) { return b > 0 ? a / b + a % 7 : 0; }

static PICK(APART, inline) int clamp(int x) { return x > 100 ? 100 : x; }
int right_inlined(int x) { return clamp(x) + 1; }

int right_pure_callee(int x)
{
    PICK(score = x;, )
    int doubled = twice(x);
    PICK(, score = x;)
    return doubled;
}

int right_index(int i) { return prices[PICK(i, i & 15)]; }

int right_bool(struct unit *u) { return PICK(u->is_awake, *(unsigned char *)&u->is_awake != 0); }

int right_unset_local(int x)
{
    PICK(volatile, ) int result PICK(, = 0);
    if (x & 1)
        result = x;
    return result;
}

int right_callback(struct unit *u) { return u->on_hit ? u->on_hit(u, 3) + 1 : 0; }

int right_switch(int x)
{
    switch (x) {
    case 10: notify(1); return 4;
    case 11: return roll();
    case 12: warn(2); break;
    case 13: busy = 1; return 9;
    case 14: score = 0; break;
    case 15: frame_count++; return 2;
    case 16: warn(7); return 1;
    }
    return 0;
}

int right_fails(int x)
{
    if (x < 0)
        fail(x);
    return x + 1;
}

int right_traps(unsigned x)
{
    if (x > 9)
        __builtin_trap();
    return x + 1;
}

int right_dead(int x)
{
    volatile int low = x & 3;
    return low > 7 ? roll() : 1;
}

int right_struct_result(int id) { return middle(id).y + 1; }

int right_variadic(int a) { return sum(2, a, a + 1) + sum(5, 1, 2, 3, a, 5); }

int right_kept_across_call(void)
{
    int before = busy;
    roll();
    return PICK(busy + 0 * before, before);
}

int right_file_name(void) { return sum(1, PICK("../src/menu.c", "src/menu.c")) + 1; }

void right_inlined_once(int x)
{
    warn(1);
    PICK(warn(x), score -= x);
}

/* Neither: the sides differ only if a sum of 16-bit fields overflows. */

int doubtful_overflow(const unsigned short *size) { return PICK((short), )(size[0] + size[1]) / 2; }

/* Wrong. */

void wrong_string(void) { sum(1, PICK("left", "lift")); }

int wrong_sentinel(const unsigned short *id) { return PICK(*id == 0xFFFF, *id & 0); }

int wrong_boundary(int x) { return PICK(x > 70000, x >= 70000) ? roll() : 2; }

int wrong_rare_value(int x, int y) { return x * 3 + y == PICK(0x7654321, 0x7654322); }

int wrong_extra_branch(int x) { return PICK(x + 1, x == 0x3141592 ? roll() : x + 1); }

int wrong_far_field(struct unit *u) { return u->next->next->luck + PICK(0, (u->next->hp == -12345)); }

void wrong_argument(int x) { notify(PICK(x, x & 0x7FFFFFFF)); }

void wrong_callee(int x) { PICK(notify, warn)(x); if (x == 1) { notify(0); warn(0); } }

void wrong_order_of_calls(void) { PICK((notify(1), warn(1)), (warn(1), notify(1))); }

void wrong_store_after_call(void) { PICK((busy = 1, notify(0)), (notify(0), busy = 1)); busy = 0; }

int wrong_kept_across_call(void)
{
    int before = frame_count;
    roll();
    return PICK(frame_count + 0 * before, before);
}

void wrong_missing_store(struct unit *u) { u->level = 3; PICK(u->hp = 0;, ) }

void wrong_stack_object(int x) { draw(&(struct point){x, 2, PICK(3, 4)}); }

void wrong_nested_object(int x) { send(&(struct request){&(struct point){x, PICK(5, 6), 7}, 4}); }

int wrong_output(void)
{
    struct point q;
    locate(&q);
    return PICK(q.y, q.z);
}

int wrong_answer(int id)
{
    struct unit *u = find(id);
    return u ? PICK(u->hp, (unsigned short)u->hp) : 0;
}

int wrong_null_check(struct unit *u) { return PICK(u ? u->level : 0, u->level); }

int wrong_stray(unsigned i) { return prices[PICK(i & 15, i & 31)]; }

int wrong_table(unsigned i) { return PICK(prices, taxes)[i & 15]; }

int wrong_callback(struct unit *u) { return PICK(u->on_hit, u->on_heal)(u, 3) + 1; }

void wrong_fill(struct point *p) { memset(p, 0, PICK(12, 8)); }

int wrong_variadic(int a) { return sum(5, 1, 2, 3, a, PICK(5, 6)) + 1; }

int wrong_unset_local(int x)
{
    PICK(, volatile) int flag PICK(= 1, );
    if (x == 3)
        flag = 0;
    return flag ? roll() : 0;
}

int wrong_same_object(struct unit *a, struct unit *b)
{
    int total = a->hp + b->hp;
    return a == b ? total + PICK(1, 2) : total;
}

int wrong_never_ends(int x)
{
    while (PICK(0, x == 77))
        *(volatile int *)&busy = 0;
    return x;
}

#ifdef HARDWARE
#define REGISTER(offset) (*(volatile unsigned *)(HARDWARE + (offset)))

void right_hardware(int x)
{
    REGISTER(0xD4) = x;
    while (REGISTER(0xDC) & 0x80) {}
    REGISTER(0xD8) = REGISTER(0x130) + 1;
}

void wrong_hardware_order(int x) { PICK((REGISTER(8) = x, REGISTER(12) = 1), (REGISTER(12) = 1, REGISTER(8) = x)); }

void wrong_hardware_repeat(int x) { PICK(REGISTER(8) = 0;, ) REGISTER(8) = x; }
#endif
