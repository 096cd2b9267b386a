"""Connects one run of a project's cases with the ledger: which passes it may keep, and what it adds."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..check.callees.resting import rest_on_callees
from ..check.options import Options
from ..project import Project
from ..project.inputs import ProjectInputs, add_reads, by_reader
from ..result import CaseResult, Results
from ..sides.ports import is_library
from ..support import reads
from .cases import CaseSubject
from .job import Job
from .ledger import Basis, Entry, Freshness, Ledger, key_of
from .surroundings import harness_digest, reads_unseen

_FOUND_BY_THE_SEARCH = "found-"


class Keeper:
    """Notes what each job depends on. Make it before the jobs run, so that an edit meanwhile counts as a change."""

    def __init__(self, project: Project, jobs: Sequence[Job], reports: Path) -> None:
        self._project = project
        self._jobs = jobs
        self._reports = reports
        self._ledger = Ledger(reports)
        self._inputs = ProjectInputs(project)
        self._freshness = Freshness(project.root)
        self._bases = {job: self._basis(subject, job.options) for job, subject in self._case_jobs()}

    def _case_jobs(self) -> Iterator[tuple[Job, CaseSubject]]:
        return ((job, job.subject) for job in self._jobs if isinstance(job.subject, CaseSubject))

    def _basis(self, subject: CaseSubject, options: Options) -> Basis:
        """Return what a subject is known to depend on before it runs. Its paths are still whole."""
        case = self._project.cases[subject.name]
        inputs = self._inputs.of(case)
        if subject.against == "recording":
            self._add_file(inputs, subject.path)
        else:
            for read in self._project.program_reads[case.game, subject.path].all:
                reads.add_input(inputs, read.key, read.digest)
        if subject.port:
            version = self._add_file(inputs, subject.port)
            if is_library(subject.port) and reads_unseen(subject.port, version):
                inputs[reads.UNSEEN + "a native library that can read other files"] = ""
        settings = [options.worlds, options.first_seed, options.seconds, options.effort, options.shard, subject.floats]
        settings += [options.disassembly, *map(self._short_path, (subject.path, subject.port, Path.cwd()))]
        worlds = self._saved_worlds(subject)
        return Basis(options=json.dumps(settings), harness=harness_digest(), inputs=inputs, saved_worlds=worlds)

    def _add_file(self, inputs: dict[str, str], file: Path) -> str:
        key = reads.FILE + os.path.abspath(file)
        reads.add_input(inputs, key, self._inputs.digest(key))
        return inputs[key]

    def _short_path(self, path: Path | None) -> str | None:
        if path is None:
            return None
        return self._freshness.short(reads.FILE + os.path.abspath(path)).removeprefix(reads.FILE)

    def _saved_worlds(self, subject: CaseSubject) -> dict[str, str]:
        if subject.against == "recording":
            return {}
        saved = (self._reports / "worlds" / subject.name).glob("*.json")
        return {file.name: reads.digest(reads.FILE + str(file)) for file in saved}

    def files_of_each_case(self) -> dict[str, set[str]]:
        """Return the files that each case of the run depends on, as far as that is known without running it."""
        found: dict[str, set[str]] = {}
        for job, subject in self._case_jobs():
            entry = self._ledger.entry(_key(subject))
            keys = [*self._bases[job]["inputs"], *(entry["basis"]["inputs"] if entry else ())]
            names = (key.removeprefix(reads.FILE) for key in keys if key.startswith(reads.FILE))
            found.setdefault(subject.name, set()).update(os.path.join(self._project.root, name) for name in names)
        return found

    def keep_passes(self) -> None:
        """Give each job its earlier result if that was equal, and if nothing that it depended on has changed."""
        for job, subject in self._case_jobs():
            entry = self._ledger.entry(_key(subject))
            # A callee that runs again may come out otherwise. One that has gone leaves nothing to rest on.
            callees = {callee.subject.name for callee in job.callees if callee.result}
            is_founded = all(callee.result for callee in job.callees) and callees == set(subject.rests_on)
            if entry and is_founded and self._still_holds(entry, job) and (kept := self._ledger.passing_result(entry)):
                kept["fingerprint"] = subject.fingerprint
                if self._is_borne_out(kept, job):
                    job.keep(kept)

    def _still_holds(self, entry: Entry, job: Job) -> bool:
        then, now = entry["basis"], self._bases[job]
        if (then["options"], then["saved_worlds"]) != (now["options"], now["saved_worlds"]):
            return False
        is_known = all(then["inputs"].get(self._freshness.short(key)) == each for key, each in now["inputs"].items())
        return is_known and not self._freshness.change(then)

    @staticmethod
    def _is_borne_out(result: CaseResult, job: Job) -> bool:
        """The callees may have run again since, with other options, and must still have all that was borrowed."""
        callees = [callee.result for callee in job.callees if callee.result]
        check = result.copy()
        check["doubts"] = []
        rest_on_callees(check, callees)
        reached = {name for each in callees for name in each["branches"]["taken"]}
        return not check["doubts"] and reached.issuperset(result["branches"].get("borrowed", []))

    def store(self) -> None:
        """Put the results that the jobs have reached into the ledger. This may raise WriteError."""
        read_by = by_reader({read for job in self._jobs for read in job.reads})
        live_subjects = Counter(subject.name for _, subject in self._case_jobs() if subject.against != "recording")
        for job, subject in self._case_jobs():
            result = job.result
            if result is None or "kept" in result or (result["partial"] and not result["failing"]):
                continue
            basis = self._bases[job].copy()
            inputs = dict(basis["inputs"])
            add_reads(inputs, self._inputs.modules_of(self._project.cases[subject.name]), read_by)
            basis["inputs"] = {self._freshness.short(key): digest for key, digest in inputs.items()}
            if live_subjects[subject.name] == 1:  # so the new worlds are this subject's own, and it has passed them
                now = self._saved_worlds(subject)
                found = {name: now[name] for name in now if name.startswith(_FOUND_BY_THE_SEARCH)}
                basis["saved_worlds"] = found | basis["saved_worlds"]
            source = self._short_path(subject.path) or ""
            self._ledger.store(_key(subject), source, result, basis, job.options.disassembly)


def _key(subject: CaseSubject) -> str:
    return key_of(subject.name, subject.against, subject.path, subject.port_name)


def store_merged(results: Results, shards: Sequence[Path], reports: Path) -> None:
    """Put the verdicts of a merge into the ledger, with all that any of the shards' folders says they depend on."""
    parts: dict[tuple[str, ...], list[Entry]] = {}
    for shard in shards:
        for entry in Ledger(shard).entries():
            parts.setdefault((entry["name"], entry["against"], entry["port"], entry["fingerprint"]), []).append(entry)
    ledger = Ledger(reports)
    for result in results["cases"]:
        entries = parts.get((result["name"], result["against"], result["port"], result["fingerprint"]))
        if entries:
            basis = entries[0]["basis"]
            for key, digest in [each for entry in entries[1:] for each in entry["basis"]["inputs"].items()]:
                reads.add_input(basis["inputs"], key, digest)
            shows_code = any(entry["shows_code"] for entry in entries)
            ledger.store(entries[0]["key"], entries[0]["source"], result, basis, shows_code)
