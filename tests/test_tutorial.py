"""Runs the tutorial as it is written."""

import re
import shlex
import subprocess
import sys

from .support import ROOT, environment, twinrun
from .type_checks import assert_passes_mypy

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)


def shows(output, line):
    """Whether the output has this line of the tutorial. Spaces do not count, and `...` stands for any text."""
    pattern = ".*".join(map(re.escape, "".join(line.split()).split("...")))
    return any(re.fullmatch(pattern, "".join(each.split())) for each in output.splitlines())


class Reader:
    """Does what each kind of block asks a reader to do."""

    def __init__(self, folder):
        self.folder = folder
        self.statuses = []

    def console(self, body):
        for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
            command, *expected = step.splitlines()
            program, *arguments = shlex.split(command)
            if program == "cd":
                self.folder /= arguments[0]
            elif program == "python":
                subprocess.run([sys.executable, *arguments], cwd=self.folder, env=environment(), check=True)
            else:
                assert program == "twinrun"
                done = twinrun(*arguments, cwd=self.folder)
                self.statuses.append(done.returncode)
                assert [line for line in expected if not shows(done.stdout, line)] == [], done.stdout + done.stderr

    def diff(self, body):
        comment, old, new = body.splitlines()
        file = self.folder / comment.removeprefix("# ")
        assert old[1:] in file.read_text()
        file.write_text(file.read_text().replace(old[1:], new[1:]))

    def python(self, body):
        """A block that starts with a file's name is that file. Any other is an excerpt of the draft."""
        if body.startswith("# "):
            (self.folder / body.splitlines()[0].removeprefix("# ")).write_text(body)
        else:
            assert body in (self.folder / "cases/strike.py").read_text()


def test_the_tutorial_goes_from_a_mismatch_to_equal(tmp_path):
    reader = Reader(tmp_path)
    for kind, body in BLOCKS:
        getattr(reader, kind)(body)
    assert reader.statuses == [0, 0, 1, 1, 0, 0]

    (tmp_path / "game.elf").unlink()  # as in CI
    done = twinrun("diff", "-j", 1, cwd=reader.folder, CI="true")
    assert (done.returncode, "recording" in done.stdout) == (0, True), done.stdout + done.stderr
    assert_passes_mypy(reader.folder, "cases", "port")
