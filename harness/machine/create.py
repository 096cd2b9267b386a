"""Makes the machine that a platform names."""

from importlib import import_module

from ..platforms.base import Platform
from .base import Machine, Setup


def create_machine(platform: Platform, setup: Setup) -> Machine:
    """Make a machine, which the caller is to close. Raise MemoryError if the process has no room for it.

    Its module is imported only now, because loading Unicorn is slow.
    """
    module, name = platform.implementation.split(":")
    machine: Machine = getattr(import_module(module, __package__), name)(platform, setup)
    return machine
