"""The arm and aarch64 machines, which run user code of Linux, Android and the Switch on the direct engine.

`conditions` and `jumps` hold what the GBA's older ARM has in common with them.
"""
