"""One file for each machine, which holds all the facts about it as data. `registry` finds them."""
