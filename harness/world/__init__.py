"""Layouts, and the worlds that are generated from them."""
