"""What is learnt about a case from all its worlds together, as opposed to from any one of them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..result import Branches, Exempt, Finding, Line, Searched


@dataclass
class Evidence:
    """Its fields go into the `CaseResult` keys of the same names."""

    branches: Branches
    exemptions: list[Exempt]
    listing: list[Line] = field(default_factory=list)
    image_reads: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Those about worlds that the case does not generate, and which are therefore not in the totals."""
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    search: Searched | None = None
    is_proof: bool = False
    """Whether the search left no path on which the sides could differ. The other checks may still object."""
