"""Wrong ports of field.c. Each docstring names the mistake."""

from harness.numbers import Float32, div

from ..entry import wrong
from ..layouts import Body, Box, Camera
from ..ports import field
from ..ports.field import SCREEN_WIDTH, TRANSPARENT
from ..ports.system import PlaySound

MISTYPED_SINE = [
    0, 101, 201, 301, 401, 501, 601, 700, 799, 897, 995, 1092, 1189, 1285, 1380, 1474, 1567, 1660, 1751, 1842, 1931,
    2019, 2106, 2191, 2276, 2359, 2440, 2520, 2598, 2675, 2753, 2824, 2896, 2967, 3035, 3102, 3166, 3229, 3290,
    3349, 3406, 3461, 3513, 3564, 3612, 3659, 3703, 3745, 3784, 3822, 3857, 3889, 3920, 3948, 3973, 3996, 4017,
    4036, 4052, 4065, 4076, 4085, 4091, 4095, 4096,
]  # fmt: skip


@wrong(
    field.overlaps,
    {
        "a": "new", "a.x": 100, "a.y": 116, "a.width": 16, "a.height": 16, "b": "new", "b.x": 100, "b.y": 100,
        "b.width": 16, "b.height": 16,
    },
)  # fmt: skip
def overlaps_when_touching(a: Box, b: Box) -> int:
    """A box that touches the other's bottom edge overlaps it."""
    if a.x >= b.x + b.width or b.x >= a.x + a.width:
        return 0
    if a.y > b.y + b.height or b.y >= a.y + a.height:
        return 0
    return 1


@wrong(field.step_body, {"body": "new", "body.vx": 18, "body.grounded": 1, "ground": 100})
def step_body_stopping_early(body: Body, ground: int, play_sound: PlaySound) -> None:
    """A speed of exactly 16 stops."""
    if body.grounded:
        body.vx = div(body.vx * 230, 256)
        if abs(body.vx) <= 16:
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


@wrong(field.step_body, {"body": "new", "body.y": 25544, "ground": 100})
def step_body_landing_late(body: Body, ground: int, play_sound: PlaySound) -> None:
    """A body that just reaches the ground does not land."""
    if body.grounded:
        body.vx = div(body.vx * 230, 256)
        if abs(body.vx) < 16:
            body.vx = 0
    body.vy = min(body.vy + 56, 0x600)
    body.x += body.vx
    body.y += body.vy
    body.grounded = 0
    if body.y > ground << 8:
        if body.vy > 0x400:
            play_sound(4)
        body.y = ground << 8
        body.vy = 0
        body.grounded = 1


@wrong(field.step_body, {"body": "new", "body.y": 25500, "body.vy": 968, "ground": 100})
def step_body_thudding_early(body: Body, ground: int, play_sound: PlaySound) -> None:
    """A speed of exactly 0x400 makes a sound."""
    if body.grounded:
        body.vx = div(body.vx * 230, 256)
        if abs(body.vx) < 16:
            body.vx = 0
    body.vy = min(body.vy + 56, 0x600)
    body.x += body.vx
    body.y += body.vy
    body.grounded = 0
    if body.y >= ground << 8:
        if body.vy >= 0x400:
            play_sound(4)
        body.y = ground << 8
        body.vy = 0
        body.grounded = 1


@wrong(field.ease, {"start": 5, "end": 50})
def ease_dividing_by_zero(start: int, end: int, frame: int, duration: int) -> int:
    """The last frame is computed, which fails for a duration of 0."""
    if frame > duration:
        return end
    t = (frame << 12) // duration
    eased = (t * t >> 12) * (3 * 4096 - 2 * t) >> 12
    return start + ((end - start) * eased >> 12)


@wrong(field.follow_player, {"camera.x": 500, "x": 780, "map_width": 2000})
def follow_player_snapping_early(camera: Camera, x: int, map_width: int) -> None:
    """The camera jumps at a distance of exactly 160."""
    if map_width <= SCREEN_WIDTH:
        camera.x = div(map_width - SCREEN_WIDTH, 2)
        return
    left = camera.x
    offset = x - (left + 120)
    if abs(offset) >= 160:
        left = x - 120
    elif offset > 16:
        left += (offset - 13) >> 2
    elif offset < -16:
        left += (offset + 16) >> 2
    camera.x = max(0, min(left, map_width - SCREEN_WIDTH))


@wrong(field.follow_player, {"map_width": 201})
def follow_player_rounding_down(camera: Camera, x: int, map_width: int) -> None:
    """A narrow map is centred with Python's division."""
    if map_width <= SCREEN_WIDTH:
        camera.x = (map_width - SCREEN_WIDTH) // 2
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


@wrong(field.sine_scale, {"angle": 7680, "radius": 64})
def sine_scale_with_mistyped_entry(angle: int, radius: int) -> int:
    """The table has 2753 for 2751."""
    quadrant, index = divmod(angle >> 8, 64)
    if quadrant in (1, 3):
        index = 64 - index
    sine = MISTYPED_SINE[index]
    if quadrant >= 2:
        sine = -sine
    return sine * radius >> 12


@wrong(field.facing, {"dx": 128, "dy": 53})
def facing_diagonal_on_border(dx: int, dy: int, current: int) -> int:
    """The border between east and south-east is on the wrong side."""
    if dx == 0 and dy == 0:
        return current
    if abs(dy) * 256 < abs(dx) * 106:
        return 0 if dx > 0 else 4
    if abs(dx) * 256 <= abs(dy) * 106:
        return 2 if dy > 0 else 6
    if dx > 0:
        return 1 if dy > 0 else 7
    return 3 if dy > 0 else 5


@wrong(field.facing, {"dx": 99, "dy": 41})
def facing_with_true_tangent(dx: int, dy: int, current: int) -> int:
    """The tangent is 0.4142, and not the game's 106 / 256."""
    if dx == 0 and dy == 0:
        return current
    if abs(dy) <= abs(dx) * 0.4142:
        return 0 if dx > 0 else 4
    if abs(dx) <= abs(dy) * 0.4142:
        return 2 if dy > 0 else 6
    if dx > 0:
        return 1 if dy > 0 else 7
    return 3 if dy > 0 else 5


@wrong(field.blend, {"top": 31775, "bottom": 992, "top_weight": 8, "bottom_weight": 8})
def blend_without_transparency(top: int, bottom: int, top_weight: int, bottom_weight: int) -> int:
    """Magenta is blended as any other colour."""
    colour = 0
    for shift in (0, 5, 10):
        channel = ((top >> shift & 31) * top_weight + (bottom >> shift & 31) * bottom_weight) // 16
        colour |= min(channel, 31) << shift
    return colour


@wrong(field.blend, {"bottom": 31775, "top": 992, "top_weight": 8, "bottom_weight": 8})
def blend_with_transparent_bottom(top: int, bottom: int, top_weight: int, bottom_weight: int) -> int:
    """Magenta is transparent in the lower layer too."""
    if top == TRANSPARENT:
        return bottom
    if bottom == TRANSPARENT:
        return top
    colour = 0
    for shift in (0, 5, 10):
        channel = ((top >> shift & 31) * top_weight + (bottom >> shift & 31) * bottom_weight) // 16
        colour |= min(channel, 31) << shift
    return colour


@wrong(field.approach, {"target": "0.08f", "limit": "1.0f"})
def approach_snapping_early(value: float, target: float, limit: float) -> Float32:
    """A step of exactly 0.01 snaps to the target."""
    step = (Float32(target) - value) * 0.125
    if step > limit:
        step = Float32(limit)
    elif step < -limit:
        step = -Float32(limit)
    elif abs(step) <= Float32(0.01):
        return Float32(target)
    return step + value


@wrong(field.in_earshot, {"dx": "1.0f", "dz": "4.0f", "radius": "f32:4083f07b"})
def in_earshot_in_doubles(dx: float, dz: float, radius: float) -> int:
    """The distance is computed in doubles."""
    return int(dx * dx + dz * dz <= radius * radius)


@wrong(field.fall_damage, {"height": "4.5f", "max_hp": 100})
def fall_damage_safe_at_limit(height: float, max_hp: int) -> int:
    """A fall of exactly 4.5 is harmless."""
    if height <= 4.5:
        return 0
    if height >= 30:
        return max_hp
    return int((Float32(height) - 4.5) * Float32(0.035) * max_hp) + 1


@wrong(field.fall_damage, {"height": "12.0f", "max_hp": 400})
def fall_damage_regrouped(height: float, max_hp: int) -> int:
    """The multiplications are in another order."""
    if height < 4.5:
        return 0
    if height >= 30:
        return max_hp
    return int((Float32(height) - 4.5) * (Float32(0.035) * max_hp)) + 1
