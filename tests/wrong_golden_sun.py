"""Plausible slips in Golden Sun's field ports. Under each case and its port: old text, new text, and so on."""

ALLOWS = "flag == ANY or (flag & 0xFFF) not in flags"
SUM = "sum(int(getattr(requests, kind)) for kind in PRIORITY) + requests.descriptor"
ANY_NONZERO = "int(any(getattr(requests, kind) for kind in PRIORITY))"
HANDLE = "        self.handlers[kind](value)\n"
ZERO = "        setattr(self.requests, kind, 0)"
PENDING = "while count_requests(self.requests):"
OVERWRITE = "        actor.overwrite(saved.actors[n])\n"
REINSTALL = "        actor.sprite = live\n"
PAUSE = "effects.halt_on(target)\n    effects.pause(target)"

MISTAKES = {
    ("scene_zones", "zones"): {
        "the flag's sense is inverted": (ALLOWS, ALLOWS.replace("not in", "in")),
        "the flag is ignored": (ALLOWS, "True"),
        "the last match wins": (
            "    game = scene.game\n",
            "    game, last = scene.game, None\n",
            "return rule\n    return None",
            "last = rule\n    return last",
        ),
        "ground0 is ignored": ("if rule and rule.ground0:", "if False:"),
        "ground0 shifts all grounds": ("zones[:2] = zones[1], 0", "zones = [*zones[1:], 0]"),
    },
    ("world_map_zone", "zones"): {
        "any behavior is not allowed": ("rule.behavior in (ANY, behavior)", "rule.behavior == behavior"),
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
        "the sum must be positive": (PENDING, "while count_requests(self.requests) > 0:"),
        "examine does not zero menu": ("s16(cell)\n            requests.menu = 0", "s16(cell)"),
        "exit is tested without the sum": (PENDING, "while self.requests.exit or count_requests(self.requests):"),
    },
    ("snapshot_actors", "actors"): {
        "one terminator": ("[END] * (CAPACITY - count)", "[END, *saved.slots[count + 1 :]][: CAPACITY - count]"),
        "the kind is masked with 15": ("actor.kind == WITH_SPRITE", "actor.kind & 15 == WITH_SPRITE"),
        "the mode is ignored": ("work.mode == WORLD_MAP", "False"),
        "a capacity of 31": ("count == CAPACITY", "count == 31"),
        "67 slots": ("SLOTS = 66", "SLOTS = 67"),
    },
    ("restore_actors", "actors"): {
        "the pointer is reinstalled early": (OVERWRITE, OVERWRITE + REINSTALL),
        "the pointer is never reinstalled": (REINSTALL, ""),
        "one priority byte": (" = live.shadow_priority", ""),
        "animation 0 is applied": ("if saved.animations[n]:", "if True:"),
        "an empty slot ends the list": ("is None:\n            continue", "is None:\n            return"),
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
        "the projection floors": ("div(z * SCREEN_HEIGHT, MAP_SIZE)", "z * SCREEN_HEIGHT // MAP_SIZE"),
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
            "    engine.stop_leader()\n    was = field.game.scene, field.game.entrance\n",
            "work.exit = 0",
            "work.exit, field.game.scene, field.game.entrance = 0, *was",
        ),
    },
    ("psynergy_untargeted", "psynergy_effects"): {
        "Halt's order": (PAUSE, "effects.pause(target)\n    effects.halt_on(target)"),
    },
    ("psynergy_targeted", "psynergy_effects"): {
        "enabled is zeroed for valid kinds only": (
            "effect.enabled = 0",
            "effect.enabled *= not 1 <= effect.kind <= 16",
        ),
        "Mind Read always freezes": ("if effect.target != game.paused_actor:", "if True:"),
    },
    ("psynergy_finish", "psynergy_effects"): {
        "a paused target thaws": ("if field.effect.target != field.game.paused_actor:", "if True:"),
    },
    ("psynergy_expire", "psynergy_effects"): {"Avoid never ends": ("effects.end_avoid()", "pass")},
    ("init_effect_slot", "effect_slots"): {"the slot is not cleared": ("    slot.clear()\n", "")},
    ("update_effect_slots", "effect_slots"): {
        "only a positive delay counts": ("if slot.delay:", "if slot.delay > 0:"),
        "no second test of active": ("if not slot.active:  #", "if False:  #"),
    },
}
