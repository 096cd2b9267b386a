"""Fifteen plausible slips in the encounter port, each as old text and new text."""

BIAS = "div(draw() - draw() + draw() - draw(), 2)"
QUOTIENT = "div(1 << 30, distance) if distance else -1"
MISTAKES = {
    "the draw is the top 16 bits": ("rng.state >> 8", "rng.state >> 16"),
    "one exact division": ("s32(64 * quotient)", "s32(div(1 << 36, distance)) if distance else -64"),
    "bias signs in the wrong order": (BIAS, "div(draw() + draw() - draw() - draw(), 2)"),
    "bias halved with >>": (BIAS, "(draw() - draw() + draw() - draw()) >> 1"),
    "experience test >=": ("> GUEST_EXPERIENCE", ">= GUEST_EXPERIENCE"),
    "a 32-bit product": ("step * steps >> 16", "s32(step * steps) >> 16"),
    "the counter is reset on a battle": (
        "    field.work.bias = 0",
        "    field.game.encounter_steps = field.work.bias = 0",
    ),
    "the pick is a remainder": ("draw() * total >> 16", "draw() % total"),
    "weight boundary off by one": ("pick >= row.weights[slot]", "pick > row.weights[slot]"),
    "threshold test <=": ("< field.work.threshold", "<= field.work.threshold"),
    "the division floors": (QUOTIENT, "(1 << 30) // distance if distance else -1"),
    "a draw although the total is 0": ("    if not total:\n", "    if not total:\n        draw()\n"),
    "the party is taken from the flags": ("field.game.party_order[:size]", "[n for n in range(8) if n in field.flags]"),
    "division by zero gives 0": ("if distance else -1", "if distance else 0"),
    "the step is not wrapped": ("s32(64 * quotient)", "64 * quotient"),
}
