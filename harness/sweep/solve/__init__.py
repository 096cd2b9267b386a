"""The solver's search for a pair of functions. `search.search` is the way in, and is imported only when one begins."""
