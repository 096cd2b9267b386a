"""Loads a project: a folder with `cases/`, `port/` and perhaps a settings file."""

from ..support.user_code import examples
from .project import SETTINGS, Project
from .sources import PACKAGES

__all__ = ["PACKAGES", "SETTINGS", "Project", "examples"]
