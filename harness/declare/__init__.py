"""What a user declares: games, cases, routines and parameters. It is plain data, which each side binds for itself."""
