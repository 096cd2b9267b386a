"""The 32-bit x86 CPU. Unicorn runs its integer and vector code, and Python runs its float unit, the x87."""
