"""Names a routine's generators, and the compiler's own helpers that it uses."""

from __future__ import annotations

from dataclasses import dataclass

from .study import Study


@dataclass(frozen=True)
class Generator:
    """A random number generator that the routine calls, and that the draft hooks with `@drawn`."""

    where: str | int
    """Its symbol, or else its address."""
    name: str
    """What its hook is called in Python."""
    evidence: str
    """Why it seems to be a generator."""
    parameters: tuple[str, ...]
    options: tuple[str, ...]
    """The further keyword arguments of its decorator."""


def own_generator_evidence(study: Study) -> str:
    """Return why the routine seems to be a generator, or to have one inlined. If it does not, return ""."""
    return next((sign.evidence for sign in study.generator_signs if study.planner.is_own(sign.site)), "")


def helpers(study: Study) -> list[str | int]:
    """Return the helpers that the routine calls. What those call in turn is covered with them."""
    return [study.program.name_for(entry) or entry for entry in sorted(study.planner.helpers)]
