"""Layouts, and the worlds that are generated from them.

A *type* says how a value lies in bytes (`types`), and a *range* says which values a field may start with (`ranges`).
A `World` class is bound to a machine as a `BoundWorld` (`world`), which turns a seed's choices (`pick`) into the bytes
of one world, a `WorldImage` (`image`). A side loads that into its `WorldMemory` (`memory`), where a port reads and
writes it through *views* (`views`, `structs`). Files and reports hold a world as *named values* (`named_values`).
"""
