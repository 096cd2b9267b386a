/* The vector maths of both stand-ins, on VU0 in macro mode. */
#include "game.h"

#define PI 0x1.921fb6p1f

IN_MAIN(void, sceVu0CopyVector, Vec *out, const Vec *v) {
    __asm__ volatile("lq $24, %1\n sq $24, %0" : "=R"(*out) : "R"(*v) : "$24");
}

#define LANEWISE(operation) \
    __asm__ volatile("lqc2 $vf1, %1\n lqc2 $vf2, %2\n" operation ".xyzw $vf3xyzw, $vf1xyzw, $vf2xyzw\n sqc2 $vf3, %0" \
                     : "=R"(*out) : "R"(*a), "R"(*b))

IN_MAIN(void, sceVu0AddVector, Vec *out, const Vec *a, const Vec *b) { LANEWISE("vadd"); }

IN_MAIN(void, sceVu0SubVector, Vec *out, const Vec *a, const Vec *b) { LANEWISE("vsub"); }

IN_MAIN(float, sceVu0InnerProduct, const Vec *a, const Vec *b) {
    Vec products, *out = &products;
    LANEWISE("vmul");
    return products.x + products.y + products.z;
}

IN_MAIN(void, sceVu0UnitMatrix, Matrix out) {
    __asm__ volatile("sqc2 $vf0, 48(%0)\n"
                     "vmr32.xyzw $vf1xyzw, $vf0xyzw\n sqc2 $vf1, 32(%0)\n"
                     "vmr32.xyzw $vf1xyzw, $vf1xyzw\n sqc2 $vf1, 16(%0)\n"
                     "vmr32.xyzw $vf1xyzw, $vf1xyzw\n sqc2 $vf1, 0(%0)"
                     : : "r"(out) : "memory");
}

IN_MAIN(void, sceVu0ApplyMatrix, Vec *out, const Matrix m, const Vec *v) {
    __asm__ volatile("lqc2 $vf9, 0(%2)\n"
                     "lqc2 $vf1, 0(%1)\n vmulax.xyzw $ACCxyzw, $vf1xyzw, $vf9x\n"
                     "lqc2 $vf1, 16(%1)\n vmadday.xyzw $ACCxyzw, $vf1xyzw, $vf9y\n"
                     "lqc2 $vf1, 32(%1)\n vmaddaz.xyzw $ACCxyzw, $vf1xyzw, $vf9z\n"
                     "lqc2 $vf1, 48(%1)\n vmaddw.xyzw $vf1xyzw, $vf1xyzw, $vf9w\n"
                     "sqc2 $vf1, 0(%0)"
                     : : "r"(out), "r"(m), "r"(v) : "memory");
}

/* Gives the sine in x and the cosine in y. Each lane of vf1 builds one term of the series. */
INLINE void sine_cosine(Vec *out, float angle) {
    extern u32 S5432[4];
    out->x = angle < 0 ? PI / 2 + angle : PI / 2 - angle;
    __asm__ volatile("lqc2 $vf1, 0(%1)\n lqc2 $vf2, 0(%0)\n"
                     "vmulx.xyzw $vf1xyzw, $vf1xyzw, $vf2x\n vmul.x $vf3x, $vf2x, $vf2x\n"
                     "vmulx.xyzw $vf1xyzw, $vf1xyzw, $vf3x\n vmulx.yzw $vf1yzw, $vf1yzw, $vf3x\n"
                     "vmulx.zw $vf1zw, $vf1zw, $vf3x\n vmulx.w $vf1w, $vf1w, $vf3x\n"
                     "vaddx.x $vf2x, $vf2x, $vf1x\n vaddy.x $vf2x, $vf2x, $vf1y\n"
                     "vaddz.x $vf2x, $vf2x, $vf1z\n vaddw.x $vf2x, $vf2x, $vf1w\n"
                     "vaddx.y $vf2y, $vf0y, $vf2x\n vmul.x $vf3x, $vf2x, $vf2x\n vsubx.w $vf3w, $vf0w, $vf3x\n"
                     "vsqrt $Q, $vf3w\n vwaitq\n vaddq.x $vf2x, $vf0x, $Q\n sqc2 $vf2, 0(%0)"
                     : : "r"(out), "r"(S5432) : "memory");
    if (angle < 0)
        out->x = 0.0f - out->x;
}

#define ROTATE(first, second, a, b) \
    Matrix turn; \
    Vec pair; \
    sine_cosine(&pair, angle); \
    sceVu0UnitMatrix(turn); \
    turn[first].a = turn[second].b = pair.y; \
    turn[first].b = 0.0f + pair.x; \
    turn[second].a = 0.0f - pair.x; \
    for (int row = 0; row < 4; row++) \
        sceVu0ApplyMatrix(&out[row], turn, &m[row])

IN_MAIN(void, sceVu0RotMatrixX, Matrix out, const Matrix m, float angle) { ROTATE(1, 2, y, z); }
IN_MAIN(void, sceVu0RotMatrixY, Matrix out, const Matrix m, float angle) { ROTATE(2, 0, z, x); }
IN_MAIN(void, sceVu0RotMatrixZ, Matrix out, const Matrix m, float angle) { ROTATE(0, 1, x, y); }

IN_MAIN(float, DEG2RAD__Fs, s16 angle) {
    float half_turn = 32768.0f;
    __asm__("" : "+f"(half_turn)); /* a division, not a multiply by the reciprocal */
    return times(PI, angle) / half_turn;
}

IN_MAIN(float, ccGetDist__FPfPf, const Vec *a, const Vec *b) {
    Vec d;
    sceVu0SubVector(&d, b, a);
    d.z = 0;
    return sqrtf(sceVu0InnerProduct(&d, &d));
}
