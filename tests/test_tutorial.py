"""The tutorial, run as it is written."""

import re
import shlex
import subprocess
import sys

from tests.support import ROOT, environment, twinrun


def shows(output, line):
    pattern = ".*".join(map(re.escape, "".join(line.split()).split("...")))
    return any(re.fullmatch(pattern, "".join(each.split())) for each in output.splitlines())


def test_the_tutorial_goes_from_a_mismatch_to_equal(tmp_path):
    folder, statuses = tmp_path, []
    for kind, body in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL):
        first, *lines = body.splitlines()
        if kind == "console":
            for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, *expected = step.splitlines()
                program, *arguments = shlex.split(command)
                if program == "cd":
                    folder /= arguments[0]
                elif program == "python":
                    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment(), check=True)
                else:
                    assert program == "twinrun"
                    done = twinrun(*arguments, cwd=folder)
                    statuses.append(done.returncode)
                    assert [line for line in expected if not shows(done.stdout, line)] == [], done.stdout + done.stderr
        elif kind == "diff":
            file, (old, new) = folder / first[2:], (line[1:] for line in lines)
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))
        elif first.startswith("# "):
            (folder / first[2:]).write_text(body)
        else:
            assert body in (folder / "cases/strike.py").read_text()
    assert statuses == [0, 0, 1, 1, 0, 0]

    (tmp_path / "game.elf").unlink()  # as in CI
    done = twinrun("diff", "-j", 1, cwd=folder, CI="true")
    assert (done.returncode, "recording" in done.stdout) == (0, True), done.stdout + done.stderr
