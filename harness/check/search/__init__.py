"""The search for the rare worlds that random seeds miss."""
