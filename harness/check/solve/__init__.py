"""The search: it asks a solver for the worlds that random ones miss, and may end with a proof.

`search.Search` is the way in. It is imported only when a search begins, since it loads the solver and the lifter.
"""
