"""The Legend of Zelda: Breath of the Wild (Switch, 1.5.0)."""
