"""The sweep: it checks each function of a rebuilt program against the original, with no case to say how.

`subject.FunctionSubject` is the way in for one pair of functions. Nothing declares their world, so it is made on
demand: a short `study` learns which inputs are pointers, and every other byte is a function of the seed and its place.
"""
