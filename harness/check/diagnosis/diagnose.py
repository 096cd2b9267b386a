"""The way in: it gives a finding the line that is most likely at fault, whatever kind of port there is."""

from __future__ import annotations

from ...sides.native.side import NativeSide
from ...sides.python import PythonSide
from ...sides.rebuilt import RebuiltSide
from ...sides.watchdog import NeverEnded
from .compiled_port import diagnose_native, diagnose_rebuilt
from .inquiry import Inquiry
from .python_port import diagnose_python

__all__ = ["Inquiry", "diagnose"]


def diagnose(inquiry: Inquiry) -> None:
    """Set the finding's `port_line`, `source` and `diagnosis`, as far as any line is known."""
    try:
        _diagnose(inquiry)
    except (Exception, NeverEnded) as error:
        # Edited code can upset the case's own in any way, and the mismatch must be reported all the same.
        inquiry.give_up(f"the study of the port ended early, with {type(error).__name__}: {error!s:.200}")


def _diagnose(inquiry: Inquiry) -> None:
    port = inquiry.comparison.port
    if isinstance(port, PythonSide):
        diagnose_python(inquiry, port)
    elif isinstance(port, RebuiltSide):
        diagnose_rebuilt(inquiry, port)
    elif isinstance(port, NativeSide):
        diagnose_native(inquiry, port)
