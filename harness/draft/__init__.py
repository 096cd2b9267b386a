"""Writes a new project (`scaffold`), and drafts a case for a routine (`new`).

A draft is made in three steps. A `Survey` runs the routine as a sweep does, and narrows its worlds until the routine
returns in all of them. A `Study` makes a `Model` of what those runs read, write and return. A `Draft` then writes that
down as a typed case and an empty port.
"""
