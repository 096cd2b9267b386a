"""Mistakes that someone porting .hack//Infection might make.

Each names the case that must catch it and the file to change, and then old text, new text, and so on.
"""

RANDOM, VECTORS, GIMMICK, SYMBOL = (f"port/{name}.py" for name in ("cc_random", "vectors", "gimmick", "symbol"))

REMAINDER = "rem(cc_rand(engine.genrand), found.count)"
FOOD_ORDER = "in _key_objects(world) + _chips(world)"
PORTAL_LOOP = "while len(portals) < PORTAL_COUNTS.get(circle_ofs, MOST_PORTALS):"
FAR = "ground_distance(scene.manager.start, pos) > CLEAR_OF_START"
NEAR = "any(ground_distance(site, pos) < NEIGHBOURHOOD for site in earlier)"
EARLY_RETURN = "if circle_ofs == NO_CIRCLES:"

IN_THE_GENERATORS = {
    "unsigned ccRand": ("set_food", RANDOM, "    return s32(word())", "    return word()"),
    "modern seeding": (
        "cc_rand",
        RANDOM,
        "u32(69069 * following + 1)",
        "u32(1812433253 * (seed ^ seed >> 30) + len(words))",
    ),
    "the usual seed": ("cc_init_rand", RANDOM, "4352", "4357"),
    "seeding resets the small generator": (
        "cc_init_rand",
        RANDOM,
        "    for _ in range(frames):",
        "    state.last_rnd = 0\n    for _ in range(frames):",
    ),
    "seeding skips the small generator": ("cc_init_rand", RANDOM, "        short()\n", ""),
    "ccRandF is never negative": ("gim_symbol", RANDOM, "s32(word()) / 2**31", "word() / 2**32"),
    "ccRandF truncates": (
        "gim_symbol",
        RANDOM,
        "EeFloat(float(limit) * (s32(word()) / 2**31))",
        "limit * (EeFloat(s32(word())) * 2.0**-31)",
    ),
    "a shift for a rotation": ("cc_rand_s", RANDOM, " | value >> 14", ""),
    "no second modulus": ("fieldrand", RANDOM, " % 0xFFFFFFFE", ""),
}

IN_THE_FOOD = {
    "floor remainder": ("set_food", GIMMICK, REMAINDER, "cc_rand(engine.genrand) % found.count"),
    "absolute remainder": ("set_food", GIMMICK, REMAINDER, f"abs({REMAINDER})"),
    "negative index": ("set_food", GIMMICK, REMAINDER, f"{REMAINDER} % found.count"),
    "redraw on any negative word": (
        "set_food",
        GIMMICK,
        REMAINDER,
        "-1 if (word := cc_rand(engine.genrand)) < 0 else word % found.count",
    ),
    "no draw for one node": (
        "set_food",
        GIMMICK,
        "engine.fieldrand(found.count) + 1",
        "engine.fieldrand(found.count) + 1 if found.count > 1 else 1",
    ),
    "chips by column": ("set_food", GIMMICK, "zip(*columns, strict=True)", "columns"),
    "chips first": ("set_food", GIMMICK, FOOD_ORDER, "in _chips(world) + _key_objects(world)"),
    "food on four nodes": ("set_food", GIMMICK, "1 <= found.count <= MOST_FOOD_NODES", "1 <= found.count"),
    "foods in order": ("set_food", GIMMICK, "FOODS[scene.manager.field_type]", "23 + scene.manager.field_type"),
    "the spring keeps z": ("set_food", GIMMICK, "._replace(z=ZERO)", ""),
    "a spring with no lake": ("set_food", GIMMICK, "if world.water:", "if world.key_count:"),
    "w left at 2": ("set_food", GIMMICK, "._replace(w=ONE)", ""),
    "sums round to nearest": ("set_food", VECTORS, "self.x + other.x", "EeFloat(float(self.x) + float(other.x))"),
    "clump first": ("set_food", GIMMICK, "if scenery.anm:", "if not scenery.clump:"),
}

IN_THE_SPECIAL_OBJECTS = {
    "symbols on still chips": ("set_special_obj", GIMMICK, " if chip.anm]", "]"),
    "a roll above 41": ("set_special_obj", GIMMICK, "ROLL = 41", "ROLL = 42"),
    "a roll from 40": ("set_special_obj", GIMMICK, "ROLL = 41", "ROLL = 40"),
    "a roll with no nodes": (
        "set_special_obj",
        GIMMICK,
        "found.count and engine.fieldrand(100) >= LEAST_SYMBOL_ROLL",
        "engine.fieldrand(100) >= LEAST_SYMBOL_ROLL and found.count",
    ),
    "an area left out": ("set_special_obj", GIMMICK, "range(109, 114)", "range(109, 113)"),
    "braziers on another type": ("braziers", GIMMICK, "FIELD_TYPE = 7", "FIELD_TYPE = 8"),
    "braziers in the other order": ("braziers", GIMMICK, "in BRAZIER_NODES", "in BRAZIER_NODES[::-1]"),
    "braziers on key objects": (
        "braziers",
        GIMMICK,
        "for chip in animated_chips",
        "for chip in [key for key in _key_objects(world) if key.anm] + animated_chips",
    ),
}

IN_THE_CIRCLES = {
    "no draws in a story area": (
        "set_magic_circle",
        GIMMICK,
        "while len(portals) <",
        "while not scene.game.field and len(portals) <",
    ),
    "no retry on a marked block": (
        "set_magic_circle",
        GIMMICK,
        PORTAL_LOOP,
        "for _ in range(PORTAL_COUNTS.get(circle_ofs, MOST_PORTALS)):",
    ),
    "a neighbour rejects": (
        "set_magic_circle",
        GIMMICK,
        NEAR,
        "False",
        FAR,
        f"{FAR} and not any(ground_distance(site, pos) < 3000 for site in earlier)",
    ),
    "no rescue": ("set_magic_circle", GIMMICK, NEAR, "False"),
    "exactly 3500 passes": ("set_magic_circle", GIMMICK, "> CLEAR_OF_START", ">= CLEAR_OF_START"),
    "exactly 6000 rescues": ("set_magic_circle_any_draws", GIMMICK, "< NEIGHBOURHOOD", "<= NEIGHBOURHOOD"),
    "distance with z": ("set_magic_circle", VECTORS, "x * x + y * y", "x * x + y * y + (b.z - a.z) * (b.z - a.z)"),
    "area 14 returns early": (
        "set_magic_circle",
        GIMMICK,
        EARLY_RETURN,
        "if circle_ofs == NO_CIRCLES or scene.manager.event_area == 14:",
    ),
    "7 means no circles": ("set_magic_circle", GIMMICK, EARLY_RETURN, "if circle_ofs >= NO_CIRCLES:"),
    "portals by chip": ("set_magic_circle", GIMMICK, "int(pos.x / CELL)", "int(pos.x / CHIP)"),
    "portals not landed": ("set_magic_circle", GIMMICK, "PORTAL, story_area, ", "PORTAL, story_area, land=0, "),
}

IN_THE_ENTRANCES = {
    "setters out of order": (
        "whole_field",
        GIMMICK,
        "set_magic_circle(manager.world)\n    setters.set_special_obj",
        "set_special_obj(manager.world)\n    setters.set_magic_circle",
    ),
    "the field's flag is set": (
        "entry_gimmick",
        GIMMICK,
        "    setters.set_special_obj(manager.world)\n",
        "    setters.set_special_obj(manager.world)\n    manager.entry_flags[0] = 1\n",
    ),
    "the next kind's colour": (
        "eff_dungeon_entrance",
        GIMMICK,
        "(OWN_COLOUR, 0x66, 0x67, 0x68)",
        "(0x66, 0x67, 0x68, 0)",
    ),
}

IN_THE_CONSTRUCTOR = {
    "the last skill": ("gim_symbol", SYMBOL, "192, 296)", "192, 192)"),
    "the second skill": ("gim_symbol", SYMBOL, "(296, 296, 297", "(296, 297, 297"),
    "one height for both lights": ("gim_symbol", SYMBOL, "LONE_LIGHT_HEIGHT = 60", "LONE_LIGHT_HEIGHT = 160"),
    "fires for a lone light": (
        "gim_symbol",
        SYMBOL,
        "if symbol.row_id == SHRINE:\n        _con",
        "if True:\n        _con",
    ),
    "no masks": ("gim_symbol", SYMBOL, "    symbol.body.masks = [-1, -1]\n", ""),
    "a lone light has no radius": ("gim_symbol", SYMBOL, "    symbol.body.radius = ONE\n", ""),
    "21 frames ahead": ("gim_symbol", SYMBOL, "HEAD_START = 20", "HEAD_START = 21"),
    "a new fire waits": (
        "gim_symbol",
        SYMBOL,
        "_light_fire(symbol, engine)\n        _burn_all(symbol, engine, draw=False)",
        "_burn_all(symbol, engine, draw=False)\n        _light_fire(symbol, engine)",
    ),
}

IN_THE_FRAMES = {
    "a draw with no slot": ("gim_symbol", SYMBOL, "if fire is None:\n", "if fire is None:\n        engine.genrand()\n"),
    "fires age out of view": (
        "gim_symbol",
        SYMBOL,
        "        _draw_shrine(symbol, engine)\n",
        "        _draw_shrine(symbol, engine)\n    else:\n        _burn_all(symbol, engine, draw=False)\n",
    ),
    "fires on even counts": ("gim_symbol", SYMBOL, "symbol.count % 2 == 1", "symbol.count % 2 == 0"),
    "the fade stops at 0": ("gim_symbol", SYMBOL, "return BRIGHTEST  #", "return 0  #"),
    "the fade wraps": ("gim_symbol", SYMBOL, "return BRIGHTEST  #", "return 253  #"),
    "the fade uses the old stage": (
        "gim_symbol",
        SYMBOL,
        "    effect = fire.effect\n",
        "    effect, old = fire.effect, fire.stage\n",
        "_fade(part, fire.stage)",
        "_fade(part, old)",
    ),
    "the turning frame rises quickly": ("gim_symbol", SYMBOL, "RISE[fire.stage]", "RISE[fire.stage or fire.done]"),
    "no spark on the last frame": (
        "gim_symbol",
        SYMBOL,
        "        _cast_frame(symbol, engine)\n        _light_fire",
        "        _cast_frame(symbol, engine)\n    if symbol.act == CASTING and symbol.count:\n        _light_fire",
    ),
    "any affect opens": ("gim_symbol", SYMBOL, "symbol.affect_type == OPENED", "True"),
    "a spent shrine glows": ("gim_symbol", SYMBOL, "if symbol.act != SPENT:", "if True:"),
    "a spent light does not": (
        "gim_symbol",
        SYMBOL,
        "    _glow(symbol, engine)\n    if symbol.act == SPENT:\n        return 1\n",
        "    if symbol.act == SPENT:\n        return 1\n    _glow(symbol, engine)\n",
    ),
    "Python's sine": (
        "gim_symbol",
        VECTORS,
        "sin, cos = sin_cos(angle)",
        "sin, cos = EeFloat(math.sin(angle)), EeFloat(math.cos(angle))",
    ),
    "turns in the other order": ("gim_symbol", SYMBOL, 'in "xyz"', 'in "zyx"'),
    "no wrap": ("gim_symbol", SYMBOL, "engine.from_player(engine.to_player(pos))", "pos"),
}

MISTAKES = {
    **IN_THE_GENERATORS,
    **IN_THE_FOOD,
    **IN_THE_SPECIAL_OBJECTS,
    **IN_THE_CIRCLES,
    **IN_THE_ENTRANCES,
    **IN_THE_CONSTRUCTOR,
    **IN_THE_FRAMES,
}
