"""Reads layouts from C headers, with the sizes and alignments of the game's own compiler.

The files are preprocessed into tokens (`preprocess`), cut into statements (`splitter`) and parsed (`statements`).
`scope` works out each type when it is asked for. `classes` turns a type into Struct classes, and `module` into source.
"""
