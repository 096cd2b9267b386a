"""Lists faults of the kinds that porters make, as edits to the text of right ports.

A model wrote them from the ports alone, before it had read how lines are ranked or fixes are found.
Three in every seven, by their place in the list, were used to tune the ranking. The others only measure it.
"""

from dataclasses import dataclass

BATTLE, FIELD, MENUS = (f"tests/held_out/ports/{name}.py" for name in ("battle", "field", "menus"))
ACTORS, RANDOM, SLOTS, ENCOUNTER, GIMMICK, PSYNERGY, SEAD, ZONES = (
    f"port/{name}.py"
    for name in ("actors", "cc_random", "effect_slots", "encounter", "gimmick", "psynergy", "sead_random", "zones")
)


@dataclass(frozen=True)
class Slip:
    """One fault: `wrong` takes the place of `right`, which occurs once in the file. `case` checks that port."""

    file: str
    case: str
    right: str
    wrong: str


# fmt: off
ONE_TOKEN = [
    Slip(BATTLE, "damage", "target.defense // 50", "attacker.defense // 50"),
    Slip(BATTLE, "damage", "if target.status & SHIELD", "if target.status & STONE"),
    Slip(BATTLE, "exp_reward", "exp * 150 // 100", "exp * 125 // 100"),
    Slip(BATTLE, "hits", "(166, 100)", "(160, 100)"),
    Slip(BATTLE, "gain_exp", "play_sound(21)", "play_sound(0x21)"),
    Slip(BATTLE, "inflict", "now & HASTE and now & SLOW", "now & HASTE or now & SLOW"),
    Slip(BATTLE, "flees", "odds = u8(", "odds = u16("),
    Slip(BATTLE, "roll_drop", "random() & 0x1FFF", "random() & 0xFFF"),
    Slip(BATTLE, "end_turn", "loss += unit.max_hp // 8", "loss += unit.hp // 8"),
    Slip(BATTLE, "end_turn", "unit.status = DOWN", "unit.status |= DOWN"),
    Slip(BATTLE, "first_to_act", "SLEEP:\n            continue", "SLEEP:\n            break"),
    Slip(FIELD, "overlaps", "b.y >= a.y + a.height", "b.y >= a.y + a.width"),
    Slip(FIELD, "step_body", "body.vy + 56", "body.vy + 0x56"),
    Slip(FIELD, "ease", "return start + (", "return end + ("),
    Slip(FIELD, "follow_player", "(offset - 13) >> 2", "(offset - 16) >> 2"),
    Slip(FIELD, "sine_scale", "2598, 2675", "2589, 2675"),
    Slip(FIELD, "facing", "return 1 if dy > 0 else 7", "return 1 if dy < 0 else 7"),
    Slip(FIELD, "blend", "(0, 5, 10)", "(0, 5, 11)"),
    Slip(FIELD, "fall_damage", "Float32(0.035)", "Float32(0.35)"),
    Slip(MENUS, "shop_price", "if count >= 10", "if count > 10"),
    Slip(MENUS, "add_item", "count -= moved", "count -= slot.count"),
    Slip(MENUS, "finish_name", "while length < 7", "while length < 6"),
    Slip(MENUS, "interest", "rate = 10", "rate = 12"),
    Slip(MENUS, "day_number", "181, 212, 243", "181, 211, 243"),
    Slip(MENUS, "move_cursor", "elif keys & KEY_DOWN", "if keys & KEY_DOWN"),
    Slip(MENUS, "stage_rank", "rings * 100 - hits", "rings * 100 + hits"),
    Slip(ACTORS, "snapshot_actors", "= actor.sprite.priority", "= actor.sprite.shadow_priority"),
    Slip(ACTORS, "restore_actors", "(actor, saved.sprite_flags[n])", "(actor, saved.priorities[n])"),
    Slip(RANDOM, "cc_rand_s", "return s16(state.last_rnd)", "return u16(state.last_rnd)"),
    Slip(RANDOM, "fieldrand", "+ 1021)", "+ 1012)"),
    Slip(SLOTS, "update_effect_slots", "if slot.drawn:", "if slot.moves:"),
    Slip(ENCOUNTER, "select_enemy_group", "draw() * total >> 16", "draw() * total >> 17"),
    Slip(PSYNERGY, "use_psynergy", "engine.add_pp(user, -cost)", "engine.add_pp(user, cost)"),
    Slip(SEAD, "sead_draw", "(state.w >> 19)", "(state.z >> 19)"),
    Slip(ZONES, "world_map_zone", "3: 60, 4: 54", "3: 59, 4: 54"),
]
LARGER = [
    Slip(BATTLE, "damage", "    amount += 2\n", ""),
    Slip(BATTLE, "damage", "    if attacker.status & BURN:\n        amount //= 2\n    amount += 2\n",
         "    amount += 2\n    if attacker.status & BURN:\n        amount //= 2\n"),
    Slip(BATTLE, "exp_reward", "u16(base * enemy_level // 7)", "base * enemy_level // 7"),
    Slip(BATTLE, "hits", "    if accuracy == 0:\n        return 1\n", ""),
    Slip(BATTLE, "gain_exp", "    if gained:\n        play_sound(21)\n", "    play_sound(21)\n"),
    Slip(BATTLE, "inflict", "    if now & STONE:\n        now &= STONE | POISON\n", ""),
    Slip(BATTLE, "health_bar", "    if width == 0 and hp > 0:\n        width = 1\n", ""),
    Slip(BATTLE, "roll_drop", "        roll -= weight\n", ""),
    Slip(BATTLE, "end_turn", "        play_sound(9)\n", ""),
    Slip(BATTLE, "first_to_act", "unit.hp == 0 or unit.status & SLEEP", "unit.hp == 0"),
    Slip(FIELD, "step_body", "div(body.vx * 230, 256)", "body.vx * 230 // 256"),
    Slip(FIELD, "step_body", "    body.grounded = 0\n", ""),
    Slip(FIELD, "ease", "(t * t >> 12) * (3 * 4096 - 2 * t) >> 12", "t * t * (3 * 4096 - 2 * t) >> 24"),
    Slip(FIELD, "follow_player", "max(0, min(left, map_width - SCREEN_WIDTH))", "max(0, left)"),
    Slip(FIELD, "blend", "    if top == TRANSPARENT:\n        return bottom\n", ""),
    Slip(FIELD, "sine_scale", "return sine * radius >> 12", "return (sine * radius + 2048) >> 12"),
    Slip(MENUS, "shop_price", "total -= total // 20", "total = total * 95 // 100"),
    Slip(MENUS, "shop_price", "    if total >= 1000:\n        total = (total + 5) // 10 * 10\n", ""),
    Slip(MENUS, "tick_clock", "        clock.seconds = 0\n", ""),
    Slip(MENUS, "add_score", "in range(6):", "in range(1, 6):"),
    Slip(MENUS, "interest", "savings // 100 * rate * days // 300", "savings * rate * days // 30_000"),
    Slip(MENUS, "day_number", "    if leap and month > 2:\n        days += 1\n", ""),
    Slip(MENUS, "move_cursor", "    if cursor == menu.cursor:\n        return\n    play_sound(1)\n",
         "    play_sound(1)\n    if cursor == menu.cursor:\n        return\n"),
    Slip(BATTLE, "flees", "    if speed >= enemy_speed:\n", "    random()\n    if speed >= enemy_speed:\n"),
    Slip(ACTORS, "restore_actors", "        actor.sprite = live\n", ""),
    Slip(ACTORS, "restore_actors", "            engine.idle(actor)\n", "        engine.idle(actor)\n"),
    Slip(RANDOM, "fieldrand", "    state.randcnt = u32(state.randcnt + 1)\n",
         "    if limit == 1:\n        return 0\n    state.randcnt = u32(state.randcnt + 1)\n"),
    Slip(SLOTS, "init_effect_slot", "    slot.acceleration = ONE\n", ""),
    Slip(SLOTS, "update_effect_slots",
         "        if not slot.active:  # the callback may have ended it\n            continue\n", ""),
    Slip(ENCOUNTER, "select_enemy_group", "draw() - draw() + draw() - draw()", "draw() - draw()"),
    Slip(ENCOUNTER, "select_enemy_group", "    if excess and field.game.avoid_distance:\n        return 0\n", ""),
    Slip(GIMMICK, "entry_gimmick", "    setters.set_food(manager.world)\n    setters.set_magic_circle(manager.world)\n",
         "    setters.set_magic_circle(manager.world)\n    setters.set_food(manager.world)\n"),
    Slip(PSYNERGY, "use_psynergy", "    engine.close_text()\n", ""),
    Slip(PSYNERGY, "use_psynergy", "run_action(after, user, target)", "run_action(after, target, user)"),
    Slip(ZONES, "scene_zones", "        if zone != 0:\n            zone += 1\n", "        zone += 1\n"),
]
# fmt: on

SLIPS = ONE_TOKEN + LARGER
TUNING = [slip for place, slip in enumerate(SLIPS) if place % 7 in (0, 2, 4)]
UNSEEN = [slip for slip in SLIPS if slip not in TUNING]
