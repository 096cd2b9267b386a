"""A side turns a world into an observation: machine code, a port, or a recording. Any two compare."""
