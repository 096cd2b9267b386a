"""CPUs behind one interface, `base.Machine`. `platforms` describes them without loading Unicorn."""
