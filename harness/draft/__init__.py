"""Writes a new project (`scaffold`), and drafts a case for a routine (`new`).

A draft is made in two steps. A `Study` runs the routine many times, and learns a `Model` of what it reads, writes and
returns. A `Draft` then writes that down as a typed case and an empty port.
"""
