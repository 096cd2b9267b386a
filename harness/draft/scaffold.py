"""The files of a new project."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, urlsplit

from ..declare.game import Program, loose_program
from ..image.executable import file_hash
from ..project import SETTINGS
from ..support.errors import InputError
from .places import largest_gap
from .quoting import identifier, literal

_GAME = "cases/game.py"
_LEAST_ARENA = 0x8000

_MAKEFILE = """\
# Shorthands: `twinrun` itself needs no make. For one case: make diff CASE=name
.PHONY: diff watch mutate record

diff:
\ttwinrun diff $(CASE)

watch:
\ttwinrun diff --watch $(CASE)

mutate:
\ttwinrun mutate $(CASE)

record:
\ttwinrun record $(CASE)
"""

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
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
"""

_IGNORED = """\
__pycache__/
.venv/
/reports/
# The game, and states that hold its memory, stay out of git.
*.[gG][bB][aA]
*.[iI][sS][oO]
*.[bB][iI][nN]
*.[cC][uU][eE]
*.[cC][hH][dD]
*.[eE][lL][fF]
*.[nN][sS][oO]
*.[pP][rR][gG]
*.zip
*.7z
*.p2s
*.p2s.backup
*.ss[0-9]
*.dump
states/
S[CL][AEKPU][AJMS]_*
"""


def install_source() -> str:
    """The git commit that this copy of Twinrun was installed from, if it was, and without any password."""
    try:
        origin = json.loads(metadata.distribution("twinrun").read_text("direct_url.json") or "{}")
        url, commit = urlsplit(origin["url"]), origin["vcs_info"]["commit_id"]
        if origin["vcs_info"]["vcs"] != "git" or url.scheme not in ("https", "ssh"):
            return ""
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return ""
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    return quote(f"git+{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}@{commit}", safe="+:/@%~")


def _seen_from(root: Path, path: Path) -> str:
    """Relative if it is in the project or beside it, so that the two can move together."""
    path = path.parent.resolve() / path.name if path.name not in ("", "..") else path.resolve()
    for prefix, base in (("", root), ("../", root.parent)):
        if path.is_relative_to(base):
            text = prefix + path.relative_to(base).as_posix()
            return "./" * text.startswith("~") + text
    return path.as_posix()


def _ignoring(relative: str) -> str | None:
    if relative.startswith("../") or Path(relative).is_absolute():
        return None
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", relative.removeprefix("./"))
    return "/" + "".join(c if c.isprintable() else "?" for c in pattern)


def _arena(program: Program) -> range:
    """Room for worlds that the program's bytes, and if possible its symbols, leave free."""
    platform = program.game.platform
    loaded = [range(at := platform.fold(start), at + len(data)) for start, data in program.image.segments]
    named = [range(symbol.address, symbol.address + max(4, symbol.size)) for symbol in program.image.symbols]
    clear = largest_gap(platform.arena, loaded + named)
    return clear if len(clear) >= _LEAST_ARENA else largest_gap(platform.arena, loaded)


def _game(program: Program, name: str, original: Path, base: int | None, symbols: Sequence[str]) -> str:
    digest, arena = file_hash(original), _arena(program)
    release = [f'sha256="{digest}"'] * bool(digest) + [f"base={base:#010x}" for base in [base] if base is not None]
    lines = [literal(name), literal(original.name), literal(program.game.machine), f"Executable({', '.join(release)})"]
    paths = [f"Path({literal(path)})" if Path(path).is_absolute() else f"ROOT / {literal(path)}" for path in symbols]
    if symbols:
        lines.append(f"symbol_files=[{', '.join(paths)}]")
    if arena != program.game.platform.arena:
        lines.append(f"arena=range({arena.start:#010x}, {arena.stop:#010x})")
    return "\n".join(
        [
            '"""The game, declared once for all its cases."""\n',
            *["from pathlib import Path\n"] * bool(symbols),
            "from harness import Executable, Game\n",
            *["ROOT = Path(__file__).parent.parent\n"] * any(path.startswith("ROOT") for path in paths),
            "GAME = Game(",
            *(f"    {line}," for line in lines),
            ")\n",
        ]
    )


def create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)


def scaffold(folder: Path, original: Path, machine: str | None, base: int | None, symbols: Sequence[Path]) -> list[str]:
    """Write whichever files are missing. Returns what to tell the user."""
    root = folder.resolve()
    for part in (root, root / "cases", root / "port", root / ".github", root / ".github/workflows"):
        if part.exists() and not part.is_dir():
            raise InputError(f"{part} is a file, and a project needs a folder there")
    for own in (SETTINGS, _GAME):
        if (root / own).exists():
            raise InputError(f"{folder / own} exists: add a case to that project with `twinrun new`")
    program = loose_program(original, machine, base, symbols)
    name, place = identifier(original.stem, otherwise="game"), _seen_from(root, original)
    if place == ".":
        raise InputError("the project needs a folder apart from the game's own files")
    if "\\" in place or any("\ud800" <= c <= "\udfff" for c in place):
        raise InputError(f"{SETTINGS} cannot hold the path {original}, which has a backslash or is not Unicode")
    source, ignored = install_source(), _ignoring(place)
    texts = {
        _GAME: _game(program, name, original, base, [_seen_from(root, path) for path in symbols]),
        SETTINGS: f"# Each game's original, by the name in its Game.\n[originals]\n{name} = {literal(place)}\n",
        "cases/__init__.py": "",
        "port/__init__.py": "",
        "Makefile": _MAKEFILE,
        ".gitignore": _IGNORED + f"{ignored}\n" * bool(ignored),
        ".github/workflows/twinrun.yml": _WORKFLOW.format(source=json.dumps(source)),
    }
    kept = [file for file in texts if (root / file).exists() or (root / file).is_symlink()]
    for file in (file for file in texts if file not in kept):
        create(root / file, texts[file])
    count = len(program.image.symbols)
    said = [f"Made a project in {folder} for {original.name}: {program.game.machine}, {count:,} symbols."]
    said += [f"Kept the {file} that was there." for file in kept]
    if ".gitignore" in kept:
        said.append("Add these lines to .gitignore: /reports/" + f" and {ignored}" * bool(ignored))
    if not source and ".github/workflows/twinrun.yml" not in kept:
        said.append("For CI, set TWINRUN_SOURCE in .github/workflows/twinrun.yml.")
    return [*said, f"Next, in that folder: twinrun new {'ROUTINE' if count else 'ADDRESS'}"]
