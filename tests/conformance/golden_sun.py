"""Golden Sun's vectors, which were measured on the USA release's code."""

from .rows import each_row, outcomes, under


def random16(given):
    for side in range(2):
        state, draws = given["rng_state"], []
        for _ in range(given["count"]):
            outcome = outcomes("random16", {"rng.state": state})[side]
            state, draws = outcome["rng.state"], [*draws, outcome.result]
        yield {"draws": draws, "rng_state": state}


def select_enemy_group(given):
    row = given["stale_row"] or given["zone_row"]
    values = {
        **{key: given[key] for key in ("zone", "steps", "flags")},
        **under(
            "game",
            {
                key: given[key]
                for key in ("party_order", "cloaked", "avoid_distance", "encounter_steps", "battle_music")
            },
        ),
        **under("work", {key: given[key] for key in ("bias", "threshold")}),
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


CHECKERS = {f"golden-sun/{check.__name__}.jsonl": each_row(check) for check in (random16, select_enemy_group)}
