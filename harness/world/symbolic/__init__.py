"""Symbolic worlds, whose bytes are formulas of variables. The solver's search runs both sides on them.

`worlds` is the way in. It makes a world again by *plans* (`plans`, `generation`), which take the same choices as the
ordinary steps do (`script`) and note the *source* of each byte (`sources`). A number with a plain range is a variable
with a *domain* (`domains`). The user's `aim` runs on symbolic choices (`picks`). A choice that changes the world's
shape is a *guard* on the bytes that depend on it (`guards`).

A side runs on a `SymbolicMemory` (`memory`, `layers`, `changes`), which a port reaches through views (`views`,
`struct_views`, `blocks`, `access`, `values`, `strings`). Nothing outside this package imports it unless it searches.
"""
