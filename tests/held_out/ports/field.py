"""Ports of field.c."""

from harness.numbers import Float32, div

from ..layouts import Body, Box, Camera
from .system import PlaySound

SCREEN_WIDTH = 240
TRANSPARENT = 0x7C1F
QUARTER_SINE = [
    0, 101, 201, 301, 401, 501, 601, 700, 799, 897, 995, 1092, 1189, 1285, 1380, 1474, 1567, 1660, 1751, 1842, 1931,
    2019, 2106, 2191, 2276, 2359, 2440, 2520, 2598, 2675, 2751, 2824, 2896, 2967, 3035, 3102, 3166, 3229, 3290,
    3349, 3406, 3461, 3513, 3564, 3612, 3659, 3703, 3745, 3784, 3822, 3857, 3889, 3920, 3948, 3973, 3996, 4017,
    4036, 4052, 4065, 4076, 4085, 4091, 4095, 4096,
]  # fmt: skip


def overlaps(a: Box, b: Box) -> int:
    """Say whether two boxes share a pixel."""
    if a.x >= b.x + b.width or b.x >= a.x + a.width:
        return 0
    if a.y >= b.y + b.height or b.y >= a.y + a.height:
        return 0
    return 1


def step_body(body: Body, ground: int, play_sound: PlaySound) -> None:
    """Move a body by one frame."""
    if body.grounded:
        body.vx = div(body.vx * 230, 256)
        if abs(body.vx) < 16:
            body.vx = 0
    body.vy = min(body.vy + 56, 0x600)
    body.x += body.vx
    body.y += body.vy
    body.grounded = 0
    if body.y >= ground << 8:
        if body.vy > 0x400:
            play_sound(4)
        body.y = ground << 8
        body.vy = 0
        body.grounded = 1


def ease(start: int, end: int, frame: int, duration: int) -> int:
    """Return the position on a smooth step from start to end."""
    if frame >= duration:
        return end
    t = (frame << 12) // duration
    eased = (t * t >> 12) * (3 * 4096 - 2 * t) >> 12
    return start + ((end - start) * eased >> 12)


def follow_player(camera: Camera, x: int, map_width: int) -> None:
    """Move the camera towards the player, within the map."""
    if map_width <= SCREEN_WIDTH:
        camera.x = div(map_width - SCREEN_WIDTH, 2)
        return
    left = camera.x
    offset = x - (left + 120)
    if abs(offset) > 160:
        left = x - 120
    elif offset > 16:
        left += (offset - 13) >> 2
    elif offset < -16:
        left += (offset + 16) >> 2
    camera.x = max(0, min(left, map_width - SCREEN_WIDTH))


def sine_scale(angle: int, radius: int) -> int:
    """Return the radius times the sine of an angle of 16 bits."""
    quadrant, index = divmod(angle >> 8, 64)
    if quadrant in (1, 3):
        index = 64 - index
    sine = QUARTER_SINE[index]
    if quadrant >= 2:
        sine = -sine
    return sine * radius >> 12


def facing(dx: int, dy: int, current: int) -> int:
    """Return the nearest of eight directions."""
    if dx == 0 and dy == 0:
        return current
    if abs(dy) * 256 <= abs(dx) * 106:
        return 0 if dx > 0 else 4
    if abs(dx) * 256 <= abs(dy) * 106:
        return 2 if dy > 0 else 6
    if dx > 0:
        return 1 if dy > 0 else 7
    return 3 if dy > 0 else 5


def blend(top: int, bottom: int, top_weight: int, bottom_weight: int) -> int:
    """Mix two colours of 15 bits. The weights are sixteenths."""
    if top == TRANSPARENT:
        return bottom
    colour = 0
    for shift in (0, 5, 10):
        channel = ((top >> shift & 31) * top_weight + (bottom >> shift & 31) * bottom_weight) // 16
        colour |= min(channel, 31) << shift
    return colour


def approach(value: float, target: float, limit: float) -> Float32:
    """Move a value an eighth of the way to its target, but by no more than the limit."""
    step = (Float32(target) - value) * 0.125
    if step > limit:
        step = Float32(limit)
    elif step < -limit:
        step = -Float32(limit)
    elif abs(step) < Float32(0.01):
        return Float32(target)
    return step + value


def in_earshot(dx: float, dz: float, radius: float) -> int:
    """Say whether a sound carries that far."""
    return int(Float32(dx) * dx + Float32(dz) * dz <= Float32(radius) * radius)


def fall_damage(height: float, max_hp: int) -> int:
    """Return the damage of a fall."""
    if height < 4.5:
        return 0
    if height >= 30:
        return max_hp
    return int((Float32(height) - 4.5) * Float32(0.035) * max_hp) + 1
