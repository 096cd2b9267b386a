"""Cases, by game."""
