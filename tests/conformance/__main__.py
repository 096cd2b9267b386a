"""Each checker takes a file and yields, for each of its vectors, a name and whether it holds."""

import sys
from importlib import import_module
from pathlib import Path

MODULES = [import_module(f".{file.stem}", __package__) for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))]
CHECKERS = {pattern: checker for module in MODULES for pattern, checker in getattr(module, "CHECKERS", {}).items()}


def main(data, only):
    found = failed = 0
    for path in sorted(data.rglob("*")):
        name = path.relative_to(data).as_posix()
        if only and not any(path.match(pattern) for pattern in only):
            continue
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


sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
