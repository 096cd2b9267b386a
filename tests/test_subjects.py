"""The runner takes subjects from any source. Here the source is a list of routines, and there is no project."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from harness import Routine, World, case, given, s32
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.program import open_program
from harness.project import Project
from harness.run.cases import CaseChooser
from harness.run.job import Job
from harness.run.pool import Pool
from harness.run.runner import run_jobs

from .commands import halving
from .support import sample_game


class OneNumber(World):
    a = given(s32)


@dataclass(frozen=True)
class Division:
    """Compares a routine of the samples with a division. It notes in a file each time that it is opened or closed."""

    name: str
    routine: str
    divisor: int
    diary: Path
    game = "the samples"
    against = "stand-in"
    origin = "the samples' stand-in"
    port_name = "division"
    worlds = 40
    saved_worlds = ()
    replay_arguments = ("--from", "divisions")

    @property
    def fingerprint(self):
        return f"{self.routine}/{self.divisor}"

    def open(self):
        game = sample_game("gba")

        def port(w, calls):
            return int(w.a / self.divisor)

        port.__name__ = self.name
        made = case(game, OneNumber, Routine(self.routine, "a", returns=s32))(port)
        return DiaryComparison(made, open_program(game, game.stand_in), self.diary)


class DiaryComparison(LiveComparison):
    def __init__(self, made, program, diary):
        super().__init__(made, program)
        self.diary = diary
        self.write("opened")

    def close(self):
        super().close()
        self.write("closed")

    def write(self, what):
        with self.diary.open("a") as file:
            print(what, self.case.name, file=file)


def test_subjects_with_no_project_run_on_a_pool(tmp_path):
    diary = tmp_path / "diary"
    subjects = [
        Division("by_two", "halve", 2, diary),
        Division("unknown", "absent", 2, diary),
        Division("by_three", "halve", 3, diary),
    ]
    jobs = [Job(subject, Options(fail_fast=True)) for subject in subjects]
    with Pool(1) as pool:
        assert run_jobs(jobs, pool, workers=1)
    right, unknown, wrong = (job.result for job in jobs)
    assert (right["verdict"], right["worlds"], right["fingerprint"]) == ("equal", 40, "halve/2")
    assert (unknown["verdict"], unknown["port"]) == ("inconclusive", "division") and "absent" in unknown["error"]
    assert wrong["verdict"] == "mismatch" and wrong["findings"][0]["replay"].endswith("--from divisions")
    assert diary.read_text().splitlines() == ["opened by_two", "closed by_two", "opened by_three", "closed by_three"]


def test_the_subject_of_a_case_is_small_and_the_same_after_its_journey(tmp_path):
    (subject,) = CaseChooser(Project(halving(tmp_path))).choose()
    pickled = pickle.dumps(subject)
    assert len(pickled) < 2000 and {subject} == {pickle.loads(pickled)}
