"""Writes the GitHub workflow of a new project."""

from __future__ import annotations

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, urlsplit

from .names import identifier

_WORKFLOW = """\
# The game is not in git, so this checks the ports against recordings.
# For each case, run `twinrun record CASE` where the game is, and commit cases/recordings/.
name: twinrun
on: [push, pull_request]
permissions:
  contents: read
env:
  # Where pip gets Twinrun: git+https://HOST/PATH@COMMIT. It is not on PyPI, so its bare name will not do.
  TWINRUN_SOURCE: {source}
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "twinrun @ ${{TWINRUN_SOURCE:?set it at the top of this workflow}}"
      - run: twinrun diff
        working-directory: {folder}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: {reports}
"""


def repository_root(project: Path) -> Path:
    """Return the top of the git repository that holds a folder, or else the folder itself."""
    return next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), project)


def workflow_path(project: Path) -> Path:
    """Return where a project's workflow goes. GitHub looks only at the top of a repository."""
    repository = repository_root(project)
    path = repository / ".github/workflows/twinrun.yml"
    if repository != project and path.exists():  # it may be another project's
        return path.with_stem(f"twinrun-{identifier(project.relative_to(repository).as_posix())}")
    return path


def workflow_text(project: Path, source: str) -> str:
    """Return a workflow that installs Twinrun from `source`, and runs `twinrun diff` in the project's folder."""
    folder = project.relative_to(repository_root(project))
    return _WORKFLOW.format(source=json.dumps(source), folder=_quoted(folder), reports=_quoted(folder / "reports"))


def _quoted(path: Path) -> str:
    """Return a path as a YAML string in which GitHub finds no expression to run."""
    return json.dumps(path.as_posix().replace("${{", "${{ '${{' }}"), ensure_ascii=not str(path).isprintable())


def install_source() -> str:
    """Return the git commit that this copy of Twinrun was installed from, without any password, or an empty string."""
    try:
        origin = json.loads(metadata.distribution("twinrun").read_text("direct_url.json") or "{}")
        url = urlsplit(origin["url"])
        system, commit = origin["vcs_info"]["vcs"], origin["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return ""
    if system != "git" or url.scheme not in ("https", "ssh"):
        return ""
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    host = url.netloc.rpartition("@")[2]
    return quote(f"git+{url.scheme}://{user}{host}{url.path}@{commit}", safe="+:/@%~")
