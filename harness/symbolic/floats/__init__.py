"""Floats in terms. A float is the integer that is its bit pattern, and each operation is a `Function` on those."""
