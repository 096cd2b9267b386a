"""Checks the ports and the machines against each file of vectors in a folder.

    python -m tests.conformance FOLDER [PATTERN...]

A module of this package offers `CHECKERS`, which maps a pattern of file names to a checker. A checker takes a file,
and yields for each of its vectors a name and whether it holds. None in its place means that such files have no vectors.
"""

import sys
from importlib import import_module
from pathlib import Path

VECTOR_SUFFIXES = (".jsonl", ".expected")
MOST_SHOWN = 5


def all_checkers():
    checkers = {}
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        checkers |= getattr(import_module(f".{file.stem}", __package__), "CHECKERS", {})
    return checkers


def check_file(name, path, checker):
    """Prints how the file's vectors fare, and returns whether it has some and all hold."""
    try:
        outcomes = list(checker(path))
    except Exception as error:
        print(f"{name}: could not be checked: {type(error).__name__}: {error}")
        return False
    wrong = [vector for vector, holds in outcomes if not holds]
    print(f"{name}: {len(outcomes) - len(wrong)} of {len(outcomes)}", flush=True)
    for vector in wrong[:MOST_SHOWN]:
        print(f"  differs: {vector}")
    return bool(outcomes) and not wrong


def has_checks(subfolder, folder, checkers):
    """Says whether any file in a subfolder has a checker. If one has, all its files of vectors need one."""
    return any(path.relative_to(folder).match(pattern) for path in subfolder.rglob("*") for pattern in checkers)


def main(folder, only):
    checkers = all_checkers()
    passed = []
    unknown = [each for each in sorted(folder.iterdir()) if each.is_dir() and not has_checks(each, folder, checkers)]
    for each in unknown:
        print(f"{each.name}/: not checked, since it is about no machine or game that Twinrun has")
    for path in sorted(folder.rglob("*")):
        if not set(unknown).isdisjoint(path.parents):
            continue
        if not path.is_file() or (only and not any(map(path.match, only))):
            continue
        name = path.relative_to(folder).as_posix()
        patterns = [pattern for pattern in checkers if Path(name).match(pattern)]
        if patterns and checkers[patterns[0]]:
            passed.append(check_file(name, path, checkers[patterns[0]]))
        elif not patterns and path.suffix in VECTOR_SUFFIXES:
            print(f"{name}: no check is known for this file")
            passed.append(False)
    if not passed:
        print(f"no vector file was found under {folder}")
    return 0 if passed and all(passed) else 1


sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
