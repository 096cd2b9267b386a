"""Tells whether two processes, or two shards, have the same builds before them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..declare.builds import Builds


def digest_of(paths: Iterable[Path]) -> str:
    """Return text that changes with the contents of these files, and not with where they are."""
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


@lru_cache(maxsize=1)
def fingerprint_of(builds: Builds) -> str:
    """Return text that changes with any file of the builds."""
    return digest_of(builds.inputs.files())
