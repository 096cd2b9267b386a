"""Decides which functions a sweep runs, and makes a subject of each."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..declare.builds import Inputs, open_builds
from ..declare.pairs import PairKey
from ..result import PassedOver, Unrun
from ..support.errors import InputError
from .fingerprint import digest_of, fingerprint_of
from .saved import saved_worlds
from .settings import Rule, Settings
from .subject import FunctionSubject


class Plan:
    """Two builds, with the settings that apply to each of their functions."""

    def __init__(self, inputs: Inputs, settings: Settings, arguments: Sequence[str]) -> None:
        """Open the builds, or refuse them. `arguments` are those with which `twinrun sweep` opens them again."""
        self._builds = open_builds(inputs)
        self._settings = settings
        self._arguments = tuple(arguments)
        self.notes: list[str] = []
        """What the user should be told about the settings."""
        try:
            settings.declared.check(self._builds.platform)
        except InputError as error:
            raise InputError(f"in {settings.file}, {error}") from None
        self._rules = [(rule, self._covered_by(rule)) for rule in settings.rules]
        self.origin = f"{inputs.original}, on {self._builds.platform.name}"
        """What the original is, in words."""
        self.fingerprint = fingerprint_of(self._builds)
        """Changes with the builds and with the settings. A subject's covers only the builds."""
        self._of_settings = digest_of([settings.file, *settings.declared.files()]) if settings.file else ""
        self.fingerprint += self._of_settings

    def _covered_by(self, rule: Rule) -> set[PairKey] | None:
        """Return the functions that a rule is for, or None if it is for all."""
        if not rule.functions:
            return None
        covered: set[PairKey] = set()
        for name in rule.functions:
            try:
                covered.update(self._builds.select([name]))
            except InputError as error:  # A project's settings also serve a sweep of only one of its objects.
                self.notes.append(f"an exemption in {self._settings.file} is not used, since {str(error).rstrip('?')}")
        return covered

    def _rules_for(self, key: PairKey) -> list[Rule]:
        return [rule for rule, covered in self._rules if covered is None or key in covered]

    def _chosen(self, names: Sequence[str]) -> list[PairKey]:
        """Return the functions with these names, or all of them. Refuse a choice in which nothing can be compared."""
        keys = self._builds.select(names) if names else self._builds.functions()
        if any(key.in_original and key.in_rebuilt for key in keys):
            return keys
        if names:
            side = "original" if keys[0].in_original else "rebuilt code"
            raise InputError(f"only the {side} has {keys[0].name}, so there is nothing to compare")
        raise InputError("the two builds have no function of the same name, so there is nothing to compare")

    def pairs(self, names: Sequence[str]) -> list[PairKey]:
        """Return the functions with these names that both builds have. There is at least one."""
        return [key for key in self._chosen(names) if key.in_original and key.in_rebuilt]

    def divide(
        self, names: Sequence[str], run_identical: bool, shard: tuple[int, int] | None
    ) -> tuple[list[PairKey], list[PassedOver]]:
        """Divide the functions with these names, or all of them, into those to run and those to pass over."""
        number, count = shard or (1, 1)
        to_run, passed_over = [], []
        # Neighbours tend to cost alike, so the shards take turns.
        for key in self._chosen(names)[number - 1 :: count]:
            reasons = [rule.why for rule in self._rules_for(key) if rule.skips]
            state = self._why_unrun(key, run_identical, is_exempt=bool(reasons))
            if state is None:
                to_run.append(key)
                continue
            entry = PassedOver(name=key.name, unit=key.unit, symbol=key.symbol, size=key.size, state=state)
            if state == "exempt":
                entry["why"] = reasons[0]
            passed_over.append(entry)
        return to_run, passed_over

    def _why_unrun(self, key: PairKey, run_identical: bool, is_exempt: bool) -> Unrun | None:
        is_pair = key.in_original and key.in_rebuilt
        if is_pair and not run_identical and self._is_identical(key):
            return "identical"
        if is_exempt:
            return "exempt"
        if not is_pair:
            return "only original" if key.in_original else "only rebuilt"
        return None

    def _is_identical(self, key: PairKey) -> bool:
        try:
            return self._builds.is_identical(key)
        except InputError:  # One function must not end the sweep. Its job meets the same error, and reports it.
            return False

    def digest(self, key: PairKey) -> str | None:
        """Return text that changes with the settings and with a function's code, if that can be told."""
        try:
            code = self._builds.digest(key)
        except InputError:
            return None
        return code and code + self._of_settings

    def subject(self, key: PairKey, reports: Path | None) -> FunctionSubject:
        """Return the subject of a function, with the worlds that earlier sweeps have saved for it in `reports`."""
        return FunctionSubject(
            self._builds.inputs,
            key,
            self._settings.declared,
            exempt=tuple(each for rule in self._rules_for(key) for each in rule.exemptions),
            run=self._settings.run,
            replay_arguments=self._arguments,
            saved_worlds=saved_worlds(reports, key.name),
            fingerprint=fingerprint_of(self._builds),
            game=self._builds.inputs.original.name,
            origin=self.origin,
        )
