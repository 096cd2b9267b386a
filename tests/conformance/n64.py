"""Checks the N64 machine against vectors from n64-systemtest, in shadow code and in Python alike."""

from tests.conformance.rows import rows
from tests.n64 import check_float, check_integer


def _integers(path):
    for row in rows(path):
        made = check_integer(row)
        yield f"{row['name']}: {row['asm']}: {made} for {row['after']}", made == [row["after"]] * 2


def _floats(path):
    for row in rows(path):
        wanted = "trap" if "trap" in row else (row["result"], sorted(row["flags"]))
        made = check_float(row)
        yield (
            f"line {row['line']}: {row['op']} {row['inputs']}: {made} for {wanted}",
            all(each == wanted for each in made),
        )


CHECKERS = {"n64/integer.jsonl": _integers, "n64/fpu.jsonl": _floats}
