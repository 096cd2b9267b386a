"""The rules that bring terms to a normal form. `symbolic.terms` puts them together.

Every rule keeps the value for all values of the variables within their ranges. No rule is needed for a right answer:
each makes it likelier that a port and the original give the very same term, which spares the solver a proof.
"""
