"""Plausible slips in Golden Sun's field ports. Under each case and its port: old text, new text, and so on."""

ALLOWS = "flag == ANY or flag & 0xFFF not in field.flags"
SUM = "sum(int(getattr(requests, kind)) for kind in PRIORITY) + requests.descriptor"
ANY_NONZERO = "int(any(getattr(requests, kind) for kind in PRIORITY))"
HANDLE = '                if kind != "exit":\n'
ZERO = "                setattr(requests, kind, 0)"
OVERWRITE = "        engine.overwrite(actor, saved.actors[n])\n"
REINSTALL = "        actor.sprite = live\n"
PAUSE = "engine.halt_on(target)\n            engine.pause(target)"

MISTAKES = {
    ("scene_zones", "zones"): {
        "the flag's sense is inverted": (ALLOWS, ALLOWS.replace("not in", "in")),
        "the flag is ignored": (ALLOWS, "True"),
        "the last match wins": ("next(fitting, None)", "[None, *fitting][-1]"),
        "ground0 is ignored": ("if rule and rule.ground0:", "if False:"),
        "ground0 shifts all grounds": ("zones[:2] = zones[1], 0", "zones = [*zones[1:], 0]"),
    },
    ("world_map_zone", "zones"): {
        "any behavior is not allowed": ("r.behavior in (ANY, behavior)", "r.behavior == behavior"),
    },
    ("count_requests", "scene"): {
        "unsigned fields": ("int(getattr(requests, kind))", "getattr(requests, kind) & 0xFFFF"),
        "the descriptor counts once": (" + requests.descriptor", ""),
        "the sum wraps at 16 bits": (SUM, f"s16({SUM})"),
        "any nonzero request": (SUM, ANY_NONZERO),
    },
    ("run_scene", "scene"): {
        "memory order is taken for priority": (
            "next(kind for kind in PRIORITY if",
            "next(kind for kind in 'action input exit menu examine start descriptor tile battle command item event'"
            ".split() if",
        ),
        "any nonzero request": (SUM, ANY_NONZERO),
        "zeroing before handling": (ZERO, "", HANDLE, f"{ZERO}\n{HANDLE}"),
        "two neighbours are swapped": ('"tile",\n    "command"', '"command",\n    "tile"'),
        "the sum must be positive": ("while count_requests(requests):", "while count_requests(requests) > 0:"),
        "examine does not zero menu": ("requests.tile, requests.menu = s16(cell), 0", "requests.tile = s16(cell)"),
        "exit is tested without the sum": (
            "while count_requests(requests):",
            "while requests.exit or count_requests(requests):",
        ),
    },
    ("snapshot_actors", "actors"): {
        "one terminator": (
            "[END] * (CAPACITY - len(present))",
            "[END, *saved.slots[len(present) + 1 :]][: 32 - len(present)]",
        ),
        "the kind is masked with 15": ("actor.kind == WITH_SPRITE", "actor.kind & 15 == WITH_SPRITE"),
        "the mode is ignored": ("work.mode == WORLD_MAP", "False"),
        "a capacity of 31": ("[:CAPACITY]", "[:31]"),
        "67 slots": ("66, 8, 32", "67, 8, 32"),
    },
    ("restore_actors", "actors"): {
        "the pointer is reinstalled early": (OVERWRITE, OVERWRITE + REINSTALL),
        "the pointer is never reinstalled": (REINSTALL, ""),
        "one priority byte": (" = live.shadow_priority", ""),
        "animation 0 is applied": ("if saved.animations[n]:", "if True:"),
        "an empty slot ends the list": ("            continue", "            return"),
    },
    ("world_map_markers", "world_map"): {
        "hidden places take entries": (
            "        if flag in state.flags and actor:\n",
            "        if slot and flag not in state.flags:\n            yield None\n"
            "        elif flag in state.flags and actor:\n",
            "        entry = screen.entries[used]\n        _put(entry, marker",
            "        if not marker:\n            used += 1\n            continue\n"
            "        entry = screen.entries[used]\n        _put(entry, marker",
        ),
        "the projection floors": ("div((actor.z >> 16) * 160, 4096)", "(actor.z >> 16) * 160 // 4096"),
        "a blinked-off leader is never nearest": (
            "if distance < best:",
            "if distance < best and (marker.slot or lit):",
        ),
        "a tie goes to the later": ("distance < best", "distance <= best"),
    },
    ("use_psynergy", "psynergy"): {
        "PP test <=": (".pp < cost", ".pp <= cost"),
        "Retreat's destination is undone": (
            "    engine.stop_leader()\n",
            "    engine.stop_leader()\n    was = game.scene, game.entrance\n",
            "work.exit = 0",
            "work.exit, game.scene, game.entrance = 0, *was",
        ),
    },
    ("psynergy_untargeted", "psynergy"): {
        "Halt's order": (PAUSE, "engine.pause(target)\n            engine.halt_on(target)"),
    },
    ("psynergy_targeted", "psynergy"): {
        "enabled is zeroed for valid kinds only": (
            "effect.enabled = 0",
            "effect.enabled *= not 1 <= effect.kind <= 16",
        ),
        "Mind Read always freezes": ("if effect.target != game.paused_actor:", "if True:"),
    },
    ("psynergy_finish", "psynergy"): {
        "a paused target thaws": ("if field.effect.target != field.game.paused_actor:", "if True:"),
    },
    ("psynergy_expire", "psynergy"): {"Avoid never ends": (', 16: "end_avoid"', "")},
    ("init_effect_slot", "effect_slots"): {"the slot is not cleared": ("    engine.clear(slot)\n", "")},
    ("update_effect_slots", "effect_slots"): {
        "only a positive delay counts": ("if slot.delay:", "if slot.delay > 0:"),
        "no second test of active": ("if not slot.active:  #", "if False:  #"),
    },
}
