"""What the tests of `twinrun sweep` share: two small builds, and the results of a large sweep."""

import shutil

from .support import ROOT

BUILDS = ("original.o", "rebuilt.o")
QUICK = ("-n", 40, "--effort", 0)


def copy_of_builds(folder):
    for name in BUILDS:
        shutil.copy(ROOT / "standins/sweep" / name, folder)
    return folder


def rename(folder, old, new):
    """Give a function another symbol of the same length, in both builds."""
    assert len(old) == len(new)
    for file in (folder / name for name in BUILDS):
        file.write_bytes(file.read_bytes().replace(f"{old}\0".encode(), f"{new}\0".encode()))


def large_sweep(small, count):
    """Repeat a sweep's functions under new names, 20 to a unit. Only the last mismatches are new since the baseline."""
    functions = [*small["cases"], *small["sweep"]["passed_over"]]
    copies = []
    for number in range(count):
        function = functions[number % len(functions)]
        state = function.get("verdict") or function["state"]
        is_worse = state == "mismatch" and number >= count - 100
        change = {"was": "equal" if is_worse else state, "is_worse": is_worse}
        copies.append(function | {"name": f"f{number}", "unit": f"src/unit{number // 20}.c", "change": change})
    sweep = small["sweep"] | {"baseline": "before", "passed_over": [each for each in copies if "state" in each]}
    return small | {"cases": [each for each in copies if "verdict" in each], "sweep": sweep}
