"""The reporters. Each one draws the same `Results` in its own form, and decides nothing."""
