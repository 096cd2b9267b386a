"""The emulated machines, behind one interface: `base.Machine`. `create.create_machine` makes one for a platform.

There are two engines, `direct` and `shadow`, and a folder for each CPU. The facts about a machine that can be had
without loading Unicorn are in `platforms`.
"""
