/* Movement, collisions and drawing in the field. */
#include "game.h"

s32 Overlaps(const Box *a, const Box *b) {
    return a->x < b->x + b->width && b->x < a->x + a->width && a->y < b->y + b->height && b->y < a->y + a->height;
}

/* Positions and speeds have 8 bits of fraction, and the ground is in whole pixels. */
void StepBody(Body *body, s32 ground) {
    if (body->grounded) {
        body->vx = body->vx * 230 / 256;
        if (body->vx > -16 && body->vx < 16)
            body->vx = 0;
    }
    body->vy += 56;
    if (body->vy > 0x600)
        body->vy = 0x600;
    body->x += body->vx;
    body->y += body->vy;
    body->grounded = 0;
    if (body->y >= ground << 8) {
        if (body->vy > 0x400)
            PlaySound(4);
        body->y = ground << 8;
        body->vy = 0;
        body->grounded = 1;
    }
}

s32 Ease(s32 start, s32 end, s32 frame, s32 duration) {
    if (frame >= duration)
        return end;
    s32 t = (frame << 12) / duration;
    s32 eased = ((t * t >> 12) * (3 * 4096 - 2 * t)) >> 12;
    return start + ((end - start) * eased >> 12);
}

Point gCamera;

void FollowPlayer(s32 x, s32 mapWidth) {
    s32 camera = gCamera.x;
    if (mapWidth <= 240) {
        gCamera.x = (mapWidth - 240) / 2;
        return;
    }
    s32 offset = x - (camera + 120);
    if (offset > 160 || offset < -160)
        camera = x - 120;
    else if (offset > 16)
        camera += (offset - 16 + 3) >> 2;
    else if (offset < -16)
        camera += (offset + 16) >> 2;
    if (camera > mapWidth - 240)
        camera = mapWidth - 240;
    if (camera < 0)
        camera = 0;
    gCamera.x = camera;
}

static const s16 sQuarterSine[65] = {
    0, 101, 201, 301, 401, 501, 601, 700, 799, 897, 995, 1092, 1189, 1285, 1380, 1474, 1567, 1660, 1751, 1842, 1931,
    2019, 2106, 2191, 2276, 2359, 2440, 2520, 2598, 2675, 2751, 2824, 2896, 2967, 3035, 3102, 3166, 3229, 3290,
    3349, 3406, 3461, 3513, 3564, 3612, 3659, 3703, 3745, 3784, 3822, 3857, 3889, 3920, 3948, 3973, 3996, 4017,
    4036, 4052, 4065, 4076, 4085, 4091, 4095, 4096,
};

s32 SineScale(u32 angle, s32 radius) {
    u32 step = angle >> 8 & 0xFF;
    u32 index = step & 0x40 ? 64 - (step & 0x3F) : step & 0x3F;
    s32 sine = sQuarterSine[index];
    if (step & 0x80)
        sine = -sine;
    return sine * radius >> 12;
}

/* Directions go clockwise from east, and 106 / 256 is the tangent of 22.5 degrees. */
s32 Facing(s32 dx, s32 dy, s32 current) {
    s32 ax = dx < 0 ? -dx : dx, ay = dy < 0 ? -dy : dy;
    if (dx == 0 && dy == 0)
        return current;
    if (ay * 256 <= ax * 106)
        return dx > 0 ? 0 : 4;
    if (ax * 256 <= ay * 106)
        return dy > 0 ? 2 : 6;
    if (dx > 0)
        return dy > 0 ? 1 : 7;
    return dy > 0 ? 3 : 5;
}

u32 Blend(u32 top, u32 bottom, u32 topWeight, u32 bottomWeight) {
    u32 colour = 0;
    if (top == 0x7C1F) /* Magenta is transparent. */
        return bottom;
    for (s32 shift = 0; shift < 15; shift += 5) {
        u32 channel = ((top >> shift & 31) * topWeight + (bottom >> shift & 31) * bottomWeight) >> 4;
        if (channel > 31)
            channel = 31;
        colour |= channel << shift;
    }
    return colour;
}

float Approach(float value, float target, float limit) {
    float step = (target - value) * 0.125f;
    if (step > limit)
        step = limit;
    else if (step < -limit)
        step = -limit;
    else if (step < 0.01f && step > -0.01f)
        return target;
    return value + step;
}

s32 InEarshot(float dx, float dz, float radius) {
    return dx * dx + dz * dz <= radius * radius;
}

s32 FallDamage(float height, s32 maxHp) {
    if (height < 4.5f)
        return 0;
    if (height >= 30.0f)
        return maxHp;
    return (s32)((height - 4.5f) * 0.035f * (float)maxHp) + 1;
}
