"""Each checker takes a file and yields, for each of its vectors, a name and whether it holds."""

import sys
from pathlib import Path

from . import golden_sun, ps2

CHECKERS = golden_sun.CHECKERS | ps2.CHECKERS


def main(data):
    found = failed = 0
    for path in sorted(data.rglob("*")):
        name = path.relative_to(data).as_posix()
        checker = next((checker for pattern, checker in CHECKERS.items() if Path(name).match(pattern)), False)
        if checker is False and path.suffix in (".jsonl", ".expected"):
            print(f"{name}: no check is known for this file")
            failed += 1
        if not checker or not path.is_file():
            continue
        try:
            outcomes = list(checker(path))
        except Exception as error:
            print(f"{name}: could not be checked: {type(error).__name__}: {error}")
            failed += 1
            continue
        wrong = [row for row, holds in outcomes if not holds]
        print(f"{name}: {len(outcomes) - len(wrong)} of {len(outcomes)}", flush=True)
        for row in wrong[:5]:
            print(f"  differs: {row}")
        found, failed = found + 1, failed + bool(wrong or not outcomes)
    if not found:
        print(f"no vector file was found under {data}")
    return 1 if failed or not found else 0


sys.exit(main(Path(sys.argv[1])))
