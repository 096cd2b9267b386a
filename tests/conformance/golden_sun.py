"""Golden Sun's vectors, which were measured on the USA release's code.

Each check is named after its file. It turns a row's inputs into a world of one case, and yields what the port and then
the stand-in made of it, in the form of the row's outputs.
"""

import re
from zlib import crc32

from cases.golden_sun.effect_slots import CALLBACK, LAST_CALLBACK
from cases.golden_sun.scene import SCENE_EVENTS, SCENE_INIT, SCENE_PLACEMENTS
from port.scene import PRIORITY

from .rows import each_row, memory, outcomes, under

OVERLAY = {"scene_init": SCENE_INIT, "scene_placements": SCENE_PLACEMENTS, "scene_events": SCENE_EVENTS}
ACTOR_SIZE, SPRITE_SIZE = 0x70, 0x40
SPRITE_POINTER = slice(0x50, 0x54)
LIVE_SPRITES = 0x02038000
"""Where the vectors' worlds had them. Ours are elsewhere, so pointers are put back before a CRC is taken."""


def pattern(first, size):
    """Return the bytes with which the vectors filled a struct."""
    return bytes((first + 7 * n) & 255 for n in range(size))


def written(name, *arguments):
    """Return a call as the vectors write it."""
    return f"{name}({','.join(map(str, arguments))})"


def numbers(event, *left_out):
    """Return a call's own arguments, without pointers."""
    own = {name: value for name, value in event.arguments.items() if name.isidentifier() and name not in left_out}
    return [value for value in own.values() if isinstance(value, int)]


def index(pointer):
    """Return the index of the element that a pointer leads to. A pointer to the first is named after the array."""
    found = re.search(r"\[(\d+)\]", pointer)
    return int(found[1]) if found else 0


def rows_under(path, rows):
    """Return the named values for an array of structs."""
    return {f"{path}[{n}].{key}": value for n, row in enumerate(rows) for key, value in row.items()}


def only(given, *keys):
    return {key: given[key] for key in keys}


def random16(given):
    for side in range(2):
        state = given["rng_state"]
        draws = []
        for _ in range(given["count"]):
            outcome = outcomes("random16", {"rng.state": state})[side]
            state = outcome["rng.state"]
            draws.append(outcome.result)
        yield {"draws": draws, "rng_state": state}


def select_enemy_group(given):
    row = given["stale_row"] or given["zone_row"]
    values = {
        **only(given, "zone", "steps", "flags"),
        **under("game", only(given, "party_order", "cloaked", "avoid_distance", "encounter_steps", "battle_music")),
        **under("work", only(given, "bias", "threshold")),
        **under(f"zones[{given['zone']}]", given["zone_row"]),
        **({"stale_row": "new", **under("stale_row", row)} if given["stale_row"] else {}),
        **{f"units[{n}].level": level for n, level in enumerate(given["unit_levels"])},
        "units[5].experience": given["unit5_experience"],
        "rng.state": given["rng_state"],
        "music": given["music_table"],
        "work": "new",
    }
    # The slot shows only through its group, so run again with groups that tell the slots apart.
    used = "stale_row" if given["stale_row"] else f"zones[{given['zone']}]"
    marked = values | {f"{used}.groups": list(range(1, 9))}
    for side, told in zip(outcomes("select_enemy_group", values), outcomes("select_enemy_group", marked), strict=True):
        yield {
            "result": side.result,
            "slot": told.result - 1 if told.result else None,
            "draws": side.draws,
            "rng_state": side["rng.state"],
            "bias": side["work.bias"],
            "encounter_steps": side["game.encounter_steps"],
            "battle_music": side["game.battle_music"],
        }


def scene_zones(given):
    values = {
        **only(given, "use_rules", "flags"),
        **under("game", only(given, "scene", "entrance", "encounter_steps")),
        **under("work", only(given, "bias", "threshold")),
        **rows_under("scene_rules", [*given["rules"], {"scene": -1}]),
        "backdrops": given["backdrop_table"],
        "work": "new",
    }
    for side in outcomes("scene_zones", values):
        work, game = side.after.work, side.after.game
        yield {
            "zones": list(work.zones),
            "bias": work.bias,
            "threshold": work.threshold,
            "encounter_steps": game.encounter_steps,
            "backdrop": game.backdrop,
        }


def world_map_zone(given):
    values = only(given, "kind", "behavior", "flags") | rows_under("map_rules", [*given["rules"], {"kind": -1}])
    for side in outcomes("world_map_zone", values):
        yield {"result": side.result, "backdrop": side["game.backdrop"]}


def count_requests(given):
    for side in outcomes("count_requests", {"work": "new", **under("work.requests", given)}):
        yield {"result": side.result}


def _step(step):
    values = {f"requests.{key}" if key in PRIORITY else key: value for key, value in step.items()}
    return values | {"sets_counts": int("fallen_count" in step)}


def _scene_call(event):
    """After a scripted call, the vectors have one number for `busy` and two flags."""
    text = written(event.name, *numbers(event, "placements"))
    if "sees[0]" not in event.arguments:
        return text
    busy, handling, in_menu = (event.arguments[f"sees[{n}]"] for n in range(3))
    return f"{text}@{busy + 2 * handling + 4 * in_menu}"


def run_scene(given):
    leader = given["game"].get("leader", 0)
    values = {
        **dict.fromkeys(("actor", "display", "work"), "new"),
        **only(given, "flags", "debug", "keys", "fallen", "bias"),
        **under("game", given["game"]),
        **under("actor", given["actor"]),
        **under(f"units[{leader}]", given["unit"]),
        **under("answers", given["returns"]),
        **under("overlay", OVERLAY),
        **rows_under("script", map(_step, given["script"])),
        "script.length": len(given["script"]),
        "tile_blocks": [0xFF] * given["free_blocks"],
        "still_frames": 255,
    }
    for side in outcomes("run_scene", values):
        after = side.after
        unit, requests = after.units[leader], after.work.requests
        yield {
            "result": side.result,
            "calls": [_scene_call(event) for event in side.events],
            "requests": {kind: getattr(requests, kind) for kind in PRIORITY if getattr(requests, kind)},
            "game": {path[5:]: value for path, value in side.changes.items() if path.startswith("game.")},
            "flags": list(after.flags),
            "bias": after.work.bias,
            "unit": [unit.hp, unit.hp_gauge, unit.pp_gauge],
        }


def _new_actors(path, slots):
    return {f"{path}[{slot}]{part}": "new" for slot in slots for part in ("", ".sprite")}


def _fill_actor(actor, fill, kind):
    sprite = actor.sprite
    memory(actor)[:] = pattern(fill, ACTOR_SIZE)
    actor.sprite, actor.kind = sprite, kind


def _as_measured(actor, slot, live):
    assert actor.sprite is live
    data = bytearray(memory(actor))
    data[SPRITE_POINTER] = (LIVE_SPRITES + SPRITE_SIZE * slot).to_bytes(4, "little")
    return data


def snapshot(given):
    def prepare(world):
        memory(world.saved)[:] = b"\xee" * 0xE80
        for slot, fill, kind, sprite_fill in given["actors"]:
            _fill_actor(world.work.actors[slot], fill, kind)
            memory(world.work.actors[slot].sprite)[:] = pattern(sprite_fill, SPRITE_SIZE)

    values = {"work": "new", "work.mode": given["mode"]} | _new_actors("work.actors", [a[0] for a in given["actors"]])
    for side in outcomes("snapshot_actors", values, prepare):
        after = side.after
        for actor, slot in zip(after.saved.actors, after.saved.slots, strict=True):
            if slot != 0xFF:
                memory(actor)[:] = _as_measured(actor, slot, after.work.actors[slot].sprite)
        arrays = ("slots", "animations", "sprite_flags", "priorities")
        yield {name: bytes(getattr(after.saved, name)).hex() for name in arrays} | {
            "block_crc32": crc32(memory(after.saved))
        }


def _restore_call(event):
    held = "saved" if event.arguments["actor.sprite"].startswith("&saved") else "live"
    return f"{written(event.name, index(event.arguments['actor']), *numbers(event))}@{held}"


def restore(given):
    saved, live = given["saved"], given["live"]

    def prepare(world):
        for n, (_, fill, *_) in enumerate(saved):
            _fill_actor(world.saved.actors[n], fill, 1)
        for slot, fill, sprite_fill in live:
            _fill_actor(world.work.actors[slot], fill, 1)
            memory(world.work.actors[slot].sprite)[:] = pattern(sprite_fill, SPRITE_SIZE)

    columns = {"animations": 2, "sprite_flags": 3, "priorities": 4}
    values = {
        **dict.fromkeys(("work", "work.camera", "view", "view.focus"), "new"),
        **_new_actors("work.actors", [row[0] for row in live]),
        **{f"saved.actors[{n}].sprite": "new" for n in range(len(saved))},
        **{f"saved.{name}": [row[column] for row in saved] for name, column in columns.items()},
        "saved.slots": [*(row[0] for row in saved), 0xFF][:32],
        "leader": given["leader"],
    }
    for side in outcomes("restore_actors", values, prepare):
        after = side.after
        actors = []
        assert not any(path.endswith(".sprite") for path in side.changes)
        for slot, _, _ in live:
            actor = after.work.actors[slot]
            sprite = memory(actor.sprite)
            actors.append([slot, crc32(_as_measured(actor, slot, actor.sprite)), sprite[9], sprite[0x15]])
        yield {
            "calls": [_restore_call(event) for event in side.events],
            "actors": actors,
            "camera": [after.work.camera.y, after.work.camera.ground, after.view.focus.y],
        }


def _map_call(event):
    if event.name != "add_sprite":
        return written(event.name, *numbers(event, "window"))
    seen = {name.removeprefix("entry."): value for name, value in event.arguments.items()}
    attributes = seen["y"] | seen["blend_mode"] << 10, seen["x"] | seen["matrix"] << 9, seen["tile"]
    return written(event.name, index(seen["entry"]), seen["depth"], *attributes)


def world_map_markers(given):
    values = {
        **only(given, "leader", "flags", "frame", "keys", "polar_step", "text_width"),
        **under("answers", given["returns"]),
        **under("screen", only(given, "speed", "shown")),
        **dict(zip(("screen.cursor_x", "screen.cursor_y"), given["cursor"], strict=True)),
        **rows_under("places", [{"word": word, "name": name} for word, name in [*given["places"], (-1, 0)]]),
        "tile_cache[0].offset": given["tile_base"] << 5,
        f"angles[{given['keys'] >> 4 & 15}]": given["angle"],
        f"blends[{given['frame'] >> 1 & 31}]": given["blend"],
        "queued": given["queue_count"],
        "work": "new",
    }
    for slot, x, z in given["actors"]:
        values |= {f"work.actors[{slot}]": "new", f"work.actors[{slot}].x": x, f"work.actors[{slot}].z": z}
    for side in outcomes("world_map_markers", values):
        after = side.after
        yield {
            "calls": [_map_call(event) for event in side.events],
            "cursor": [after.screen.cursor_x, after.screen.cursor_y],
            "speed": after.screen.speed,
            "shown": after.screen.shown,
            "queued": [list(record) for record in after.queue[given["queue_count"] : after.queued]],
        }


def _psynergy_call(event):
    if event.name != "run_action":
        return written(event.name, *numbers(event))
    return written(event.name, index(event.arguments["event"]) if event.arguments["event"] else -1, *numbers(event))


def use_psynergy(given):
    values = {
        **only(given, "command", "flags"),
        **dict.fromkeys(("record", "work"), "new"),
        **under("record", only(given, "kind", "cost")),
        **under("answers", given["returns"]),
        **{f"units[{n}].pp": given["pp"] for n in range(8)},
        **dict(zip(("game.retreat_scene", "game.retreat_entrance"), given["retreat"], strict=True)),
        "game.leader": given["leader"],
        "work.mode": given["mode"],
        "action_clears": [sum(1 << flag - 320 for flag in set(cleared)) for cleared in given["action_clears"]],
    }
    for n, options in enumerate(given["events"]):
        if options is not None:
            values |= {f"events[{n}]": "new", f"events[{n}].options": options}
    for side in outcomes("use_psynergy", values):
        yield {
            "result": side.result,
            "calls": [_psynergy_call(event) for event in side.events if event.name != "ability_record"],
            "flags": list(side.after.flags),
            "exit": side["work.exit"],
            "destination": [side["game.scene"], side["game.entrance"]],
        }


def psynergy_dispatch(given):
    values = {
        **dict.fromkeys(("work", "effect", "effect.target_actor"), "new"),
        **under("effect", only(given, "kind", "caster", "target", "enabled")),
        **under("game", only(given, "leader", "paused_actor")),
        **under("answers", given["returns"]),
        "work.reveal_active": given["reveal_active"],
        "effect.target_actor.frozen": given["target_frozen"],
    }
    for side in outcomes(f"psynergy_{given['entry']}", values):
        yield {
            "calls": [_psynergy_call(event) for event in side.events],
            "paused_actor": side["game.paused_actor"],
            "enabled": side["effect.enabled"],
            "target_frozen": side["effect.target_actor.frozen"],
        }


def _init_slot(given):
    def prepare(world):
        memory(world.slot)[:] = b"\xee" * 0x48
        memory(world.sprite)[:] = pattern(given["sprite_fill"], SPRITE_SIZE)

    values = only(given, "kind", "x", "z") | {"slot": "new", "sprite": "new", "rng.state": given["rng_state"]}
    for side in outcomes("init_effect_slot", values, prepare):
        after = side.after
        assert after.slot.sprite is after.sprite
        yield {
            "calls": [written(event.name, *numbers(event)) for event in side.events if not event.is_draw],
            "slot": (LIVE_SPRITES.to_bytes(4, "little") + memory(after.slot)[4:]).hex(),
            "sprite": [memory(after.sprite)[9], after.sprite.flags],
            "draws": side.draws,
            "rng_state": after.rng.state,
        }


def _update_slots(given):
    callbacks = (0, CALLBACK, LAST_CALLBACK)
    values = {"effect": "new"}
    for n, active, age, delay, bits, callback in given["slots"]:
        slot = {"active": active, "age": age, "delay": delay, "moves": bits & 1, "drawn": bits >> 1}
        values |= under(f"effect.slots[{n}]", slot | {"callback": callbacks[callback]})
    names = {"callback": "callback", "last_callback": "callback", "move_slot": "move", "draw_slot": "draw"}
    for side in outcomes("update_effect_slots", values):
        slots = side.after.effect.slots
        yield {
            "calls": [written(names[event.name], index(event.arguments["slot"])) for event in side.events],
            "slots": [[n, slots[n].active, slots[n].age, slots[n].delay] for n, *_ in given["slots"]],
        }


def effect_slots(given):
    return _init_slot(given) if given["entry"] == "init" else _update_slots(given)


CHECKS = (random16, select_enemy_group, scene_zones, world_map_zone, count_requests, run_scene, snapshot, restore)
CHECKS += (world_map_markers, use_psynergy, psynergy_dispatch, effect_slots)
CHECKERS = {f"golden-sun/{check.__name__}.jsonl": each_row(check) for check in CHECKS}
