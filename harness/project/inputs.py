"""Lists what a case's verdict depends on within its project: modules, and whatever those have read."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from ..declare.case import Case
from ..support import reads
from ..support.reads import Read
from .changers import changers_among
from .project import SETTINGS, Project


class ProjectInputs:
    """The inputs of the cases of a project that was loaded with `follows_reads`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._sources = project.sources
        self._modules_from = cache(self._find_modules_from)
        self._digest_of = cache(lambda file: reads.digest_of_bytes(self._sources.read(file)))
        self.digest = cache(reads.digest)
        """Returns the digest that an input had when it was first asked for."""

    def modules_of(self, case: Case) -> list[str]:
        """Return the files of the modules that a case can run, or that change one of those as they are imported."""
        return self._modules_from(self._project.homes[case.name])

    def _find_modules_from(self, home: str) -> list[str]:
        modules = self._sources.closure([home])
        if any(map(self._sources.imports_by_computed_name, modules)):
            # Other cases are as unlikely to be imported in that way as they are to be named.
            unknown = set(self._sources.all_files) - set(self._project.homes.values())
            modules = self._sources.closure([*modules, *sorted(unknown)])
        return self._sources.closure([*modules, *(file for module in modules for file in self._changers[module])])

    def of(self, case: Case) -> dict[str, str]:
        """Return the digest of each input that is known before the case runs, by its key."""
        modules = self.modules_of(case)
        inputs = {reads.FILE + file: self._digest_of(file) for file in modules}
        add_reads(inputs, modules, self._read_by)
        keys = [reads.FILE + str(self._project.root / SETTINGS)]
        if case.state:
            state = os.path.abspath(case.state.path)
            keys.append(reads.FILE + state)
            if os.path.isdir(state):
                keys += [reads.FOLDER + state, *(reads.FILE + os.path.join(state, name) for name in os.listdir(state))]
        if case.folder:
            kept_worlds = case.folder / "worlds" / case.name
            keys += [reads.FOLDER + str(kept_worlds), *(reads.FILE + str(file) for file in kept_worlds.glob("*.json"))]
        for key in keys:
            reads.add_input(inputs, key, self.digest(key))
        return inputs

    @cached_property
    def _read_by(self) -> dict[str, list[Read]]:
        return by_reader(self._project.reads.all)

    @cached_property
    def _changers(self) -> defaultdict[str, list[str]]:
        return changers_among(self._sources, self._sources.closure(self._project.loaded_files))


def by_reader(all_reads: Iterable[Read]) -> dict[str, list[Read]]:
    """Sort reads by the module that has made them."""
    found = defaultdict(list)
    for read in all_reads:
        found[read.reader].append(read)
    return dict(found)


def add_reads(inputs: dict[str, str], modules: Iterable[str], read_by: dict[str, list[Read]]) -> None:
    """Add to some inputs all that these modules have read."""
    for module in modules:
        for read in read_by.get(module, ()):
            reads.add_input(inputs, read.key, read.digest)
