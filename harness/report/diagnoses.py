"""The wording of a finding's faulty line and its fix, which every reporter shares."""

from __future__ import annotations

from ..result import Diagnosis, Finding, Fix, Suspect
from .words import plural

ONLY_SURFACED = "this is only where the difference surfaced, and the fault may lie in anything that ran before it"


def line_text(finding: Finding) -> str:
    """Return what the finding's line says, or "" if its file could not be read."""
    if "source" not in finding:
        return ""
    source = finding["source"]
    return source["lines"][source["marked"] - source["first"]].strip()


def fix(found: Fix) -> str:
    """Say what a fix is, and on exactly how many worlds it was tried."""
    count = found["worlds"]
    worlds = "the 1 world" if count == 1 else f"all {count:,} worlds"
    if found["untried"]:
        return f"{found['change']} makes {worlds} that it was tried on agree, of {count + found['untried']:,}"
    return f"{found['change']} makes {worlds} agree"


def further_checks(found: Fix) -> str:
    """Say what a fix was tried on besides the seeds or rows. This is empty if there was nothing else."""
    parts = []
    if found["others"]:
        parts.append(plural(found["others"], "shrunk, saved or searched world"))
    if found["searched"]:
        parts.append(f"{plural(found['searched'], 'world')} that a short search then made")
    return f"It also holds in {', and in '.join(parts)}." if parts else ""


def reasons(finding: Finding) -> list[str]:
    """List why the finding's line is named."""
    diagnosis = finding["diagnosis"]
    if diagnosis["basis"] == "surface":
        return [ONLY_SURFACED, *diagnosis["reasons"]]
    found = list(diagnosis["reasons"])
    if diagnosis["basis"] == "evidence" and not found:
        found.append("little singles this line out: it runs in every failing world that was studied")
    if diagnosis["surfaced"] not in ("", finding["port_line"]):
        found.append(f"the difference surfaced at {diagnosis['surfaced']}")
    return found


def values(diagnosis: Diagnosis) -> list[str]:
    """List the values on the line."""
    return [f"{expression} = {value}" for expression, value in diagnosis["values"]]


def suspect(other: Suspect) -> str:
    """Describe another line that may be at fault."""
    if "change" in other:
        return f"{other['line']}, where {other['change']} also mends the first few worlds"
    return f"{other['line']}  {other['text']}".rstrip()
